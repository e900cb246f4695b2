import * as z from 'zod/mini';
import { type HttpClient, ignoreStatuses } from '../../common/http/client.ts';
import { selectRunChecks, isFixproofJob, type CiJob } from '../hosts/ci-jobs.ts';
import type { CiCheck, CiCheckState } from '../hosts/pull-request.ts';

const progressSchema = z.object({
  id: z.number(),
  name: z.nullish(z.string()),
  html_url: z.nullable(z.string()),
  status: z.nullable(z.string()),
  conclusion: z.nullable(z.string()),
});
const runSchema = z.extend(progressSchema, { path: z.string() });
const jobSchema = z.extend(progressSchema, {
  app: z.nullish(z.object({ slug: z.optional(z.string()) })),
  output: z.object({ title: z.nullish(z.string()), summary: z.nullish(z.string()), text: z.nullish(z.string()) }),
});
type CheckRun = z.output<typeof jobSchema>;
const statusSchema = z.object({
  context: z.string(),
  state: z.string(),
  description: z.nullable(z.string()),
  target_url: z.nullable(z.string()),
});

function getCheckState({ status, conclusion }: z.output<typeof progressSchema>): CiCheckState {
  if (status !== 'completed') return 'pending';
  return /^(success|neutral|skipped)$/.test(`${conclusion}`) ? 'green' : 'red';
}

/** A run needs approval if a first-time contributor or `GITHUB_TOKEN` caused it, or its environment has reviewers. */
const needsApproval = ({ status, conclusion }: z.output<typeof progressSchema>) =>
  status === 'waiting' || status === 'action_required' || conclusion === 'action_required';

/** `isComplete` is false if the token cannot read the Checks API, which alone has the check runs of other apps. */
export async function listGitHubChecks(
  http: HttpClient,
  api: string,
  sha: string,
): Promise<{ checks: CiCheck[]; isComplete: boolean }> {
  const listField = <T>(path: string, key: string, item: z.ZodMiniType<T>, query = {}) => {
    const schema = z.pipe(
      z.object({ [key]: z.array(item) }),
      z.transform((page) => page[key] ?? []),
    );
    return http.listAll(`${api}${path}`, schema, { ...query, per_page: 100 });
  };
  // List the runs before the jobs, so that the job list is complete for every finished run. A server without Actions
  // returns 404.
  const runs =
    (await listField('/actions/runs', 'workflow_runs', runSchema, { head_sha: sha }).catch(ignoreStatuses(404))) ?? [];
  const [checkRuns, statuses] = await Promise.all([
    // A fine-grained personal access token has no permission for this endpoint.
    listField(`/commits/${sha}/check-runs`, 'check_runs', jobSchema).catch(ignoreStatuses(403)),
    listField(`/commits/${sha}/status`, 'statuses', statusSchema),
  ]);
  const listActionsJobs = async ({ id }: { id: number }): Promise<CheckRun[]> =>
    (await listField(`/actions/runs/${id}/jobs`, 'jobs', progressSchema)).map((job) => ({
      ...job,
      app: { slug: 'github-actions' },
      output: {},
    }));
  const jobs = checkRuns ?? (await Promise.all(runs.map(listActionsJobs))).flat();
  const belongsToRun = (run: number | string | undefined, { html_url }: CheckRun) =>
    `${html_url}/`.includes(`/actions/runs/${run}/`);
  // A job cannot look up its own check run. Identify it as the only unfinished job of its workflow run.
  const unfinishedOwnRunJobs = jobs.filter(
    (job) => job.status !== 'completed' && belongsToRun(process.env.GITHUB_RUN_ID, job),
  );
  const toCiJob = (job: CheckRun, prefix = ''): CiJob => ({
    name: `${prefix}${job.name}`,
    url: job.html_url ?? '',
    state: getCheckState(job),
    needsApproval: job.status === 'waiting',
    isCounted:
      job.conclusion !== 'skipped' &&
      !isFixproofJob(job.name ?? '') &&
      !(unfinishedOwnRunJobs.length === 1 && job === unfinishedOwnRunJobs[0]),
    log: async () =>
      job.app?.slug === 'github-actions'
        ? String(await http.download(`${api}/actions/jobs/${job.id}/logs`))
        : Object.values(job.output).filter(Boolean).join('\n'),
  });
  const toRunChecks = (run: z.output<typeof runSchema>): CiCheck[] => {
    // Name checks by workflow file: a run's name may change between commits, and two workflows may have jobs of the
    // same name.
    const file = run.path.replace(/@.*/, '').replace(/.*\//, '');
    if (isFixproofJob(file) || isFixproofJob(run.name ?? '')) return [];
    const runJobs = jobs.filter((job) => belongsToRun(run.id, job)).map((job) => toCiJob(job, `${file} / `));
    const isSuperseded = runs.some(
      ({ id, path, conclusion }) => id > run.id && path === run.path && conclusion !== 'skipped',
    );
    if (run.conclusion === 'skipped' || (run.conclusion === 'cancelled' && isSuperseded)) return [];
    const log = async () => `The workflow ended as ${run.conclusion}, though no job failed.`;
    const runCheck = { name: file, url: run.html_url ?? '', state: getCheckState(run), log };
    if (!needsApproval(run)) return selectRunChecks(runCheck, runJobs);
    return selectRunChecks({ ...runCheck, state: 'pending', needsApproval: true }, runJobs);
  };
  const checks = [
    ...runs.flatMap(toRunChecks),
    ...jobs
      .filter((job) => !runs.some((run) => belongsToRun(run.id, job)))
      .filter((job) => job.conclusion !== 'cancelled' || !jobs.some(({ id, name }) => name === job.name && id > job.id))
      .map((job) => toCiJob(job))
      .filter(({ isCounted }) => isCounted),
    ...statuses.map(
      ({ context, state, description, target_url }): CiCheck => ({
        name: context,
        url: target_url ?? '',
        state: state === 'success' ? 'green' : state === 'pending' ? 'pending' : 'red',
        log: async () => description ?? '',
      }),
    ),
  ];
  return { checks, isComplete: !!checkRuns };
}
