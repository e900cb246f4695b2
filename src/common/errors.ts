/** Errors in the user's input or configuration. Their exit code is 2, and that of all other errors is 1. */
const INPUT_ERROR_CODES = ['usage', 'bad-ticket', 'bad-config', 'too-large', 'no-repository'] as const;

export type ErrorCode =
  | (typeof INPUT_ERROR_CODES)[number]
  | 'no-git'
  | 'no-key'
  | 'auth'
  | 'billing'
  | 'not-found'
  | 'rate-limited'
  | 'network'
  | 'service'
  | 'model'
  | 'context-full'
  | 'git'
  | 'guardrail'
  | 'sandbox'
  | 'busy'
  | 'disk'
  | 'internal';

export interface ErrorInfo {
  code: ErrorCode;
  message: string;
}

/** An expected error. `message` names the cause and, if there is one, the action that fixes it. */
export class FixproofError extends Error implements ErrorInfo {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const isInputError = ({ code }: ErrorInfo): boolean => INPUT_ERROR_CODES.some((input) => input === code);

export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Returns the `code` of a system error, such as `ENOENT`. */
export const getSystemErrorCode = (error: unknown): string | undefined =>
  (error as NodeJS.ErrnoException | undefined)?.code;

export const createDiskFullError = (location?: string): FixproofError =>
  new FixproofError('disk', `The disk ${location ? `that holds ${location} ` : ''}is full. Free some space.`);

const PATH_ERROR_REASONS: Record<string, string> = {
  EACCES: 'permission is denied',
  EROFS: 'its file system is read-only',
  ENOTDIR: 'a part of that path is a file, not a directory',
};

function toDiskError(error: unknown): FixproofError | undefined {
  const { code = '', path } = (error ?? {}) as NodeJS.ErrnoException;
  if (code === 'ENOSPC' || code === 'EDQUOT') return createDiskFullError(path);
  const reason = path && PATH_ERROR_REASONS[code];
  return reason ? new FixproofError('disk', `Fixproof cannot use ${path}: ${reason}.`) : undefined;
}

export function normalizeError(error: unknown): ErrorInfo {
  const normalized = toDiskError(error) ?? error;
  return {
    code: normalized instanceof FixproofError ? normalized.code : 'internal',
    message: getErrorMessage(normalized),
  };
}
