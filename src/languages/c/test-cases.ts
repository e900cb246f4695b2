import { isLikelyTestPath } from '../../common/test-paths.ts';
import { readStageFile, type RunnerContext, type TestResult, UNFINISHED_MESSAGE } from '../runner.ts';

export const SOURCE_FILE_PATTERN = /\.(c|cc|cpp|cxx|cu|mm?)$/;

/** Captures the full name of a GoogleTest case, its output, and its result unless the program ended first. */
const GOOGLE_TEST_PATTERN =
  /\[ RUN {6}] (\S+)\n([^]*?)(?:\[ +(OK|FAILED|SKIPPED) +] \1(?=[\s,]|$)|(?=\[ RUN {6}] )|$)/g;
/** Captures the file, the function, the result and the message of a Unity case. */
const UNITY_PATTERN = /^(.+\.c(?:pp)?):\d+:(\w+):(PASS|FAIL|IGNORE)(?:: ?(.*))?/gm;
const GOOGLE_TEST_DECLARATION_PATTERN = /\b\w*TEST\w*\s*\(\s*(\w+)\s*,\s*(\w+)\s*[,)]/g;
/** The declaration of a Catch2 or doctest case, whose title is a string. */
const TITLED_DECLARATION_PATTERN = /\b\w*(?:TEST_CASE|SCENARIO)\w*\s*\((?:[^"()]*,)?\s*"((?:\\.|[^"\\])*)"/g;

const STATUSES_BY_WORD: Record<string, TestResult['status']> = {
  OK: 'passed',
  PASS: 'passed',
  SKIPPED: 'skipped',
  IGNORE: 'skipped',
};

/** Finds the source file that declares a test case. Each file is read once. */
export class DeclarationIndex {
  private readonly context: RunnerContext;
  private readonly namesByFile = new Map<string, Set<string>>();
  private allTestFiles?: string[];

  constructor(context: RunnerContext) {
    this.context = context;
  }

  /** `name` is `Suite.Case` or a title. `candidates` defaults to all test sources. */
  findFile(name: string, candidates = this.listTestFiles()): string | undefined {
    const names = [name.replace(/^\s*Scenario: /, ''), ...listGoogleTestNames(name)];
    return candidates.find((file) => names.some((declaredName) => this.getNames(file).has(declaredName)));
  }

  listTestFiles(): string[] {
    this.allTestFiles ??= this.context.paths.filter((file) => SOURCE_FILE_PATTERN.test(file) && isLikelyTestPath(file));
    return this.allTestFiles;
  }

  private getNames(file: string): Set<string> {
    let names = this.namesByFile.get(file);
    if (!names) {
      const text = readStageFile(file, this.context);
      names = new Set([
        ...[...text.matchAll(GOOGLE_TEST_DECLARATION_PATTERN)].map(([, suite, title]) => `${suite}.${title}`),
        ...[...text.matchAll(TITLED_DECLARATION_PATTERN)].map(([, title = '']) => title.replace(/\\(.)/g, '$1')),
      ]);
      this.namesByFile.set(file, names);
    }
    return names;
  }
}

/** Returns the `Suite.Case` names that may have declared `name`, such as `Prefix/Suite/0.Case/1`. */
function listGoogleTestNames(name: string): string[] {
  const [suite = '', title = ''] = name.split('.');
  return suite.split('/').map((part) => `${part}.${title.split('/')[0]}`);
}

/**
 * Returns the cases that a GoogleTest or Unity program printed. `sources` are the files of that program, if they are
 * known. Printed results, unlike a report file, survive a crash or a timeout.
 */
export function parseTestCases(output: string, index: DeclarationIndex, sources?: string[]): TestResult[] {
  const defaultFile = sources?.length === 1 ? sources[0] : undefined;
  const googleTests = [...output.matchAll(GOOGLE_TEST_PATTERN)].map(([, name = '', text = '', word]): TestResult => {
    const file = index.findFile(name, sources) ?? defaultFile;
    const status = STATUSES_BY_WORD[word ?? ''] ?? 'failed';
    return {
      name: name.replace('.', ' > '),
      title: name.replace(/^[^.]*\.|\/[^.]*$/g, ''),
      file,
      status,
      message: status === 'failed' ? (word ? text : UNFINISHED_MESSAGE) : undefined,
      halts: word ? undefined : (defaultFile ?? '.'),
    };
  });
  const unityTests = [...output.matchAll(UNITY_PATTERN)].map(
    ([, printedFile = '', title = '', word = '', message]): TestResult => ({
      name: title,
      title,
      file: (sources ?? index.listTestFiles()).find(
        (file) => `/${printedFile}`.endsWith(`/${file}`) || file.endsWith(`/${printedFile}`),
      ),
      status: STATUSES_BY_WORD[word] ?? 'failed',
      message,
    }),
  );
  return [...googleTests, ...unityTests];
}
