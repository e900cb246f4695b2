import * as z from 'zod/mini';
import type { ProjectLocation } from '../sites/site.ts';

/** The newest API version that both Azure DevOps Server 2020 and the cloud support. */
export const API_VERSION = { 'api-version': '6.0' };
export const getPreviewVersion = (revision: number) => ({ 'api-version': `6.0-preview.${revision}` });

export const createListSchema = <T>(item: z.ZodMiniType<T>) =>
  z.pipe(
    z.object({ value: z.array(item) }),
    z.transform(({ value }) => value),
  );

export const identitySchema = z.object({
  id: z.optional(z.string()),
  displayName: z._default(z.string(), ''),
  uniqueName: z.nullish(z.string()),
});

/**
 * Splits `path` into the organisation or collection (a path to append to `site.url`), the project and the repository.
 */
export function parseScope({ site, path }: ProjectLocation): {
  collection: string;
  project?: string;
  repository?: string;
} {
  const [before = '', repository] = path.split(/(?:^|\/)_git\/(?:_(?:optimized|full)\/)?/);
  const parts = before.split('/').filter(Boolean);
  const siteNamesCollection = new URL(site.url).pathname !== '/';
  // In `org/_git/repo` the project has the repository's name.
  const project = parts.length > (siteNamesCollection ? 0 : 1) ? parts.pop() : repository;
  return { collection: parts.map((part) => `/${part}`).join(''), project, repository };
}
