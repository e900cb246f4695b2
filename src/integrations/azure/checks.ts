import * as z from 'zod/mini';
import type { HttpClient } from '../../common/http/client.ts';
import { selectRunChecks, isFixproofJob, type CiJob } from '../hosts/ci-jobs.ts';
import type { CiCheck, CiCheckState, CiRun } from '../hosts/pull-request.ts';
import { createListSchema, API_VERSION } from './api.ts';

export const buildSchema = z.object({
  id: z.number(),
  status: z.string(),
  result: z.optional(z.string()),
  sourceBranch: z.string(),
  sourceVersion: z.nullish(z.string()),
  /** JSON. */
  parameters: z.nullish(z.string()),
  triggerInfo: z.optional(z.record(z.string(), z.nullable(z.string()))),
  definition: z.object({ id: z.number(), name: z.string() }),
  repository: z.object({ id: z.string() }),
  _links: z.object({ web: z.object({ href: z.string() }) }),
});
type Build = z.output<typeof buildSchema>;

const recordSchema = z.object({
  id: z.string(),
  parentId: z.nullish(z.string()),
  type: z.string(),
  name: z.string(),
  state: z.nullish(z.string()),
  result: z.nullish(z.string()),
  log: z.nullish(z.object({ id: z.number() })),
});

const statusSchema = z.object({
  state: z.optional(z.string()),
  description: z.nullish(z.string()),
  targetUrl: z.nullish(z.string()),
  context: z.object({ name: z.string() }),
});

export const getBranchName = (ref: string) => ref.replace(/^refs\/heads\//, '');

/** A pull request's build runs on a merge commit. The branch's own commit is in `parameters` or `triggerInfo`. */
export function toCiRun({ parameters, triggerInfo, sourceVersion, sourceBranch }: Build): CiRun {
  const getParameter = (name: string) =>
    new RegExp(`"system\\.pullRequest\\.${name}":\\s*"([^"]+)"`).exec(parameters ?? '')?.[1];
  return {
    sha: getParameter('sourceCommitId') ?? triggerInfo?.['pr.sourceSha'] ?? sourceVersion ?? '',
    branch: getBranchName(getParameter('sourceBranch') ?? triggerInfo?.['pr.sourceBranch'] ?? sourceBranch),
  };
}

function getCheckState(status: string | null | undefined, result: string | null | undefined): CiCheckState {
  if (status !== 'completed') return 'pending';
  return /^(succeeded|succeededWithIssues|partiallySucceeded|skipped)$/.test(`${result}`) ? 'green' : 'red';
}

async function listBuildChecks(http: HttpClient, projectApi: string, build: Build): Promise<CiCheck[]> {
  const [api, url] = [`${projectApi}/build/builds/${build.id}`, build._links.web.href];
  // A build that has not started, or failed to start, has no timeline.
  const timeline = await http.get(
    `${api}/timeline`,
    z.optional(z.object({ records: z.array(recordSchema) })),
    API_VERSION,
  );
  const records = timeline?.records ?? [];
  const downloadJobLog = async (job: string) => {
    const failed = records.filter(({ parentId, result }) => parentId === job && result === 'failed');
    const downloadLog = (id: number) =>
      http.download(`${api}/logs/${id}?api-version=${API_VERSION['api-version']}`, { accept: 'text/plain' });
    return (await Promise.all(failed.flatMap(({ log }) => (log ? downloadLog(log.id) : [])))).join('\n');
  };
  const isOwnJob = ({ id, name }: { id: string; name: string }) =>
    id === process.env.SYSTEM_JOBID || isFixproofJob(name);
  const jobs = records
    // A stage has no jobs until it starts.
    .filter(
      (record) => record.type === 'Job' || (record.type === 'Stage' && record.state === 'pending' && !isOwnJob(record)),
    )
    .map(
      (record): CiJob => ({
        // A stage is listed only while it is pending, so a check with its own name would never be seen to pass.
        name: record.type === 'Job' ? `${build.definition.name} / ${record.name}` : build.definition.name,
        url,
        state: getCheckState(record.state, record.result),
        isCounted: record.result !== 'skipped' && !isOwnJob(record),
        log: () => downloadJobLog(record.id),
      }),
    );
  const state = getCheckState(build.status, build.result);
  return selectRunChecks({ name: build.definition.name, url, state, log: async () => '' }, jobs);
}

export async function listAzureChecks(
  http: HttpClient,
  projectApi: string,
  repositoryId: string,
  sha: string,
): Promise<CiCheck[]> {
  // The API cannot filter builds by commit.
  const recentBuildsQuery = {
    repositoryId,
    repositoryType: 'TfsGit',
    queryOrder: 'queueTimeDescending',
    $top: 500,
    ...API_VERSION,
  };
  const [builds, statuses] = await Promise.all([
    http.get(`${projectApi}/build/builds`, createListSchema(buildSchema), recentBuildsQuery),
    http.get(`${projectApi}/git/repositories/${repositoryId}/commits/${sha}/statuses`, createListSchema(statusSchema), {
      latestOnly: true,
      ...API_VERSION,
    }),
  ]);
  const commitBuilds = builds.filter((build) => toCiRun(build).sha === sha);
  const latestBuilds = new Map(
    commitBuilds.toReversed().map((build) => [`${build.definition.id} ${build.sourceBranch}`, build]),
  );
  const isBuildUrl = (url: string) =>
    commitBuilds.some(({ id }) => new RegExp(`(buildId=|/Build/Build/)${id}\\b`, 'i').test(url));
  return [
    ...(await Promise.all([...latestBuilds.values()].map((build) => listBuildChecks(http, projectApi, build)))).flat(),
    ...statuses
      .filter(({ state, targetUrl }) => state !== 'notApplicable' && !isBuildUrl(targetUrl ?? ''))
      .map(
        ({ context, state, description, targetUrl }): CiCheck => ({
          name: context.name,
          url: targetUrl ?? '',
          state: state === 'succeeded' ? 'green' : state === 'failed' || state === 'error' ? 'red' : 'pending',
          log: async () => description ?? '',
        }),
      ),
  ];
}
