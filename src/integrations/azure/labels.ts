import * as z from 'zod/mini';
import { type HttpClient, ignoreStatuses } from '../../common/http/client.ts';
import { createListSchema, getPreviewVersion } from './api.ts';

const labelsSchema = createListSchema(z.object({ id: z.string(), name: z.string() }));

export const listLabels = (http: HttpClient, pullPath: string) =>
  http.get(`${pullPath}/labels`, labelsSchema, getPreviewVersion(1));

export async function updateLabels(http: HttpClient, pullPath: string, add: string[], remove: string[]): Promise<void> {
  const request = { query: getPreviewVersion(1), isIdempotent: true };
  for (const name of add) await http.send('POST', `${pullPath}/labels`, z.unknown(), { ...request, body: { name } });
  // Delete by id, because the API rejects a name with a colon in the path.
  const present = remove.length ? await listLabels(http, pullPath) : [];
  for (const { id } of present.filter(({ name }) => remove.includes(name))) {
    await http.send('DELETE', `${pullPath}/labels/${id}`, z.unknown(), request).catch(ignoreStatuses(404));
  }
}
