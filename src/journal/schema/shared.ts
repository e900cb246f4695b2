// Run data that more than one workflow records.
import * as z from 'zod/mini';
import { DELIVERY_MODES, REVIEW_VERDICTS, RUN_OUTCOMES } from '../constants.ts';
import { ticketSchema } from '../../common/ticket.ts';
import {
  attemptName,
  nonNegativeNumber,
  objectId,
  optionalBoolean,
  optionalString,
  stepName,
  stringList,
} from './fields.ts';
import { hunkNeedsSchema, proofProgressSchema, proofSchema } from './proof.ts';

export const remoteSchema = z.object({
  name: z.string(),
  /** Contains no credentials. */
  url: z.string(),
});

export const runRepositorySchema = z.object({
  root: z.string(),
  baseCommit: objectId,
  /** The branch that the pull request targets. */
  baseBranch: optionalString,
  remote: z.optional(remoteSchema),
  /** The remote of the user's fork of `remote`. New branches are pushed to it. */
  fork: z.optional(remoteSchema),
  /** The number of commits in `baseCommit`'s history that the remote does not have. */
  unpushed: z.number(),
  /** The tip of the base branch, if the run starts from a branch under review. Configuration is read from this commit. */
  trustedCommit: z.optional(objectId),
  /** The code comes from a fork, so it is untrusted. */
  foreign: optionalBoolean,
  /** Set if `baseCommit` is a snapshot of the working tree: its parent, and the paths that differ from that. */
  uncommitted: z.optional(z.object({ headCommit: objectId, paths: stringList })),
});
export type RunRepository = z.infer<typeof runRepositorySchema>;

export const fixSummarySchema = z.object({
  title: z.string(),
  changes: z.string(),
  confidence: nonNegativeNumber,
  /** `branch` and `subject` are set if the project's instructions have naming rules. */
  branch: optionalString,
  subject: optionalString,
  /** Set when the change is described again. It replaces the risks that the investigation and the review named. */
  risks: optionalString,
});
/** The model's description of its change. */
export type FixSummary = z.infer<typeof fixSummarySchema>;

export const fixReviewSchema = z.object({
  verdict: z.enum(REVIEW_VERDICTS),
  summary: z.string(),
  concerns: stringList,
  /** For each acceptance criterion, the name of the test that shows it in the reviewer's opinion, or ''. */
  criteria: z.optional(z.array(z.object({ text: z.string(), test: z.string() }))),
  confidence: nonNegativeNumber,
});
export type FixReview = z.infer<typeof fixReviewSchema>;

const changedFileSchema = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted']),
  additions: z.number(),
  deletions: z.number(),
});
export type ChangedFile = z.infer<typeof changedFileSchema>;

export const stagedChangeSchema = z.object({ tree: objectId, files: z.array(changedFileSchema) });
/** The content of the stage. A proof of any other tree is stale. */
export type StagedChange = z.infer<typeof stagedChangeSchema>;

/** Identifies a hunk by its range in the base file, which no other hunk can move. */
const hunkAnchorSchema = z.object({
  id: z.string(),
  oldStart: z.number(),
  oldLines: z.number(),
  /** The first lines of each side. */
  removed: stringList,
  added: stringList,
});
export type HunkAnchor = z.infer<typeof hunkAnchorSchema>;

const hunkCommentSchema = z.object({
  path: z.string(),
  /** The last line of the hunk in the current change. */
  line: z.number(),
  text: z.string(),
  id: optionalString,
  hunk: z.optional(hunkAnchorSchema),
});
export type HunkComment = z.infer<typeof hunkCommentSchema>;

const rejectionSchema = z.object({
  id: z.string(),
  path: z.string(),
  /** The last tree that contained `hunks`. */
  tree: objectId,
  hunks: z.array(hunkAnchorSchema),
  /** The file's other hunks in `tree`. */
  keptHunkIds: stringList,
});
/** The hunks of one file that the user rejected together. */
export type Rejection = z.infer<typeof rejectionSchema>;

