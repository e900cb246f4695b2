import type { RepositoryConfig, Settings } from '../../config/schema.ts';
import type { PullRequest } from '../../integrations/hosts/pull-request.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import type { ReviewState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import type { CommandConsent } from '../resources/command-consent.ts';

export type ReviewSettings = Settings['review'];

/** The repository's `review` configuration overrides the user's settings. */
export const mergeReviewSettings = (settings: Settings, config: RepositoryConfig): ReviewSettings => ({
  ...settings.review,
  ...config.review,
});

export const loadReviewSettings = async ({
  frontend,
  loadProject,
}: Services<'frontend' | 'loadProject'>): Promise<ReviewSettings> =>
  mergeReviewSettings(frontend.settings, (await loadProject()).config);

/** Matches case-insensitively. `*` is the only wildcard, because bot names contain brackets. */
export function matchesAny(name: string, patterns: string[]): boolean {
  const toRegExpSource = (pattern: string) => pattern.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*');
  return patterns.some((pattern) => new RegExp(`^${toRegExpSource(pattern)}$`, 'i').test(name));
}

export function getExclusionReason(
  { author, labels }: Pick<PullRequest, 'author' | 'labels'>,
  settings: ReviewSettings,
): string | undefined {
  const isIncluded = !settings.authors.length || matchesAny(author, settings.authors);
  if (!isIncluded || matchesAny(author, settings.excludeAuthors)) return `Pull requests by ${author} are not reviewed.`;
  const label = labels.find((name) => matchesAny(name, settings.excludeLabels));
  return label && `Pull requests labelled ${label} are not reviewed.`;
}

/** Whether the run may comment on, label and merge the pull request. */
export const canWriteToHost = ({ request, pull }: Pick<ReviewState, 'request' | 'pull'>): boolean =>
  !!pull && request.deliver === 'pr' && !request.review?.dryRun;

/** Returns the reason why the review reports its findings without fixing them, if there is one. */
export async function getReportOnlyReason(
  { request, repository }: { request: RunRequest; repository: RunRepository },
  consent: CommandConsent,
): Promise<string | undefined> {
  if (request.review?.dryRun) return 'This was a dry run.';
  const isUnsafe = repository.foreign && !(await consent.isSandboxed());
  return isUnsafe ? 'A fork’s code runs only in the sandbox, and this machine has none.' : undefined;
}
