// Run data that only `review` records.
import * as z from 'zod/mini';
import { SEVERITIES } from '../constants.ts';
import { objectId, optionalBoolean, optionalString, stringList } from './fields.ts';

const reviewFindingSchema = z.object({
  id: z.string(),
  severity: z.enum(SEVERITIES),
  /** The finding reports wrong behaviour, which a test should reproduce. */
  bug: z.boolean(),
  path: z.string(),
  line: z.number(),
  /** Verified to occur in `path` at `line`. */
  quote: z.string(),
  title: z.string(),
  problem: z.string(),
  remedy: z.string(),
  status: z.enum(['open', 'fixed', 'unfixed', 'dismissed']),
  /** How the fix was proven, or why there is no fix. */
  note: optionalString,
});
export type ReviewFinding = z.infer<typeof reviewFindingSchema>;

const storedFindingSchema = z.pick(reviewFindingSchema, {
  severity: true,
  path: true,
  line: true,
  quote: true,
  title: true,
  status: true,
});
/** The fields of a finding that are stored for later reviews. */
export type StoredFinding = z.infer<typeof storedFindingSchema>;

const findingChoiceSchema = z.enum(['fix', 'dismiss']);
export type FindingChoice = z.infer<typeof findingChoiceSchema>;

const reviewMemorySchema = z.object({
  /** The base that the branch was compared with. */
  base: optionalString,
  /** The reviewed head commit, then the head commit that includes the fixes. */
  heads: z.array(objectId),
  /** The head commit of the last review that did not complete. */
  stoppedAt: z.optional(objectId),
  /** The tip of the base branch at the last attempt to merge it. */
  baseTip: z.optional(objectId),
  /** The merge of `baseTip` could not be completed or proven. */
  updateFailed: optionalBoolean,
  remarks: z.array(storedFindingSchema),
  log: stringList,
});
/** The state of a branch that persists between reviews. */
export type ReviewMemory = z.infer<typeof reviewMemorySchema>;

const baseUpdateSchema = z.object({
  method: z.enum(['merge', 'rebase']),
  conflicts: stringList,
  status: z.enum(['working', 'done', 'failed']),
  note: optionalString,
});
/** The update of a branch that is behind its base branch. */
export type BaseUpdate = z.infer<typeof baseUpdateSchema>;

export const reviewRunDataSchema = z.partial(
  z.object({
    /** `head` is the tip when the review started; `since` is its newest ancestor that was already reviewed. */
    reviewing: z.object({ head: objectId, since: z.optional(objectId) }),
    memory: reviewMemorySchema,
    update: baseUpdateSchema,
    /** The files that conflicted or that the model edited during `update`, and the model's edits. */
    resolution: z.object({ paths: stringList, patch: z.string() }),
    /** The model's summary of the branch, and the number of its findings that were filtered out. */
    inspection: z.object({ summary: z.string(), dropped: z.number() }),
    remarks: z.array(reviewFindingSchema),
    /** The user's choice by finding id. The default is `fix`. */
    remarkChoices: z.record(z.string(), findingChoiceSchema),
    statusLabels: stringList,
    merged: z.boolean(),
    /** Why a requested merge was not performed. */
    notMerged: z.string(),
  }),
);
export type ReviewRunData = z.infer<typeof reviewRunDataSchema>;
