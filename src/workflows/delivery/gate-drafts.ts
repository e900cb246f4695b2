// The commit messages and the pull request text that the user can edit at the gate of the deliver step.
import type { GateDraft } from '../../journal/schema/events.ts';
import type { DeliveryRunData, Savepoint } from '../../journal/schema/shared.ts';

const getCommitDraftName = ({ key }: Savepoint) => (key === 'change' ? 'commit' : `commit-${key}`);

export const applyMessageEdits = (commits: Savepoint[], { editedDrafts }: DeliveryRunData): Savepoint[] =>
  commits.map((commit) => ({ ...commit, message: editedDrafts?.texts[getCommitDraftName(commit)] ?? commit.message }));

export function applyPullRequestEdits<Draft extends { title: string; body: string }>(
  draft: Draft,
  { editedDrafts }: DeliveryRunData,
): Draft {
  const { title = draft.title, body = draft.body } = editedDrafts?.texts ?? {};
  return { ...draft, title, body };
}

export const listCommitDrafts = (commits: Savepoint[]): GateDraft[] =>
  commits.map((commit, index) => ({
    name: getCommitDraftName(commit),
    label: commits.length > 1 ? `Commit message ${index + 1}` : 'Commit message',
    text: commit.message,
    format: 'text',
  }));

export const listPullRequestDrafts = ({ title, body }: { title: string; body: string }): GateDraft[] => [
  { name: 'title', label: 'Pull request title', text: title, format: 'line' },
  { name: 'body', label: 'Pull request description', text: body, format: 'markdown' },
];

/** Marks the `drafts` that the user edited when the change was another than `tree`. */
export const markOutdatedEdits = (drafts: GateDraft[], { editedDrafts }: DeliveryRunData, tree: string): GateDraft[] =>
  drafts.map((draft) =>
    editedDrafts?.tree !== tree && editedDrafts?.texts[draft.name] ? { ...draft, isOutdated: true } : draft,
  );
