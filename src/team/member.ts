export interface Member {
  id: string;
  /** A peer keeps its conversation between calls; a specialist starts a new one for each call. */
  kind: 'peer' | 'specialist';
  runner: string;
  model: string;
  description: string;
  instructions?: string;
  effort?: string;
  readOnly: boolean;
  timeoutSeconds: number;
  /** The runner's command line, if it is one of the file's `[commands]`. */
  command?: string[];
  /** The file's `[env]`. */
  env: Record<string, string>;
  /** `hosts`, `variables` and `files` are granted in addition to those of the adapter. */
  hosts: string[];
  variables: string[];
  files: string[];
}

export interface Team {
  name: string;
  /** The real path of the team file. */
  file: string;
  maxActive: number;
  members: Member[];
}

export const summarizeMember = ({ kind, runner, model, readOnly }: Member): string =>
  `${kind}, ${runner} ${model}, ${readOnly ? 'read-only' : 'may write'}`;

/** Environment variables set in a member's process. Fixer reads `FIXER_MEMBER`. */
export const MEMBER_VARIABLES = ['FIXPROOF_MEMBER', 'FIXER_MEMBER'];

export const isInsideMember = (): boolean => MEMBER_VARIABLES.some((name) => process.env[name]);
