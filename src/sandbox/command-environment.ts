import type { Stage } from '../stage/stage.ts';

export type Variables = Record<string, string>;

export interface VariableRequest {
  /** The command's working directory, as a real path. */
  cwd: string;
  hasNetwork: boolean;
  temporaryDirectory: string;
  /** The application's variables. The user's `passedNames` and `overrides` replace them. */
  defaults?: Variables;
  /** These take precedence, except that search paths such as `PATH` are joined with the environment's own. */
  overrides: Variables;
  /** Names of the user's variables to pass although they are not on the allow list. */
  passedNames: string[];
}

/** Paths outside the stage that are exposed read-only. */
export interface HostPaths {
  /** Installations of tools. The secret files in them are hidden. */
  toolchains: string[];
  /** Other projects that dependencies link to. The secret files in them are hidden. */
  linkedProjects: string[];
  otherPaths: string[];
}

/** The toolchains, caches and variables of the commands on one stage. The sandbox itself knows no language. */
export interface CommandEnvironment {
  /** Directories to create before the first command and to expose read-only, each with a function for its files. */
  hookDirectories: { directory: string; getFiles(): Record<string, string> }[];
  /** Caches that outlive the stage. */
  writablePaths: string[];
  /** Returns the files of a new home directory. */
  getHomeFiles(): Promise<Record<string, string>>;
  /** Symlinks to create in a new home directory: absolute targets, keyed by relative path. */
  homeLinks: Record<string, string>;
  /** Returns the same object until the stage's dependencies link to other paths. */
  getHostPaths(): HostPaths;
  /** Returns the complete environment of one command. */
  getVariables(request: VariableRequest): Variables;
  /** Called after each command that was granted the network, and so may have installed packages. */
  handleInstall(): Promise<void>;
}

export type EnvironmentProvider = (stage: Stage, homeDirectory: string) => Promise<CommandEnvironment>;