export const pendingResultSchema = z.object({
  outcome: z.enum(RUN_OUTCOMES),
  reason: z.string(),
  questions: z.optional(stringList),
  /** The step at which the run resumes once `questions` are answered. */
  step: z.optional(stepName),
});
export type PendingResult = z.infer<typeof pendingResultSchema>;

const mcpToolRecordSchema = z.object({
  server: z.string(),
  name: z.string(),
  description: z.string(),
  parameters: z.record(z.string(), z.unknown()),
});
export type McpToolRecord = z.infer<typeof mcpToolRecordSchema>;

export const sharedRunDataSchema = z.partial(
  z.object({
    repository: runRepositorySchema,
    ticket: ticketSchema,
    /** HTML comments and invisible characters that the rendered ticket does not show. */
    hiddenText: stringList,
    /** Instructions that the user added at the early gates. */
    guidance: stringList,
    /** How many of the `user-message` events have reached a model that can act on them. */
    handledMessageCount: nonNegativeNumber,
    fix: fixSummarySchema,
    change: stagedChangeSchema,
    proof: z.nullable(proofSchema),
    /** The live state of the proof that is running. */
    proofProgress: z.nullable(proofProgressSchema),
    /** By step, the time spent waiting for installs and proofs. */
    proverWaitMs: z.record(z.string(), nonNegativeNumber),
    hunkNeeds: z.object({ tree: objectId, needs: hunkNeedsSchema }),
    review: z.nullable(fixReviewSchema),
    acceptedHunks: stringList,
    /** The user's comments on the diff, which are sent to the model with the next reply. */
    hunkComments: z.array(hunkCommentSchema),
    rejections: z.array(rejectionSchema),
    /** The hunks of `change` that repeat one of `rejections`. */
    readdedHunks: z.array(z.object({ id: z.string(), path: z.string(), line: z.number(), rejection: z.string() })),
    /** The run that revises this run's pull request according to the user's last message. */
    revisionRun: z.string(),
    /** The user rejected or edited part of the change, so the user decides what to do about the verdict. */
    editedByPerson: z.boolean(),
    /** The reasons why the run needs the user's review. */
    escalations: stringList,
    /** Guarded actions and kinds of command that the user has allowed. */
    consents: stringList,
    /** By limit name, how many times the user has extended that limit. */
    extensions: z.record(z.string(), z.number()),
    /** By step, how many times it has requested a retry since the user's last reply. */
    rounds: z.partialRecord(stepName, nonNegativeNumber),
    /** By conversation id, the trees of the candidate fixes that remain. */
    attempts: z.record(attemptName, objectId),
    /** The id of the conversation whose fix was selected. */
    keptAttempt: attemptName,
    /** The tools of the user's MCP servers, as they were when the run first listed them. */
    mcpTools: z.array(mcpToolRecordSchema),
    /** By a digest of the call, the results of MCP calls that must not be repeated. */
    mcpResults: z.record(z.string(), z.string()),
    /** The stage directory, while it exists. */
    stagePath: z.nullable(z.string()),
    /** The result that the run will end with after its `report` step. */
    conclusion: z.nullable(pendingResultSchema),
  }),
);
export type SharedRunData = z.infer<typeof sharedRunDataSchema>;

export const pullRequestLinkSchema = z.object({ url: z.string(), number: z.number() });

