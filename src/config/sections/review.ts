import * as z from 'zod/mini';
import { defineGroup, defineSetting } from '../define.ts';

const severitySchema = z.enum(['critical', 'major', 'minor', 'nitpick']);
const updateSchema = z.enum(['merge', 'rebase', 'none']);
const namesSchema = z.array(z.string());
const countSchema = z.int().check(z.positive());

export const reviewSettings = {
  review: defineGroup({
    minSeverity: defineSetting(severitySchema, 'minor', 'Findings below this severity are dropped.'),
    update: defineSetting(updateSchema, 'merge', 'How a branch that is behind its base is brought up to date.'),
    authors: defineSetting(namesSchema, [], 'Review only pull requests by these authors; * stands for any text.'),
    excludeAuthors: defineSetting(namesSchema, [], 'Review no pull request by these authors; * stands for any text.'),
    excludeLabels: defineSetting(
      namesSchema,
      [],
      'Review no pull request with one of these labels; * stands for any text.',
    ),
    statusLabels: defineSetting(z.boolean(), true, 'Show a review’s status as a label on the pull request.'),
    maxFixes: defineSetting(countSchema, 10, 'How many findings one review fixes, worst first.'),
    maxPullRequests: defineSetting(
      countSchema,
      10,
      'How many changed pull requests one call of review --all takes on.',
    ),
    autoMerge: defineSetting(
      z.boolean(),
      false,
      'Merge a pull request whose reviewed head is green and has no finding left.',
    ),
    ciMinutes: defineSetting(z.number().check(z.gte(0)), 5, 'How long a review waits for CI.'),
  }),
};

/** Each overrides the user's setting. `autoMerge` is excluded, because only the token's owner may allow a merge. */
export const repositoryReviewSettings = {
  review: defineGroup({
    minSeverity: z.optional(severitySchema),
    update: z.optional(updateSchema),
    authors: z.optional(namesSchema),
    excludeAuthors: z.optional(namesSchema),
    excludeLabels: z.optional(namesSchema),
    statusLabels: z.optional(z.boolean()),
  }),
};
