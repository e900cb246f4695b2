import * as z from 'zod/mini';
import { AUTONOMIES, RESOLVE_DELIVERY_MODES } from '../constants.ts';
import { optionalBoolean, optionalString } from './fields.ts';

const reviewRequestOptionsSchema = z.object({
  /** Report the findings and write nothing. */
  dryRun: optionalBoolean,
  /** Store the review's memory on this machine instead of in a pull request comment. */
  localState: optionalBoolean,
  /** Ignore earlier reviews. */
  afresh: optionalBoolean,
  autoMerge: optionalBoolean,
});
export type ReviewRequestOptions = z.infer<typeof reviewRequestOptionsSchema>;

export const runRequestSchema = z.object({
  /** `prove` is a stored proof of the working tree, which is never executed. */
  workflow: z.enum(['resolve', 'review', 'heal', 'revise', 'prove']),
  /** A URL, a short reference, an absolute file path or plain text. For `review` and `heal`: a pull request, a CI run or empty. */
  ticket: z.string(),
  /** An absolute path. */
  repoPath: z.string(),
  base: optionalString,
  /** Start from a snapshot of the uncommitted work, on top of the checked-out commit. */
  workingTree: optionalBoolean,
  autonomy: z.enum(AUTONOMIES),
  deliver: z.enum(RESOLVE_DELIVERY_MODES),
  /** Run commands without the sandbox and without asking for approval. */
  noSandbox: optionalBoolean,
  /** Proofs run every test, with no time budget. */
  full: optionalBoolean,
  attempts: z.optional(z.int().check(z.positive())),
  /** The absolute path of a team file that the user named, which makes it trusted. */
  team: optionalString,
  /** Model replies come from the sample's recording. */
  replay: optionalBoolean,
  review: z.optional(reviewRequestOptionsSchema),
  /** `heal` also acts on reviewers' comments. */
  comments: optionalBoolean,
  /** For `revise`: what the user asks for, in addition to the pull request's comments. */
  instruction: optionalString,
  /** For `revise`: the id of the delivered run to which `instruction` was sent as a message. */
  revises: optionalString,
});
/** The user's input to a run. */
export type RunRequest = z.infer<typeof runRequestSchema>;
