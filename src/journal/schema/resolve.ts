// Run data that only `resolve` records.
import * as z from 'zod/mini';
import { CHANGE_TYPES, COMPLEXITIES, FIXABILITIES } from '../constants.ts';
import { nonNegativeNumber, objectId, optionalBoolean, optionalString, repositoryPath, stringList } from './fields.ts';

export const classificationSchema = z.object({
  type: z.enum(CHANGE_TYPES),
  fixability: z.enum(FIXABILITIES),
  complexity: z.enum(COMPLEXITIES),
  /** The ticket concerns authentication, payments or encryption. */
  sensitive: z.boolean(),
  confidence: nonNegativeNumber,
  reason: z.string(),
  questions: stringList,
  /** The ticket says that this worked in an earlier version. */
  regression: optionalBoolean,
  /** The locator's candidates that the model chose, each a path followed by the names of definitions. */
  code: z.optional(stringList),
});
export type Classification = z.infer<typeof classificationSchema>;

const evidenceSchema = z.object({
  path: repositoryPath,
  line: nonNegativeNumber,
  /** Verified against the content of `path`. */
  quote: z.string(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

export const investigationSchema = z.object({
  rootCause: z.string(),
  evidence: z.array(evidenceSchema),
  plan: z.string(),
  risks: z.string(),
  ambiguous: z.boolean(),
  confidence: nonNegativeNumber,
});
export type Investigation = z.infer<typeof investigationSchema>;

const bisectionSchema = z.object({ commit: objectId, subject: z.string(), test: z.string() });
/** `test` fails at `commit`, and passes at its first parent. */
export type Bisection = z.infer<typeof bisectionSchema>;

const reproducingTestSchema = z.object({ name: z.string(), file: optionalString, message: optionalString });
/** A test that a diagnosis added, and that code has seen fail. */
export type ReproducingTest = z.infer<typeof reproducingTestSchema>;

export const resolveRunDataSchema = z.partial(
  z.object({
    classification: classificationSchema,
    findings: investigationSchema,
    /** The model has received the warnings of a proof, which happens once per run. */
    hasReturnedWarnings: z.boolean(),
    /** Null if the search identified no commit. */
    bisection: z.nullable(bisectionSchema),
    /** The tests that failed in `tree` when the findings were last accepted. */
    reproduction: z.object({ tree: objectId, tests: z.array(reproducingTestSchema) }),
    /** The diagnosis has been delivered. */
    isDiagnosed: z.boolean(),
  }),
);
export type ResolveRunData = z.infer<typeof resolveRunDataSchema>;
