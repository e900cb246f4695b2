import * as z from 'zod/mini';
import { identitySchema } from './api.ts';

const namedSchema = z.object({ id: z.string(), name: z.string() });

export const repositorySchema = z.extend(namedSchema, {
  project: namedSchema,
  isDisabled: z.optional(z.boolean()),
  parentRepository: z.nullish(z.object({ id: z.string() })),
});
export type AzureRepository = z.output<typeof repositorySchema>;

export const accountSchema = z.object({
  authenticatedUser: z.object({
    id: z.string(),
    properties: z.optional(z.object({ Account: z.optional(z.object({ $value: z.string() })) })),
  }),
});

export const pullSchema = z.object({
  pullRequestId: z.number(),
  title: z.string(),
  description: z.nullish(z.string()),
  status: z.string(),
  mergeStatus: z.optional(z.string()),
  isDraft: z.optional(z.boolean()),
  createdBy: identitySchema,
  labels: z.nullish(z.array(z.object({ name: z.string() }))),
  sourceRefName: z.string(),
  targetRefName: z.string(),
  lastMergeSourceCommit: z.optional(z.object({ commitId: z.string() })),
  forkSource: z.nullish(z.object({ name: z.string(), repository: z.object({ id: z.string() }) })),
});

export const threadSchema = z.object({
  id: z.number(),
  status: z.optional(z.string()),
  isDeleted: z.optional(z.boolean()),
  threadContext: z.nullish(
    z.object({ filePath: z.string(), rightFileStart: z.nullish(z.object({ line: z.number() })) }),
  ),
  comments: z.array(
    z.object({
      id: z.number(),
      content: z.nullish(z.string()),
      commentType: z.optional(z.string()),
      author: identitySchema,
    }),
  ),
});
