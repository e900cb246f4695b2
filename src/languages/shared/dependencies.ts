type DeclarationExtractor = (text: string) => string[];

/** How a language declares dependencies, and where it installs and builds them. */
export interface DependencyRules {
  /** `extract` returns one string per dependency, with its version. A new string needs an install. */
  declarations?: { filePattern: RegExp; extract: DeclarationExtractor }[];
  /** Returns the directories under `root` that may hold installed packages, given the tracked `files`. */
  findInstallDirectories?(files: string[], root: string): string[];
  /** Returns the candidate directories of installed programs, relative to `projectDirectory`, an absolute path. */
  findProgramDirectories?(projectDirectory: string): string[];
  /** Returns a pattern for the ignored files that an install generates among the sources, given the tracked `files`. */
  getGeneratedFilePattern?(files: string[]): RegExp | undefined;
  buildDirectories?: BuildDirectoryRules;
  /** Matches the entries of an install directory that are not copied: caches with absolute paths, and credentials. */
  uncopiedFilePattern?: RegExp;
  /** Returns undefined unless `context.sourceDirectory` is an install directory of this language. */
  createRelocator?(context: RelocationContext): Relocator | undefined;
  /** Returns paths under `projectDirectory`, an absolute path, whose mtime changes with the installed packages. */
  listInstallMarkers?(projectDirectory: string): string[];
  /** Names of directories that are kept when the stage switches trees, because their tool detects stale contents. */
  incrementalDirectories?: string[];
}

/** Directories that hold build output. They are excluded from snapshots. */
export interface BuildDirectoryRules {
  /** Returns the directories, given the tracked `files`. */
  findDirectories(files: string[]): string[];
  /** The next stage reuses the directory. The tool must tolerate a new path, and detect stale output by mtime. */
  isCached?: boolean;
  /** Creates a directory that the stage lacks, with copies of the checkout's output that is valid for the stage. */
  initialize?(location: BuildDirectoryLocation): void | Promise<void>;
}

export interface BuildDirectoryLocation {
  /** Relative to both roots. */
  directory: string;
  stageRoot: string;
  checkoutRoot: string;
}

export interface RelocationContext {
  sourceDirectory: string;
  targetDirectory: string;
  /** Replaces each source path in the byte string `text` with the matching target path. */
  replacePaths: (text: string) => string;
  /** Whether `file` is in the source repository or in `sourceDirectory`, and so has a counterpart on the stage. */
  isRelocated: (file: string) => boolean;
  /** Reports a path outside the repository that the copy needs to read. */
  onExternalPath: (file: string) => void;
}

/** Adapts the files of one install directory to their new location. Each `name` is relative to that directory. */
export interface Relocator {
  /** Whether the file `name`, which is not a program, may contain absolute paths. Programs are always rewritten. */
  containsPaths(name: string): boolean;
  /** Returns the new content as a byte string. */
  rewriteFile(name: string, content: Buffer, isProgram: boolean): string;
  /** Called for a symlink that resolves to `realPath`, outside the repository. */
  handleExternalLink(name: string, realPath: string): void;
}

/** Returns one character per UTF-8 byte of `text`. Byte strings let files in any encoding be edited without loss. */
export const toByteString = (text: string): string => Buffer.from(text).toString('latin1');

/** `pattern` needs the `g` flag. */
export const createDeclarationExtractor =
  (pattern: RegExp): DeclarationExtractor =>
  (text) =>
    text.match(pattern) ?? [];

/** Extracts every line that is neither blank nor a `#` comment. */
export const extractNonCommentLines = createDeclarationExtractor(/^[ \t]*[^\s#].*/gm);

export const extractTomlDependencies: DeclarationExtractor = (text) =>
  (text.match(/^\[.*dependenc.*](\n(?!\[).*)*|^dependencies = \[[^]*?]$/gm) ?? []).flatMap(extractNonCommentLines);

/** Returns the path of `siblingName` beside each of `files` that is named `manifestName`. */
export const listManifestSiblings = (files: string[], manifestName: string, siblingName: string): string[] =>
  files
    .filter((file) => file === manifestName || file.endsWith(`/${manifestName}`))
    .map((file) => file.slice(0, -manifestName.length) + siblingName);
