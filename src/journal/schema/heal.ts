// Run data that only `heal` records.
import * as z from 'zod/mini';
import { optionalString, stringList } from './fields.ts';
import { ciStateSchema } from './shared.ts';

const healFailureSchema = z.object({
  type: z.enum(['lint', 'syntax', 'logic', 'type', 'import', 'indentation']),
  /** `ci` means that the failure occurs only in CI. */
  source: z.enum(['local', 'ci', 'reviewer']),
  /** The directory of the project in which a local failure occurred. */
  project: optionalString,
  /** The name of the test, command, job or comment. */
  name: z.string(),
  path: optionalString,
  line: z.optional(z.number()),
  message: z.string(),
  /** For the source `reviewer`, the key of the change request. */
  requestKey: optionalString,
});
export type HealFailure = z.infer<typeof healFailureSchema>;
export type HealFailureType = HealFailure['type'];

const healRoundSchema = z.object({
  number: z.number(),
  failures: z.array(healFailureSchema),
  /** The model's description of its change. */
  title: optionalString,
  /** The keys of the failures that no longer occur locally. */
  cured: z.optional(stringList),
  /** The CI state of this round's commit. */
  ci: z.optional(ciStateSchema),
});
export type HealRound = z.infer<typeof healRoundSchema>;

const ignoredFailuresSchema = z.partialRecord(
  z.enum(['flaky', 'infrastructure', 'sandboxed', 'greenInCi']),
  stringList,
);
/** By reason, the names of the failures that `heal` does not try to fix. */
export type IgnoredFailures = z.infer<typeof ignoredFailuresSchema>;

export const healRunDataSchema = z.partial(
  z.object({
    healRounds: z.array(healRoundSchema),
    setAside: ignoredFailuresSchema,
    /** The ids of the comments that a round of release 0.1 handled. */
    heardComments: stringList,
  }),
);
export type HealRunData = z.infer<typeof healRunDataSchema>;
