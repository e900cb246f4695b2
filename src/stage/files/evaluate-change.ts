import { evaluateContent } from '../../guard/content.ts';
import { GUARDRAIL } from '../../guard/guardrails.ts';
import { denyAction, evaluateAction, type Policy, type PolicyDecision, selectStrictest } from '../../guard/policy.ts';
import { createOverlayLayout, type LayoutEntry, evaluateResolvedAction } from '../../guard/path-resolution.ts';
import type { Trees } from '../../git/trees.ts';
import { decodeFile } from './text-file.ts';
import type { ContentEdit } from './content-edit.ts';

const LINK_MODE = '120000';

export interface PolicyViolation {
  /** Such as `write Dockerfile`. */
  action: string;
  path: string;
  decision: PolicyDecision;
  /** Set for a write. */
  edit?: ContentEdit;
}

/** Returns the paths that differ between the trees `from` and `tree`. */
export async function listChangedPaths(trees: Trees, tree: string, from: string): Promise<string[]> {
  if (tree === from) return [];
  return (await trees.runGit(['diff-tree', '-r', '-z', '--name-only', from, tree])).toString().split('\0').slice(0, -1);
}

/** The target of a new symlink must be readable under `policy`, because other contributors' tools will follow it. */
async function evaluateLink(trees: Trees, tree: string, link: string, policy: Policy): Promise<PolicyDecision> {
  const links = [...(await trees.readEntries(tree))].flatMap(([file, { mode }]) => (mode === LINK_MODE ? file : []));
  const targets = [...(await trees.readMany(tree, links))];
  const items = new Map<string, LayoutEntry>(targets.map(([file, to]) => [file, { kind: 'link', to: to.toString() }]));
  const { decision } = evaluateResolvedAction({ kind: 'read', path: link }, createOverlayLayout(items), policy);
  return decision.verdict === 'deny'
    ? denyAction(decision.rule ?? GUARDRAIL.repositoryBoundary, `The link ${link} is refused: ${decision.reason}`)
    : decision;
}

/** Returns each path changed between `from` and `tree` whose policy decision is `ask` or `deny`. */
export async function findPolicyViolations(
  trees: Trees,
  tree: string,
  policy: Policy,
  from = trees.baseTree,
): Promise<PolicyViolation[]> {
  const paths = await listChangedPaths(trees, tree, from);
  if (!paths.length) return [];
  const [before, after] = await Promise.all([trees.readMany(from, paths), trees.readMany(tree, paths)]);
  const entries = await trees.readEntries(tree);
  const decodeToText = (bytes?: Buffer) => (bytes && decodeFile(bytes)?.text) ?? '';
  // A secret value in a renamed file is not new, unless the source is a secret file.
  const isReadable = (path: string) => evaluateAction({ kind: 'read', path }, policy).verdict === 'allow';
  const moved = paths
    .filter((path) => !entries.has(path) && isReadable(path))
    .map((path) => decodeToText(before.get(path)));

  const violations: PolicyViolation[] = [];
  for (const path of paths) {
    const entry = entries.get(path);
    const kind = entry ? 'write' : 'delete';
    const [oldText, newText] = [decodeToText(before.get(path)), decodeToText(after.get(path))];
    const decisions = [evaluateAction({ kind, path, content: entry ? newText : oldText }, policy)];
    if (entry?.mode === LINK_MODE) decisions.push(await evaluateLink(trees, tree, path, policy));
    else if (newText) decisions.push(await evaluateContent(path, oldText, newText, moved));
    const decision = selectStrictest(decisions);
    if (decision.verdict === 'allow') continue;
    const edit = entry && { before: before.get(path), after: after.get(path) ?? Buffer.from(entry.id) };
    violations.push({ action: `${kind} ${path}`, path, decision, edit });
  }
  return violations;
}
