import * as z from 'zod/mini';
import { type HttpClient, ignoreStatuses } from '../../common/http/client.ts';
import { selectRunChecks, isFixproofJob, type CiJob } from '../hosts/ci-jobs.ts';
import type { CiCheck, CiCheckState } from '../hosts/pull-request.ts';

const progressSchema = z.object({ id: z.number(), status: z.string(), web_url: z.string() });
const pipelineSchema = z.extend(progressSchema, { project_id: z.number(), sha: z.string(), ref: z.string() });
const jobSchema = z.extend(progressSchema, {
  name: z.string(),
  allow_failure: z.boolean(),
  /** Set for a trigger job that has created its child or multi-project pipeline. */
  downstream_pipeline: z.nullish(pipelineSchema),
});
type Job = z.output<typeof jobSchema>;
type Pipeline = z.output<typeof pipelineSchema>;

function getCheckState({ status }: z.output<typeof progressSchema>): CiCheckState {
  if (status === 'success') return 'green';
  return status === 'failed' || status === 'canceled' ? 'red' : 'pending';
}

/**
 * Returns the last parent of `sha`. A merged results pipeline runs on a merge commit whose last parent is the branch's
 * head.
 */
export async function getMergedHead(http: HttpClient, api: string, sha: string): Promise<string> {
  const { parent_ids } = await http.get(
    `${api}/repository/commits/${sha}`,
    z.object({ parent_ids: z.array(z.string()) }),
  );
  return parent_ids.at(-1) ?? sha;
}

/** Lists the pipelines that a query by `sha` misses: those on a merge commit, and those that ran in a fork. */
async function listMergeRequestPipelines(http: HttpClient, api: string, sha: string): Promise<Pipeline[]> {
  const listSchema = z.array(z.object({ iid: z.number(), sha: z.nullable(z.string()) }));
  const openRequests = await http.listAll(`${api}/merge_requests`, listSchema, { state: 'opened', per_page: 100 });
  const pipelines: Pipeline[] = [];
  for (const { iid } of openRequests.filter((request) => request.sha === sha)) {
    const schema = z.object({ head_pipeline: z.nullish(pipelineSchema) });
    const { head_pipeline: pipeline } = await http.get(`${api}/merge_requests/${iid}`, schema);
    if (!pipeline) continue;
    const testedSha = pipeline.ref.endsWith(`/${iid}/merge`)
      ? await getMergedHead(http, api, pipeline.sha)
      : pipeline.sha;
    if (testedSha === sha) pipelines.push(pipeline);
  }
  return pipelines;
}

const getEmptyLog = async () => '';
const isOwnJob = ({ id, name }: Job) => String(id) === process.env.CI_JOB_ID || isFixproofJob(name);

function toCiJob(job: Job, prefix: string, log: CiCheck['log']): CiJob {
  // A job with `allow_failure` blocks its pipeline only while it runs.
  const isIdle = job.status === 'skipped' || (job.allow_failure && /^(failed|canceled|manual)$/.test(job.status));
  const isCounted = !isOwnJob(job) && !isIdle && (!job.allow_failure || job.status === 'success');
  return { name: prefix + job.name, url: job.web_url, state: isIdle ? 'green' : getCheckState(job), isCounted, log };
}

const toPipelineCheck = (pipeline: Pipeline, name: string): CiCheck => ({
  name,
  url: pipeline.web_url,
  state: getCheckState(pipeline),
  log: getEmptyLog,
});

/**
 * Without a `strategy`, a trigger job succeeds as soon as it has created its pipeline, so the checks of that pipeline
 * replace it. GitLab forbids cycles between pipelines.
 */
async function expandTriggerJob(http: HttpClient, job: Job, prefix: string): Promise<CiJob[]> {
  const trigger = toCiJob(job, prefix, getEmptyLog);
  const pipeline = job.downstream_pipeline;
  if (!pipeline || job.allow_failure || !trigger.isCounted || pipeline.status === 'skipped') return [trigger];
  // The token may have no access to the jobs of another project.
  const checks = (await listPipelineChecks(http, pipeline, trigger.name).catch(ignoreStatuses(403, 404))) ?? [
    toPipelineCheck(pipeline, trigger.name),
  ];
  return [{ ...trigger, isCounted: false }, ...checks.map((check) => ({ ...check, isCounted: true }))];
}

/** `triggerName` is set for a downstream pipeline, and prefixes the names of its jobs. */
async function listPipelineChecks(http: HttpClient, pipeline: Pipeline, triggerName?: string): Promise<CiCheck[]> {
  const api = `/projects/${pipeline.project_id}`;
  const prefix = triggerName ? `${triggerName} / ` : '';
  const listJobs = (kind: string) =>
    http.listAll(`${api}/pipelines/${pipeline.id}/${kind}`, z.array(jobSchema), { per_page: 100 });
  // Newer servers name the endpoint `trigger_jobs`.
  const listTriggerJobs = async () =>
    (await listJobs('bridges').catch(ignoreStatuses(404))) ?? listJobs('trigger_jobs');
  const [jobs, triggers] = await Promise.all([listJobs('jobs'), listTriggerJobs()]);
  const downloadLog = async ({ id }: Job) => String(await http.download(`${api}/jobs/${id}/trace`));
  return selectRunChecks(toPipelineCheck(pipeline, triggerName ?? 'The pipeline'), [
    ...jobs.map((job) => toCiJob(job, prefix, () => downloadLog(job))),
    ...(await Promise.all(triggers.map((job) => expandTriggerJob(http, job, prefix)))).flat(),
  ]);
}

export async function listGitLabChecks(http: HttpClient, api: string, sha: string): Promise<CiCheck[]> {
  const pipelines = await Promise.all([
    http.listAll(`${api}/pipelines`, z.array(pipelineSchema), { sha, per_page: 100 }),
    listMergeRequestPipelines(http, api, sha),
  ]);
  const executedPipelines = pipelines.flat().filter(({ status }) => status !== 'skipped');
  const latestByRef = new Map(
    executedPipelines.toSorted((a, b) => a.id - b.id).map((pipeline) => [pipeline.ref, pipeline]),
  );
  return (await Promise.all([...latestByRef.values()].map((pipeline) => listPipelineChecks(http, pipeline)))).flat();
}
