import * as z from 'zod/mini';
import { defineGroup, defineSetting } from '../define.ts';

const positiveNumberSchema = z.number().check(z.positive());

export const runSettings = {
  limits: defineGroup({
    dollars: defineSetting(positiveNumberSchema, 3, 'What one run may spend before it asks to continue.'),
    backlogDollars: defineSetting(
      positiveNumberSchema,
      50,
      'What runs that were started together may spend between them.',
    ),
    parallelRuns: defineSetting(z.int().check(z.positive()), 4, 'How many runs of a backlog work at the same time.'),
    requests: defineSetting(
      positiveNumberSchema,
      60,
      'How many model requests one run may make before it asks to continue.',
    ),
    minutes: defineSetting(positiveNumberSchema, 60, 'How long one run may work before it asks to continue.'),
    investigateMinutes: defineSetting(positiveNumberSchema, 10, 'How long the search for a root cause may take.'),
    repeats: defineSetting(positiveNumberSchema, 4, 'How often the model may repeat a call, or be refused in a row.'),
    changedFiles: defineSetting(
      positiveNumberSchema,
      15,
      'A change to more files than this needs the user’s approval.',
    ),
  }),
  language: defineSetting(z.string(), 'English', 'The language of pull requests and comments.'),
};

export const repositoryRunSettings = {
  limits: defineGroup({
    dollars: z.optional(positiveNumberSchema),
    requests: z.optional(positiveNumberSchema),
    minutes: z.optional(positiveNumberSchema),
    investigateMinutes: z.optional(positiveNumberSchema),
    repeats: z.optional(positiveNumberSchema),
    changedFiles: z.optional(positiveNumberSchema),
  }),
  language: z.optional(z.string()),
  branch: defineSetting(z.string(), '', 'A pattern for branch names, such as {prefix}/{id}-{slug}.'),
  commit: defineSetting(z.string(), '', 'A pattern for commit subjects, such as {type}: {title} ({id}).'),
};
