import type { Variables } from '../../sandbox/command-environment.ts';

/** What a language's tools need in the sandbox. Patterns match whole variable names, ignoring case. */
export interface LanguageEnvironment {
  /** Programs whose upgrade invalidates cached test results. */
  programs?: string[];
  /** Variables that cannot hold a secret, and are inherited from the user. */
  inheritedVariablePattern?: RegExp;
  /** Inherited variables that name a file or directory, which is made readable. */
  fileVariablePattern?: RegExp;
  /** Variables that are inherited without the credentials in their URLs. */
  registryVariablePattern?: RegExp;
  /** Set for every command. */
  variables?: Variables;
  /** Set when the network is blocked. Otherwise tools retry for a minute before they use their caches. */
  offlineVariables?: Variables;
  /**
   * Variables that locate a toolchain, each with its default paths under the user's home directory. Commands have
   * another home directory, so the variable is set explicitly, and the toolchain is made readable.
   */
  toolchainHomes?: Record<string, string[]>;
  /** For a toolchain that `toolchainHomes` cannot describe. */
  findToolchain?(): { variables: Variables; readablePaths: string[] } | undefined;
  /** Paths whose presence under the parent of a `bin` directory shows that the whole parent is one installation. */
  installationMarkers?: string[];
  /** Returns the installation that contains `programDirectory`, for layouts that have no marker. */
  findInstallation?(programDirectory: string): string | undefined;
  /** Names of per-repository caches that commands may write. */
  caches?: string[];
  /** Symlinks in the commands' home directory, each to the per-repository cache of the given name. */
  homeLinks?: Record<string, string>;
  /** Called once per shell, before its first command. */
  setUp?: (context: SetupContext) => LanguageSetup | Promise<LanguageSetup>;
}

export interface SetupContext {
  /** The user's checkout. */
  checkoutRoot: string;
  stageRoot: string;
  /** The commands' home directory. */
  homeDirectory: string;
  /** The read-only directory that receives `LanguageSetup.getHookFiles`. */
  hookDirectory: string;
  /** Whether the path of any file at the base commit ends in one of `suffixes`. */
  hasFile: (...suffixes: string[]) => boolean;
  /** Reads a file at the base commit. Returns '' if it is missing. */
  readBaseFile: (file: string) => Promise<string>;
  /** Returns the absolute path of `relativePath`, whose first segment is the name of a per-repository cache. */
  getCachePath: (relativePath: string) => string;
}

/** A directory of the user's downloads to link or copy into a per-repository cache. Ignored if it does not exist. */
export interface CacheSeed {
  source: string | undefined;
  /** The first segment is the name of the cache. */
  target: string;
  /** Directories at this depth are symlinked instead of copied. */
  linkDepth: number;
  /** Matches the names of files that the tool never rewrites, which are symlinked too. */
  immutableFilePattern?: RegExp;
}

export interface LanguageSetup {
  /** The user's download caches that tools read directly. */
  readablePaths?: (string | undefined)[];
  /** For tools that cannot read a second cache. */
  seeds?: CacheSeed[];
  /** Files to write into the per-repository caches. The first segment of each key is the name of the cache. */
  cacheFiles?: Record<string, string>;
  /**
   * Returns files for the commands' home directory; blank ones are omitted. They must not contain credentials, not
   * even for an install, whose scripts could store them for later commands.
   */
  getHomeFiles?(): Record<string, string> | Promise<Record<string, string>>;
  /** Returns the files of `SetupContext.hookDirectory`. */
  getHookFiles?: () => Record<string, string>;
  /** Returns the variables to add to or replace in `inherited`. */
  getVariables?(inherited: Variables): Variables;
  /** Directories to append to search path variables, after any value that the caller of a command sets. */
  appendedSearchPaths?: Variables;
}
