import { formatCount } from '../../../common/text/format.ts';
import { tryGit } from '../../../git/command.ts';
import type { Trees } from '../../../git/trees.ts';
import type { ProofWarning } from '../../../journal/schema/proof.ts';
import { isSourceFile } from '../../../languages/parser.ts';
import { isDataFile } from '../../../languages/shared/data-syntax.ts';
import type { FileVersions } from '../../../languages/shared/file-versions.ts';
import { describeSyntaxError, findNewSyntaxError } from '../../../languages/syntax-errors.ts';
import type { TestEdits } from '../test-edits.ts';
import { type CodeChange, parseCodeChange } from './code-change.ts';
import { findCodeWarnings } from './code-warnings.ts';
import { planReproduction, type Reproduction } from './reproduction.ts';
import { findRunnerDetection, findSuppressions, type Suppression } from './silenced-checks.ts';

/** What the source of a change shows without running it. */
export interface FixAnalysis {
  codeChanges: CodeChange[];
  reproduction: Reproduction;
  /** One message for each changed file that no longer parses. */
  syntaxErrors: string[];
  /** One message for each file that newly detects the test runner. */
  runnerDetection: string[];
  suppressions: Suppression[];
  warnings: ProofWarning[];
  notes: string[];
}

/** Syntax trees take about 40 bytes per character, so the largest files beyond this total are not analyzed. */
const MAX_ANALYZED_LENGTH = 4_000_000;
const MAX_SYNTAX_ERRORS = 5;

const getLength = (file: FileVersions) => (file.old?.length ?? 0) + (file.new?.length ?? 0);

function selectAnalyzedFiles(sourceFiles: FileVersions[]): Set<FileVersions> {
  let totalLength = 0;
  const bySize = sourceFiles.toSorted((a, b) => getLength(a) - getLength(b));
  return new Set(bySize.filter((file) => (totalLength += getLength(file)) <= MAX_ANALYZED_LENGTH));
}

async function findBaseWords({ root, baseCommit }: Trees, words: string[]): Promise<Set<string>> {
  if (!words.length) return new Set();
  const options = { input: words.join('\n'), maxBytes: 2 ** 22 };
  const { stdout } = await tryGit(
    root,
    ['grep', '-howIF', '--no-color', '--no-line-number', '--no-column', '-f', '-', baseCommit],
    options,
  );
  return new Set(stdout.toString().split('\n'));
}

/** `files` are all the changed files, with their whole text. Call `loadGrammars` for their paths first. */
export async function analyzeFix(
  trees: Trees,
  files: FileVersions[],
  { testPaths, edits, bug }: { testPaths: Set<string>; edits: TestEdits; bug: boolean },
): Promise<FixAnalysis> {
  const sourceFiles = files.filter((file) => isSourceFile(file.path));
  const analyzedFiles = selectAnalyzedFiles(sourceFiles);
  const syntaxErrors: string[] = [];
  for (const file of files.filter((each) => analyzedFiles.has(each) || isDataFile(each.path))) {
    const problem = syntaxErrors.length < MAX_SYNTAX_ERRORS && (await findNewSyntaxError(file));
    if (problem) syntaxErrors.push(describeSyntaxError(file.path, problem));
  }
  const productFiles = files.filter((file) => !testPaths.has(file.path));
  const codeChanges = productFiles.flatMap((file) => (analyzedFiles.has(file) && parseCodeChange(file)) || []);
  const skippedCount = sourceFiles.length - analyzedFiles.size;
  return {
    codeChanges,
    reproduction: await planReproduction(productFiles, codeChanges, edits, {
      bug,
      findBaseWords: (words) => findBaseWords(trees, words),
    }),
    syntaxErrors,
    runnerDetection: findRunnerDetection(codeChanges),
    suppressions: findSuppressions(productFiles, codeChanges),
    warnings: findCodeWarnings(codeChanges, edits),
    notes: skippedCount
      ? [`The change is too large to analyze the source of ${formatCount(skippedCount, 'file')}.`]
      : [],
  };
}
