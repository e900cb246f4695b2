import { FixproofError } from '../common/errors.ts';
import { runGit, readGitBytes, readGitRecords, tryGit } from '../git/command.ts';
import { signCommit } from './commit.ts';
import { getObjectStoreEnvironment } from './stored-form.ts';
import type { Trees } from '../git/trees.ts';
import { NO_SIDE_EFFECTS_CONFIG } from '../git/remote/client.ts';

const EXIT_CONFLICTS = 1;
const EXIT_UNKNOWN_OPTION = 129;
const MERGE_CONFIG_ARGS = [...NO_SIDE_EFFECTS_CONFIG, 'merge.conflictStyle=diff3'].flatMap((setting) => [
  '-c',
  setting,
]);

export interface MergeResult {
  /** The merged tree. Conflicting files contain conflict markers. */
  tree: string;
  conflicts: string[];
  /** Git's CONFLICT messages. */
  report: string;
}

/**
 * Merges two commits without a working directory. Runs in the user's repository, because the private one is shallow.
 */
export async function mergeCommits(trees: Trees, ours: string, theirs: string): Promise<MergeResult> {
  const args = [...MERGE_CONFIG_ARGS, 'merge-tree', '--write-tree', '--name-only', '-z', ours, theirs];
  const { exitCode, stdout, stderr } = await tryGit(trees.root, args, {
    env: { ...getObjectStoreEnvironment(trees), LANGUAGE: 'en' },
  });
  if (exitCode === EXIT_UNKNOWN_OPTION) {
    throw new FixproofError('no-git', 'Merging needs git 2.38 or later. Update it, or set review.update to none.');
  }
  const [tree, ...records] = stdout.toString().split('\0');
  if (!tree || (exitCode !== 0 && exitCode !== EXIT_CONFLICTS)) {
    throw new FixproofError('git', `Could not merge: ${stderr.toString().trim()}`);
  }
  const end = records.indexOf('');
  const report = records.slice(end).filter((record) => /^CONFLICT \(.*\): /.test(record));
  return { tree, conflicts: records.slice(0, end), report: report.join('') };
}

/**
 * Rebases `onto..trees.baseCommit` onto `onto`, keeping the authors. The last commit has the tree of `merged`. A file
 * that conflicts in an earlier commit is taken from `merged`, so one resolution and one proof cover all commits.
 */
export async function replayCommits(trees: Trees, onto: string, merged: string, signal: AbortSignal): Promise<string> {
  const env = getObjectStoreEnvironment(trees);
  const resolveTree = (commit: string) => runGit(trees.root, ['rev-parse', `${commit}^{tree}`], { env });
  const logArgs = ['log', '-z', '--no-show-signature', '--reverse', '--topo-order', '--no-merges', '--date=raw'];
  const format = '--format=%H%n%an%n%ae%n%ad%n%B';
  const commits = await readGitRecords(trees.root, [...logArgs, format, `${onto}..${trees.baseCommit}`, '--']);
  let tip = onto;
  for (const record of commits) {
    const [id = '', GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE, ...lines] = record.split('\n');
    const before = await resolveTree(tip);
    // `sibling` has the same parent as `id`, so merging the two applies only the change of `id`.
    const sibling = await runGit(trees.root, ['commit-tree', '-p', `${id}^`, '-m', 'Replay', before], { env });
    const picked = await mergeCommits(trees, sibling, id);
    const tree =
      record === commits.at(-1)
        ? await resolveTree(merged)
        : await trees.copyPaths(picked.tree, merged, picked.conflicts);
    if (tree === before) continue;
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE };
    tip = await signCommit(trees, { tree, message: lines.join('\n') }, { parents: [tip], author, signal });
  }
  return tip;
}

/**
 * Copies `commit`, which the run created from its base commit and `other`, to the user's repository, so that a stage
 * can use it as its base.
 */
export async function importCommit(trees: Trees, commit: string, other: string): Promise<void> {
  const pack = await readGitBytes(trees.root, ['pack-objects', '-q', '--revs', '--stdout'], {
    env: getObjectStoreEnvironment(trees),
    input: `${commit}\n^${trees.baseCommit}\n^${other}\n`,
  });
  await readGitBytes(trees.root, ['unpack-objects', '-q'], { input: pack });
}
