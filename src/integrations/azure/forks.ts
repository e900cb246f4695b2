import * as z from 'zod/mini';
import { type HttpClient, ignoreStatuses } from '../../common/http/client.ts';
import type { ProjectLocation } from '../sites/site.ts';
import { API_VERSION, createListSchema, getPreviewVersion, parseScope } from './api.ts';
import { type AzureRepository, repositorySchema } from './schemas.ts';

/** The security namespace of Git repositories, and its Contribute bit. */
const CONTRIBUTE_PERMISSION = '2e9eb7ed-3c0a-47d4-87c1-0ffdd275fd87/4';

/** A narrowly scoped token cannot query permissions. In that case, assumes that the push is allowed. */
export async function canContribute(http: HttpClient, collection: string, { id, project }: AzureRepository) {
  const query = { tokens: `repoV2/${project.id}/${id}`, ...API_VERSION };
  const path = `${collection}/_apis/permissions/${CONTRIBUTE_PERMISSION}`;
  return (await http.get(path, createListSchema(z.boolean()), query).catch(ignoreStatuses(401, 403)))?.[0] !== false;
}

export function fetchRepositoryAt(http: HttpClient, location: ProjectLocation): Promise<AzureRepository> {
  const { collection, project, repository } = parseScope(location);
  return http.get(`${collection}/${project}/_apis/git/repositories/${repository}`, repositorySchema, API_VERSION);
}

/** The fork is in the same project as `parent`, and is named after `login`. */
export function findOrCreateFork(http: HttpClient, projectApi: string, parent: AzureRepository, login: string) {
  const userName = login.replace(/@.*/, '').replace(/[^\w-]/g, '-');
  const name = `${parent.name.slice(0, 40)}.${userName.slice(0, 23)}`;
  const path = `${projectApi}/git/repositories`;
  const project = { id: parent.project.id };
  const body = { name, project, parentRepository: { id: parent.id, project } };
  return http.createOnce(
    () => http.get(`${path}/${encodeURIComponent(name)}`, repositorySchema, API_VERSION).catch(ignoreStatuses(404)),
    () => http.send('POST', path, repositorySchema, { query: API_VERSION, body }),
  );
}

export async function waitForForkSync(http: HttpClient, projectApi: string, fork: AzureRepository): Promise<void> {
  const path = `${projectApi}/git/repositories/${fork.id}/forkSyncRequests`;
  await http.pollUntilReady(`The fork ${fork.name}`, async () => {
    const requests = await http.get(path, createListSchema(z.object({ status: z.string() })), getPreviewVersion(1));
    return requests.some(({ status }) => status === 'queued' || status === 'inProgress') ? undefined : true;
  });
}
