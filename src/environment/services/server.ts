import type { Variables } from '../../sandbox/command-environment.ts';

/** A login that the application uses. */
export interface Account {
  user: string;
  password: string;
  database: string;
}

/** A server that the tests need. Without `start`, `name` is that of a built-in server. */
export interface Service extends Account {
  name: string;
  port: number;
  start?: string;
  /** The service was not configured, so the tests may not need it. */
  isDetected: boolean;
}

/** One process. Its working directory is the service's data directory. */
export interface ServerCommand {
  argv: string[];
  input?: string;
}

export interface ServerContext {
  /** The absolute path of the server's program. */
  program: string;
  dataDirectory: string;
  temporaryDirectory: string;
  port: number;
  accounts: Account[];
}

/** How to run one kind of server from the programs installed on the machine. */
export interface Server {
  label: string;
  /** Matches the repository part of a container image's name. */
  imagePattern: RegExp;
  /** Matches the scheme of a URL, without a `+driver` suffix. */
  schemePattern: RegExp;
  /** Matches the prefix of variables such as `POSTGRES_USER`, and the values of those such as `DB_CONNECTION`. */
  namePattern: RegExp;
  scheme: string;
  defaults: Account & { port: number };
  programs: string[];
  /** Glob patterns of the directories outside PATH where packages install `programs`. */
  programDirectories: string[];
  packages: { debian: string; homebrew: string; conda: string };
  refusesRoot?: boolean;
  /** Returns the commands that fill an empty data directory. The result is cached for each set of accounts. */
  getInitCommands?(context: Omit<ServerContext, 'port'>): ServerCommand[];
  /** Returns the files to add to a new data directory, by name. */
  getStartFiles?(accounts: Account[]): Record<string, string>;
  getStartArgv(context: ServerContext): string[];
  /** Matches the log of a server that is ready. If unset, it is ready when its port accepts connections. */
  readyPattern?: string;
  stopSignal: NodeJS.Signals;
  /** Returns the variables that direct the server's standard clients to it. */
  getClientVariables?(service: Service, temporaryDirectory: string): Variables;
}
