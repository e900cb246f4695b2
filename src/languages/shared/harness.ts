import type { Project } from '../project.ts';

type TextExtractor = (text: string) => string;

/** How to detect a change to the test harness: which tests run, and what counts as passing. */
export interface HarnessRules {
  /** Any change to the text that `extract` returns is a harness change, except in a new project. */
  settings?: { filePattern: RegExp; extract: TextExtractor }[];
  /** Matches a setting, with its value, that affects neither which tests run nor their results. */
  neutralSettingPattern?: RegExp;
  /** For files in which only some changes are harness changes. A missing version of the file is ''. */
  weakenings?: HarnessWeakening[];
  /** Matches a line of a CI configuration that runs tests and does not ignore their result. */
  ciCommandPattern?: RegExp;
  /** Programs whose first argument is a script. If a test command runs that script, it is part of the harness. */
  interpreters?: string[];
  /** The file in a project's directory that defines its test command. */
  scriptManifest?: { name: string; extractTestScripts: (project: Project, text: string) => string };
}

export interface HarnessWeakening {
  filePattern: RegExp;
  isWeakened(oldText: string, newText: string): boolean;
}

export const extractWholeText: TextExtractor = (text) => text;

/** `pattern` needs the `g` flag. */
export const createMatchExtractor =
  (pattern: RegExp): TextExtractor =>
  (text) =>
    text.match(pattern)?.join('\n') ?? '';

/** Extracts each line that starts with a match of `headerSource`, and the lines indented under it. */
export const createBlockExtractor = (headerSource: string): TextExtractor =>
  createMatchExtractor(new RegExp(String.raw`^([ \t]*)(${headerSource}).*(\n+\1[ \t].*)*`, 'gm'));

/** Returns a `ciCommandPattern` for `PROGRAM … test`. */
export const createTestSubcommandPattern = (programs: string[]): RegExp =>
  new RegExp(String.raw`^[ \t-]*(run: *)?[\w ./-]*\b(${programs.join('|')})\b[^|\n]* test\b[^|\n]*$`);

const FRAMEWORK_PATCH_PATTERN =
  /^[ \t]*(assert\.\w+|require\(['"](node:)?assert[\w/]*['"]\)\.\w+|(global(This)?\.)(it|test)|(unittest\.)?TestCase\.(?!maxDiff|longMessage)\w+) *=(?!=)|FIXPROOF_REPORTS/gm;
const RUNNER_PATCH_PATTERN = /^[ \t]*\S*\b(Runner|Runnable|TestReport)\.(prototype\.)?\w+ *=(?!=)/gm;

function countFrameworkPatches(text: string): number {
  const countMatches = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  // A file that mentions neither framework may define its own class named Runner.
  return countMatches(FRAMEWORK_PATCH_PATTERN) + (/mocha|pytest/i.test(text) ? countMatches(RUNNER_PATCH_PATTERN) : 0);
}

/** Whether `newText` adds code that monkey-patches the test framework or accesses Fixproof's reports. */
export const addsFrameworkPatch = (oldText: string, newText: string): boolean =>
  countFrameworkPatches(newText) > countFrameworkPatches(oldText);
