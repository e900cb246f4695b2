// The branch policies that apply to a pull request.
import * as z from 'zod/mini';
import { type HttpClient, ignoreStatuses } from '../../common/http/client.ts';
import { isFixproofJob } from '../hosts/ci-jobs.ts';
import { createListSchema, getPreviewVersion } from './api.ts';

const BUILD_POLICY_TYPE = '0609b952-1397-4640-95ec-e00a01b2c241';
const MERGE_POLICY_TYPE = 'fa4e907d-c16b-4a4c-9dfa-4916e5d171ab';

/** The policy setting that allows each strategy, in order of preference. */
const MERGE_STRATEGY_SETTINGS = {
  noFastForward: 'allowNoFastForward',
  squash: 'allowSquash',
  rebaseMerge: 'allowRebaseMerge',
  rebase: 'allowRebase',
};

const evaluationSchema = z.object({
  evaluationId: z.string(),
  status: z.string(),
  configuration: z.object({
    isEnabled: z.boolean(),
    type: z.object({ id: z.string() }),
    settings: z.record(z.string(), z.unknown()),
  }),
  context: z.nullish(z.object({ buildId: z.nullish(z.number()), lastMergeSourceCommitId: z.nullish(z.string()) })),
});

export class PullRequestPolicies {
  private readonly http: HttpClient;
  private readonly api: string;
  private readonly artifactId: string;

  constructor(http: HttpClient, projectApi: string, projectId: string, number: number) {
    this.http = http;
    this.api = `${projectApi}/policy/evaluations`;
    this.artifactId = `vstfs:///CodeReview/CodeReviewId/${projectId}/${number}`;
  }

  private async listEvaluations(type: string) {
    const query = { artifactId: this.artifactId, ...getPreviewVersion(1) };
    const evaluations = await this.http.get(this.api, createListSchema(evaluationSchema), query);
    return evaluations.filter(
      ({ status, configuration }) =>
        configuration.type.id === type && configuration.isEnabled && status !== 'notApplicable',
    );
  }

  /** Queues each automatic build validation that has no build of `sha`, except Fixproof's own. */
  async queueBuilds(sha: string): Promise<void> {
    for (const { evaluationId, configuration, context } of await this.listEvaluations(BUILD_POLICY_TYPE)) {
      const { manualQueueOnly, displayName } = configuration.settings;
      const hasBuild = context?.buildId && context.lastMergeSourceCommitId === sha;
      if (hasBuild || manualQueueOnly || isFixproofJob(String(displayName))) continue;
      const request = { query: getPreviewVersion(1), isIdempotent: false };
      await this.http.send('PATCH', `${this.api}/${evaluationId}`, z.unknown(), request);
    }
  }

  /** Returns a strategy that every policy allows. A token that cannot read the policies gets the server's default. */
  async chooseMergeStrategy(): Promise<string | undefined> {
    const evaluations = await this.listEvaluations(MERGE_POLICY_TYPE).catch(ignoreStatuses(401, 403));
    // Older policies have only `useSquashMerge`.
    const policies = evaluations?.map(
      ({ configuration: { settings } }): Record<string, unknown> => ({
        allowSquash: settings.useSquashMerge === true,
        allowNoFastForward: settings.useSquashMerge === false,
        ...settings,
      }),
    );
    return Object.entries(MERGE_STRATEGY_SETTINGS).find(([, name]) => policies?.every((policy) => policy[name]))?.[0];
  }
}
