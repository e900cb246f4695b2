import type { Trees } from '../git/trees.ts';
import { runGit } from '../git/command.ts';
import type { Policy } from '../guard/patterns.ts';
import { isWithheld } from '../sandbox/sanitized-repository.ts';
import type { TestReport } from './execution/test-report.ts';

const MAX_COMMITS = 20_000;
const STRIDE_FACTOR = 4;

/** `unknown` means that the test could not run, for example because it uses code that the commit lacks. */
export type ProbeResult = 'passed' | 'failed' | 'unknown';

/**
 * Returns an index that fails while the next one passes, or undefined if none is found. Index 0 is the newest commit,
 * and must fail. The `suspects` are searched first. Strides grow from the newest commit, because old ones may not run.
 */
export async function findBoundary(
  count: number,
  suspects: number[],
  probe: (index: number) => Promise<ProbeResult>,
): Promise<number | undefined> {
  let [failingIndex, limitIndex] = [0, count];
  let hasPassed = false;
  for (const indices of [suspects, Array.from({ length: count }, (_, index) => index)]) {
    let remaining = indices;
    for (let stride = 1; ; stride *= STRIDE_FACTOR) {
      remaining = remaining.filter((index) => index > failingIndex && index < limitIndex);
      const index = remaining[Math.min(stride - 1, remaining.length >> 1)];
      if (index === undefined) break;
      const result = await probe(index);
      if (result === 'failed') failingIndex = index;
      else if (result === 'unknown' && hasPassed) remaining = remaining.filter((other) => other !== index);
      else [limitIndex, hasPassed] = [index, result === 'passed'];
    }
  }
  return hasPassed && limitIndex === failingIndex + 1 ? failingIndex : undefined;
}

export interface BisectOptions {
  trees: Trees;
  policy: Policy;
  /** The commit whose first-parent history is searched. */
  startCommit: string;
  testName: string;
  /** The files at `testPaths` in `testTree` are copied into each commit. */
  testTree: string;
  testPaths: string[];
  /** The files that contain the bug. Commits that changed them are tried first. */
  suspectPaths: string[];
  runTest(tree: string): Promise<TestReport>;
}

/** Returns a commit at which the test fails, and at whose first parent it passes. */
export async function findIntroducingCommit(
  options: BisectOptions,
): Promise<{ commit: string; subject: string } | undefined> {
  const { trees, policy, startCommit, testName, testTree, testPaths, suspectPaths } = options;
  const listCommits = async (paths: string[]) => {
    const args = [
      '--literal-pathspecs',
      'rev-list',
      '--first-parent',
      `--max-count=${MAX_COMMITS}`,
      startCommit,
      '--',
      ...paths,
    ];
    return (await runGit(trees.root, args)).split('\n');
  };
  const [commits, suspectCommits] = await Promise.all([listCommits([]), listCommits(suspectPaths)]);

  async function probeCommit(index: number): Promise<ProbeResult> {
    const commitTree = await trees.resolveCommitTree(commits[index] as string);
    // A stage withholds only the secret files of the base commit, so those of an older commit must not reach it.
    const secretPaths = (await trees.listFiles(commitTree)).filter((file) => isWithheld(file, policy));
    const sanitizedTree = await trees.copyPaths(commitTree, trees.baseTree, secretPaths);
    const { failures, passedNames } = await options.runTest(await trees.copyPaths(sanitizedTree, testTree, testPaths));
    if (failures.some(({ name, status }) => name === testName && status === 'failed')) return 'failed';
    return passedNames.includes(testName) ? 'passed' : 'unknown';
  }

  if (commits.length < 2 || (await probeCommit(0)) !== 'failed') return undefined;
  const suspectSet = new Set(suspectCommits);
  const suspects = commits.flatMap((commit, index) => (suspectSet.has(commit) ? index : []));
  const commit = commits[(await findBoundary(commits.length, suspects, probeCommit)) ?? -1];
  if (!commit) return undefined;
  return { commit, subject: await runGit(trees.root, ['log', '-1', '--no-show-signature', '--format=%s', commit]) };
}
