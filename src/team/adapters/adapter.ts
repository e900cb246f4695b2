import type { Usage } from '../../common/message.ts';
import type { Member } from '../member.ts';

export type MemberVariables = Record<string, string>;
export type JsonRecord = Record<string, unknown>;

export interface AdapterCall {
  member: Member;
  /** The program runs in Fixproof's sandbox, so its own permission prompts and sandbox can be disabled. */
  sandboxed: boolean;
  writes: boolean;
  /** The id of the session to resume. */
  session?: string;
  /** The limit for the session's total cost at the end of this call. */
  dollars?: number;
  /** For a program that cannot read the prompt from standard input. */
  promptArgument: string;
}

/** A file to create in the member's empty home directory. */
export interface HomeFile {
  /** Relative to the member's home directory. */
  path: string;
  content: JsonRecord | string;
  /** Serializes `content`. The default is JSON. */
  format?: (content: JsonRecord) => string;
  /** The path of the user's original file. Tokens that the program refreshes are written back to it. */
  source?: string;
}

/** The variables, files and hosts that a member is granted. */
export interface MemberAccess {
  env: MemberVariables;
  files: HomeFile[];
  /** Names as in a team file's `hosts`, or URLs. Those in variables that end in `_URL` are added. */
  hosts: string[];
  /** Sign-in instructions, if no credentials were found. */
  missing?: string;
}

export type ReportedUsage = Partial<Omit<Usage, 'requests' | 'unpricedRequests'>>;

export interface AdapterOutput {
  text?: string;
  error?: string;
  session?: string;
  spent?: ReportedUsage;
}

/** The integration of one vendor's CLI. The prompt is passed on standard input. */
export interface MemberAdapter {
  program: string;
  /** The installation command or URL. */
  installHint: string;
  canResume: boolean;
  efforts: string[] | 'any';
  /** The usage fields that the program reports for the whole session instead of for one call. */
  cumulative?: (keyof ReportedUsage)[];
  /** `env` is the user's environment, overridden by the team file's `[env]`. */
  resolveAccess(call: Pick<AdapterCall, 'member' | 'sandboxed' | 'writes'>, env: MemberVariables): MemberAccess;
  buildArguments(call: AdapterCall): string[];
  parseOutput(stdout: string): AdapterOutput;
  /**
   * Registers an MCP server in the user's configuration of the program. Resolves to the path of the configuration file.
   */
  addServer?(server: McpServerRegistration): Promise<string>;
}

export interface McpServerRegistration {
  name: string;
  command: string[];
  /** Overrides the host's tool timeout, which is about a minute by default. */
  timeoutSeconds: number;
  /** The variables to forward, for a host that passes only listed variables to its servers. */
  variables: string[];
}

export const includeIf = (condition: unknown, ...args: (string | undefined)[]): string[] =>
  condition ? (args as string[]) : [];

export const pickDefined = <Value>(from: Record<string, Value> | undefined, names: string[]): Record<string, Value> =>
  Object.fromEntries(Object.entries(from ?? {}).filter(([name, value]) => value && names.includes(name)));

export const isEmpty = (values: object): boolean => !Object.keys(values).length;

/** Parses `stdout` as one JSON document or, failing that, as JSON Lines. Other lines are ignored. */
export function parseJsonObjects<Shape>(stdout: string): Shape[] {
  const parse = (text: string): Shape[] => {
    try {
      return /^\s*[[{]/.test(text) ? ([JSON.parse(text) as Shape].flat().filter((item) => item) as Shape[]) : [];
    } catch {
      return [];
    }
  };
  const documents = parse(stdout);
  return documents.length ? documents : stdout.split('\n').flatMap(parse);
}
