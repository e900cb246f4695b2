import * as z from 'zod/mini';
import { VERDICTS } from '../constants.ts';
import { objectId, optionalString, stringList } from './fields.ts';

const testStatusSchema = z.enum(['passed', 'failed', 'error', 'skipped', 'absent', 'not-run']);
/** `error` is a failure to import or compile; `absent` means that the test does not exist in that tree. */
export type TestStatus = z.infer<typeof testStatusSchema>;

const testRoleSchema = z.enum([
  'proves',
  'broken',
  'weakened',
  'changed-expectation',
  'mended',
  'passes-anyway',
  'still-red',
  'flaky',
  'sandboxed',
  'could-not-run',
]);
/** What a test shows about the change. The last four count neither for nor against it. */
export type TestRole = z.infer<typeof testRoleSchema>;

const testRowSchema = z.object({
  name: z.string(),
  /** Relative to the repository root. */
  file: optionalString,
  line: z.optional(z.number()),
  role: testRoleSchema,
  /** The status without the fix. */
  before: testStatusSchema,
  after: testStatusSchema,
  message: optionalString,
});
/** A row of the before-and-after table. An unchanged test that passed on both sides is counted but has no row. */
export type TestRow = z.infer<typeof testRowSchema>;

const checkStatusSchema = z.enum(['passed', 'failed', 'timed-out', 'not-run']);
export type CheckStatus = z.infer<typeof checkStatusSchema>;

const checkRowSchema = z.object({
  /** The project directory; `.` for the root. */
  project: z.string(),
  kind: z.enum(['install', 'test', 'lint', 'build']),
  command: z.string(),
  before: checkStatusSchema,
  after: checkStatusSchema,
  /** Diagnostics that the base commit does not have. */
  newProblems: stringList,
  /** The absolute path of the command's output with the change applied. */
  log: optionalString,
});
/** The result of one configured command of one project. */
export type CheckRow = z.infer<typeof checkRowSchema>;

const proofScopeSchema = z.object({
  /** The whole suite, and every lint and build command, ran to its end with the change. */
  complete: z.boolean(),
  testFilesRun: z.number(),
  testFilesTotal: z.number(),
  /** The number of test files that import a changed file, directly or indirectly, and did not run. */
  dependentFilesNotRun: z.number(),
});
export type ProofScope = z.infer<typeof proofScopeSchema>;

const proofWarningSchema = z.object({
  kind: z.string(),
  message: z.string(),
  /** Relative to the repository root. `line` is a line of the changed version. */
  path: optionalString,
  line: z.optional(z.number()),
});
/** A fact that a reviewer should look at. It does not change the verdict. */
export type ProofWarning = z.infer<typeof proofWarningSchema>;

const screenshotSchema = z.object({
  name: z.string(),
  /** The absolute path of a copy of the image. */
  file: z.string(),
});
export type SavedScreenshot = z.infer<typeof screenshotSchema>;

export const proofSchema = z.object({
  verdict: z.enum(VERDICTS),
  /** The reason for `verdict`, in one sentence. */
  summary: z.string(),
  baseCommit: objectId,
  /** The tree that was evaluated. */
  tree: objectId,
  tests: z.array(testRowSchema),
  /** Test counts with the change applied. */
  totals: z.object({ passed: z.number(), failed: z.number(), skipped: z.number() }),
  checks: z.array(checkRowSchema),
  /** Limitations of this proof, and changes to how tests are run. */
  notes: stringList,
  /** What the change's own browser tests captured without the fix and with it. */
  screenshots: z.optional(z.object({ before: z.array(screenshotSchema), after: z.array(screenshotSchema) })),
  seconds: z.number(),
  /** Undefined in a proof that was recorded before proofs had a time budget. */
  scope: z.optional(proofScopeSchema),
  /** The time from the start of the proof until the change's own tests had run with and without the fix. */
  evidenceSeconds: z.optional(z.number()),
  warnings: z.optional(z.array(proofWarningSchema)),
});
export type Proof = z.infer<typeof proofSchema>;

export const proofProgressSchema = z.object({
  /** Names the tests that fail without the change and pass with it, once they are known. */
  evidence: optionalString,
  testsDone: z.number(),
  /** What remains of the time budget, if there is one. */
  secondsLeft: z.optional(z.number()),
});
/** The live state of a proof that is running. */
export type ProofProgress = z.infer<typeof proofProgressSchema>;

export const hunkNeedsSchema = z.record(z.string(), stringList);
/** By hunk id, the tests and checks that fail without that hunk. A hunk not tested within the time budget has no entry. */
export type HunkNeeds = z.infer<typeof hunkNeedsSchema>;
