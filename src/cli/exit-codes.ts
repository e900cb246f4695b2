import { type ErrorInfo, isInputError } from '../common/errors.ts';

export const EXIT = { ok: 0, error: 1, badInput: 2, needsUser: 3, blocked: 4, cancelled: 130 } as const;

export const getErrorExitCode = (error: ErrorInfo): number => (isInputError(error) ? EXIT.badInput : EXIT.error);
