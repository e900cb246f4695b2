import { getErrorMessage } from '../../common/errors.ts';
import { createCodeHost } from '../../integrations/hosts/hosts.ts';
import type { ReviewState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { canWriteToHost, loadReviewSettings } from './settings.ts';

const LABEL_STATUSES = ['running', 'reviewed', 'done', 'needs-person', 'merged'] as const;
export type ReviewLabelStatus = (typeof LABEL_STATUSES)[number];

const formatLabel = (status: ReviewLabelStatus) => `fixproof: ${status}`;

/** Replaces the pull request's status label, or removes it if `status` is undefined. A failure does not stop the review. */
export async function setStatusLabel(
  services: Services<'journal' | 'frontend' | 'reportProgress' | 'loadProject', StateWith<ReviewState, 'ticket'>>,
  status: ReviewLabelStatus | undefined,
): Promise<void> {
  const { journal, reportProgress, loadProject } = services;
  const { pullRequest, ticket, statusLabels: currentLabels = ticket.labels } = journal.state;
  if (!pullRequest || !canWriteToHost(journal.state) || !(await loadReviewSettings(services)).statusLabels) return;
  const expectedLabels = status ? [formatLabel(status)] : [];
  const remove = LABEL_STATUSES.map(formatLabel).filter(
    (label) => currentLabels.includes(label) && !expectedLabels.includes(label),
  );
  const add = expectedLabels.filter((label) => !currentLabels.includes(label));
  if (!add.length && !remove.length) return;
  // The run's signal may already be aborted, so this host does not use it.
  const host = await createCodeHost({ ...(await loadProject()).services, signal: undefined });
  try {
    await host?.changeLabels(pullRequest.number, { add, remove });
    journal.record({ statusLabels: expectedLabels });
  } catch (error) {
    reportProgress(`The label was not set: ${getErrorMessage(error)}`);
  }
}
