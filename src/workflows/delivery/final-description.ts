// A model describes its change when it calls `done`. A retry or a rejected hunk makes that description outdated.
import { buildSection } from '../../agent/prompts.ts';
import type { Trees } from '../../git/trees.ts';
import type { FixSummary, Savepoint } from '../../journal/schema/shared.ts';
import type { Services } from '../engine/step-context.ts';
import { formatSavepointMessage, planCommits } from './commits.ts';
import { type DescriptionServices, requestDescription } from './request-description.ts';
import type { DeliveryState } from './state.ts';

type FinalDescriptionServices = DescriptionServices & Services<'journal', DeliveryState>;

/** Returns the summary of the diff from `from` to `to`. `earlierText` is the description that it replaces. */
async function summarizeDiff(
  services: FinalDescriptionServices,
  { from, to, earlierText }: { from: string; to: string; earlierText: string },
): Promise<FixSummary> {
  const { ticket, fix, findings: investigation, review } = services.journal.state;
  const earlierRisks = [investigation?.risks, ...(review?.concerns ?? [])].join('\n');
  const context = [
    ...buildSection('ticket', ticket.title),
    ...buildSection('earlier-description', earlierText),
    ...buildSection('earlier-risks', earlierRisks),
  ];
  const { title, changes, subject, risks } = await requestDescription(services, { from, to, context });
  return { ...fix, title, changes, subject, risks: risks ?? investigation?.risks };
}

/** Returns the changed paths between two trees, with their old and new object ids. */
const readRawDiff = async (trees: Trees, from: string, to: string) =>
  (await trees.runGit(['diff-tree', '-r', from, to])).toString();

/** Rewrites the message of each planned commit that differs from what its savepoint described. Returns whether any does. */
async function describeCommits(services: FinalDescriptionServices, savepoints: Savepoint[]): Promise<boolean> {
  const { journal, stages, loadProject } = services;
  const [trees, { config }] = await Promise.all([stages.getTrees(), loadProject()]);
  const startTree = journal.state.published?.tree ?? trees.baseTree;
  const plan = await planCommits(trees, journal.state, config.commit);
  const commitSummaries = { ...journal.state.commitSummaries };
  const described: Savepoint[] = [];
  for (const commit of plan) {
    const index = savepoints.findIndex(({ key }) => key === commit.key);
    const from = described.at(-1)?.tree ?? startTree;
    const [originalDiff, finalDiff] = await Promise.all([
      readRawDiff(trees, savepoints[index - 1]?.tree ?? startTree, (savepoints[index] as Savepoint).tree),
      readRawDiff(trees, from, commit.tree),
    ]);
    if (originalDiff === finalDiff && !commit.wasRetried) {
      described.push(commit);
      continue;
    }
    const fix = await summarizeDiff(services, { from, to: commit.tree, earlierText: commit.message });
    commitSummaries[commit.key] = { title: fix.title, changes: fix.changes };
    const message = await formatSavepointMessage({ ...journal.state, fix }, config.commit, commit.trailer);
    described.push({ ...commit, message, wasRetried: false });
  }
  // An earlier attempt to deliver may have committed a savepoint that is now empty.
  const isDropped = (key: string) =>
    savepoints.some((each) => each.key === key) && !plan.some((each) => each.key === key);
  const commitIds = Object.fromEntries(
    Object.entries(journal.state.commitIds ?? {}).filter(([key]) => !isDropped(key)),
  );
  journal.record({ savepoints: described, commitSummaries, commitIds });
  return described.length !== savepoints.length || described.some((commit, index) => commit !== plan[index]);
}

/** Makes the commit messages, and `state.fix` for a new pull request, describe the staged change as it is now. */
export async function describeFinalChange(services: FinalDescriptionServices): Promise<void> {
  const { journal, stages } = services;
  const { savepoints, change, commit, describedTree, published, pull, head, localBranch } = journal.state;
  const { steps, editedByPerson: editedByUser } = journal.state;
  // A commit hook may have reformatted the change, which does not outdate its description.
  const isCommitted = commit?.tree === change.tree && !head?.divertTo;
  if (describedTree === change.tree || isCommitted || !change.files.length) return;
  const wasRetried = steps.some(({ name, visits }) => name === 'fix' && visits > 1);
  const isOutdated = savepoints?.length
    ? (await describeCommits(services, savepoints)) || savepoints.length > 1 || !!published
    : wasRetried || !!editedByUser;
  // An existing pull request has its own text, unless the commits are diverted to a new one.
  if (!isOutdated || ((pull || localBranch) && savepoints?.length && !head?.divertTo)) return;
  const { fix } = journal.state;
  const from = (await stages.getTrees()).baseTree;
  const earlierText = `${fix.title}\n${fix.changes}`;
  journal.record({
    fix: await summarizeDiff(services, { from, to: change.tree, earlierText }),
    describedTree: change.tree,
  });
}
