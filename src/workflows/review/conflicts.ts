import { buildSection } from '../../agent/prompts.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { decodeLeniently } from '../../common/text/decode.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import type { Trees } from '../../git/trees.ts';
import { evaluateAction } from '../../guard/policy.ts';
import type { BaseUpdate } from '../../journal/schema/review.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { Halt, type Transition } from '../engine/transition.ts';
import type { CodingTask } from '../model/coding-agent.ts';
import type { ReviewState } from '../../journal/state.ts';

const CONFLICT_PATTERN = /^<{7} [\da-f]{40}[^]*?^>{7} [\da-f]{40}.*/gm;
const CONFLICT_MARKER_PATTERN = /^(<{7}|\|{7}|>{7})( |\r?$)/gm;
const MAX_CONFLICT_CHARS = 40_000;

/** The state while the base branch is being merged. `floor` is the tree that git's merge produced. */
export type MergeState = StateWith<
  ReviewState,
  'repository' | 'ticket' | 'update' | 'floor' | 'change' | 'wantedBranch'
>;

/** The model's edits on top of git's merge. */
export interface MergeResolution {
  paths: string[];
  patch: string;
}

async function readTexts(trees: Trees, tree: string, paths: string[]): Promise<Map<string, string>> {
  const files = await trees.readMany(tree, paths);
  return new Map([...files].map(([path, bytes]) => [path, decodeLeniently(bytes)]));
}

const createConflictTask = (trees: Trees, mergeTree: string, { conflicts, note }: BaseUpdate): CodingTask => ({
  promptName: 'conflicts',
  allowsNoChange: true,
  async buildContext(brief) {
    const texts = brief ? [] : [...(await readTexts(trees, mergeTree, conflicts))];
    const excerpts = texts.map(([path, text]) => [`${path}:`, ...(text.match(CONFLICT_PATTERN) ?? [])].join('\n'));
    return buildSection(
      'conflicts',
      truncateMiddle([note || 'Git found none.', ...excerpts].join('\n'), MAX_CONFLICT_CHARS),
    );
  },
});

/** Returns the `paths` with more conflict markers in `tree` than at the base. Documentation can contain markers as text. */
async function findUnresolvedPaths(trees: Trees, tree: string, paths: string[]): Promise<string[]> {
  const countMarkers = (text = '') => text.match(CONFLICT_MARKER_PATTERN)?.length ?? 0;
  const baseTexts = await readTexts(trees, trees.baseTree, paths);
  const texts = [...(await readTexts(trees, tree, paths))];
  return texts.filter(([path, text]) => countMarkers(text) > countMarkers(baseTexts.get(path))).map(([path]) => path);
}

/** Asks the model to resolve the conflicts, or to act on `feedback`. Returns a retry transition if its result is invalid. */
export async function resolveConflicts(
  {
    journal,
    stages,
    codingAgent,
    guard,
    retry,
    loadProject,
  }: Services<'journal' | 'stages' | 'codingAgent' | 'guard' | 'retry' | 'loadProject', MergeState>,
  feedback: string | undefined,
): Promise<Transition | undefined> {
  const { update, floor: mergeTree } = journal.state;
  if (!update.conflicts.length && !feedback) return undefined;
  const [{ policy }, trees] = await Promise.all([loadProject(), stages.getTrees()]);
  const secretPath = update.conflicts.find(
    (path) => evaluateAction({ kind: 'read', path }, policy).verdict !== 'allow',
  );
  if (secretPath) throw new Halt({ outcome: 'blocked', reason: `${secretPath} conflicts, and no model may read it.` });

  await codingAgent.requestFix({
    conversation: 'conflicts',
    task: createConflictTask(trees, mergeTree, update),
    feedback,
  });
  const { change } = journal.state;
  const unresolved = (await findUnresolvedPaths(trees, change.tree, update.conflicts)).join(', ');
  if (!unresolved) return guard.checkChange(change, { mergeTree });
  return retry.request(
    `Conflict markers remain in ${unresolved}.`,
    `The conflicts in ${unresolved} were not resolved.`,
  );
}

/** Compares with git's merge, not with either parent: the model can edit any file, and can resolve one to either side. */
export async function diffResolution(trees: Trees, mergeTree: string, tree: string): Promise<MergeResolution> {
  const { listChangedPaths } = await import('../../stage/files/evaluate-change.ts');
  const patch = await trees.runGit(['diff-tree', '-p', mergeTree, tree]);
  return { paths: await listChangedPaths(trees, tree, mergeTree), patch: await redactSecrets(patch.toString()) };
}
