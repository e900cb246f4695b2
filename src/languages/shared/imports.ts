import path from 'node:path';

/**
 * Describes a language to the import graph, in which a file depends on every file that has a name that it imports.
 * The graph covers whole repositories, so the rules match text and do not parse it. They may report too much.
 */
export interface ImportRules {
  filePattern: RegExp;
  /** Returns the names by which other files import `file`. `paths` contains all files of the tree. */
  listNames(file: string, text: string, paths: ReadonlySet<string>): string[];
  listImports(file: string, text: string): string[];
  /** Matches the text of a file that declares tests. */
  testPattern: RegExp;
}

/** Returns the first defined group of each match of the global `pattern`. */
export const listCaptures = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].flatMap((match) => match.slice(1).find(Boolean) ?? []);

/** Returns `a/b/c`, `b/c` and `c` for `a/b/c`. */
export const listPathSuffixes = (file: string): string[] =>
  file.split('/').map((_segment, index, segments) => segments.slice(index).join('/'));

export const getFileStem = (file: string): string => path.posix.parse(file).name;

export const listTypeNames = (text: string): string[] => text.match(/\b[A-Z]\w+/g) ?? [];

/** Returns the rules of a language in which files refer to each other by the names of their types. */
export const createTypeNameRules = (filePattern: RegExp, testPattern: RegExp): ImportRules => ({
  filePattern,
  testPattern,
  listNames: (file) => [getFileStem(file)],
  listImports: (_file, text) => listTypeNames(text),
});