export const deliveryRunDataSchema = z.partial(
  z.object({
    /** Chosen at a gate; overrides `request.deliver`. */
    delivery: z.enum(DELIVERY_MODES),
    /** By draft name, the texts that the user wrote at the gate of the deliver step, when `tree` was the change. */
    editedDrafts: z.object({ tree: objectId, texts: z.record(z.string(), z.string()) }),
    /** The tree that was last applied to the user's working tree. */
    appliedChange: z.object({ tree: objectId, isUndone: z.boolean() }),
    patchPath: z.string(),
    /** The tree for which `fix` was rewritten to describe the whole change. */
    describedTree: objectId,
    /** The newest commit. `drafts` is a digest of the inputs of that commit and of those before it. */
    commit: z.object({ id: objectId, tree: objectId, drafts: z.string() }),
    branch: z.nullable(z.string()),
    pushed: z.boolean(),
    /** A request to create the pull request was sent to the code host; it may have failed. */
    pullRequested: z.boolean(),
    /** The fork that the branch was pushed to, if it was not pushed to the remote. */
    forkUrl: z.string(),
    pullRequest: pullRequestLinkSchema,
    commentUrl: z.nullable(z.string()),
  }),
);
export type DeliveryRunData = z.infer<typeof deliveryRunDataSchema>;

const branchHeadSchema = z.object({
  branch: z.string(),
  /** The branch's tip when the run started, or after the run's last push. */
  sha: objectId,
  /** The fork that contains the branch. */
  forkUrl: optionalString,
  /** If `branch` cannot be pushed to, the branch that receives the run's commits instead. */
  divertTo: optionalString,
});
/** An existing branch that the run adds commits to. */
export type BranchHead = z.infer<typeof branchHeadSchema>;

const savepointSchema = z.object({
  /** The finding id or the round number. */
  key: z.string(),
  tree: objectId,
  message: z.string(),
  /** The last paragraph of `message`, which a rewritten message keeps. */
  trailer: optionalString,
  /** The model made the change in several turns, so `message` may describe only the last. */
  wasRetried: optionalBoolean,
});
/** The staged tree after one finding or round. Each savepoint becomes a commit. */
export type Savepoint = z.infer<typeof savepointSchema>;

export const ciStateSchema = z.enum(['green', 'red', 'pending', 'none']);
export type CiState = z.infer<typeof ciStateSchema>;

const ciSnapshotSchema = z.object({
  sha: objectId,
  state: ciStateSchema,
  /** The names of the checks that passed. */
  passed: stringList,
  /** The `awaitedChecks` that have not run on this commit. They keep `state` pending. */
  absent: stringList,
  /** A check that a maintainer must approve. Set only if every pending check needs approval. */
  unapproved: optionalString,
});
export type CiSnapshot = z.infer<typeof ciSnapshotSchema>;

export const branchRunDataSchema = z.partial(
  z.object({
    head: branchHeadSchema,
    /** The author and the source branch of the pull request. */
    pull: z.object({ author: z.string(), branch: z.string() }),
    /** The branch received another push during the run. */
    headMoved: z.boolean(),
    /** The name of a new branch, if there is no ticket to derive one from. */
    wantedBranch: z.string(),
    /** The tree that the current finding, round or conflict starts from. The default is the base tree. */
    floor: z.nullable(objectId),
    /** The savepoints that have not been pushed. */
    savepoints: z.array(savepointSchema),
    /** The last proof that passed, which a rollback restores. */
    keptProof: proofSchema,
    /** By savepoint key, the descriptions of the commits whose message was rewritten. */
    commitSummaries: z.record(z.string(), z.pick(fixSummarySchema, { title: true, changes: true })),
    /** Commit ids by savepoint key. */
    commitIds: z.record(z.string(), objectId),
    /** The last commit that the run pushed. */
    published: z.object({ id: objectId, tree: objectId }),
    /** The pull request that contains the run's commits, if `head.branch` cannot be pushed to. */
    fixPullRequest: pullRequestLinkSchema,
    ci: ciSnapshotSchema,
    /** The names of earlier commits' checks, which must pass before a later commit counts as green. */
    awaitedChecks: stringList,
    /** An earlier commit had checks, so the next commit is expected to have them. */
    hasCi: z.boolean(),
  }),
);
/** Run data of `review` and `heal`, the workflows that add commits to an existing branch. */
export type BranchRunData = z.infer<typeof branchRunDataSchema>;
