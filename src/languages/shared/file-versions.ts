/** The text of a file before and after a change. A version is undefined if the file does not exist in it. */
export interface FileVersions {
  path: string;
  old?: string;
  new?: string;
}

/** The changed tests of a file that contains both product code and tests. */
export interface InlineTestChange {
  /** The tests alone, before and after the change. */
  versions: FileVersions[];
  /** The file with the old code and the new tests. */
  before: { path: string; content: Buffer }[];
  /** The file with the new code and the old tests. */
  original: { path: string; content: Buffer }[];
}
