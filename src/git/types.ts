export interface Repository {
  root: string;
  /** `url` contains no credentials. */
  remote?: { name: string; url: string };
  /** The remote of the user's fork of `remote`. New branches are pushed to it. */
  fork?: { name: string; url: string };
}

export interface RepositoryBase {
  baseCommit: string;
  /** The branch that a pull request targets. */
  baseBranch?: string;
  /** The number of commits in the history of `baseCommit` that the remote does not have. */
  unpushed: number;
}

export interface RepositoryWithBase extends Repository, RepositoryBase {}
