import { buildSection } from '../../agent/prompts.ts';
import type { MessageBlock } from '../../common/message.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import type { Trees } from '../../git/trees.ts';
import { evaluateAction, type Policy } from '../../guard/policy.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';

const MAX_DIFF_CHARS = 120_000;
const MAX_BRIEF_DIFF_CHARS = 12_000;

/** Generated files, whose diffs are long and not useful to a model. */
const GENERATED_FILE_PATTERN = /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]+\.(lock|min\.js|min\.css|map))$/;

export const isReadableDiff = (path: string, policy: Policy): boolean =>
  !GENERATED_FILE_PATTERN.test(path) && evaluateAction({ kind: 'read', path }, policy).verdict === 'allow';

/** Returns the diff from the base to `tree` as prompt blocks, or no blocks if `tree` is undefined. */
export async function buildDiffBlocks(trees: Trees, tree: string | undefined, brief = false): Promise<MessageBlock[]> {
  if (!tree) return [];
  return buildPatchBlocks((await trees.createPatch(tree)).toString(), brief);
}

/** Removes binary data and redundant headers from `patch`, and truncates it. */
export function buildPatchBlocks(patch: string, brief: boolean, tag = 'diff'): MessageBlock[] {
  const compactPatch = patch
    .replace(/^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm, '(binary)\n')
    .replace(/^diff --git .*\n(?:index .*\n)(?=--- )/gm, '');
  return buildSection(tag, truncateMiddle(compactPatch, brief ? MAX_BRIEF_DIFF_CHARS : MAX_DIFF_CHARS));
}

/** Returns the diff between two trees, without generated files and files that `policy` does not allow to be read. */
export async function diffReadablePaths(trees: Trees, from: string, to: string, policy: Policy): Promise<string> {
  const { listChangedPaths } = await import('../../stage/files/evaluate-change.ts');
  const paths = (await listChangedPaths(trees, to, from)).filter((path) => isReadableDiff(path, policy));
  return (await trees.runGit(['diff-tree', '-p', '-M', await trees.copyPaths(to, from, paths), to])).toString();
}

/** Returns the tree of `commit`, after registering its secrets, which a diff from it could otherwise show. */
export async function openCommit(trees: Trees, commit: string): Promise<string> {
  const tree = await trees.resolveCommitTree(commit);
  const { registerCommittedSecrets } = await import('../../git/configured-secrets.ts');
  await registerCommittedSecrets(trees.root, commit);
  return tree;
}

/** Returns the user's uncommitted work, which the base already contains. */
export async function buildUncommittedBlocks(
  {
    stages,
    loadProject,
  }: { stages: { getTrees(): Promise<Trees> }; loadProject(this: void): Promise<{ policy: Policy }> },
  repository: RunRepository | undefined,
): Promise<MessageBlock[]> {
  if (!repository?.uncommitted) return [];
  const [trees, { policy }] = await Promise.all([stages.getTrees(), loadProject()]);
  const patch = await diffReadablePaths(
    trees,
    await openCommit(trees, repository.uncommitted.headCommit),
    trees.baseTree,
    policy,
  );
  return buildPatchBlocks(patch, true, 'uncommitted-work-already-in-the-files');
}
