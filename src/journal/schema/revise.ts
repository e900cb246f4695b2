// Run data of `revise`. `heal --comments` records it too.
import * as z from 'zod/mini';
import { ticketSchema } from '../../common/ticket.ts';
import { objectId, optionalBoolean, optionalString, stringList } from './fields.ts';
import { proofSchema } from './proof.ts';
import { stagedChangeSchema } from './shared.ts';

const changeRequestSchema = z.object({
  /** Unique in the run. It is also the key of the request's savepoint. */
  key: z.string(),
  /** Unset if the host has no replies for this kind of comment. */
  threadId: optionalString,
  /** The comments that the reply answers. Empty for the user's instruction. */
  commentIds: stringList,
  author: z.string(),
  url: optionalString,
  path: optionalString,
  line: z.optional(z.number()),
  /** The newest comment of the thread, or the instruction. */
  text: z.string(),
  /** The thread's other comments. */
  context: optionalString,
  status: z.enum(['open', 'fixed', 'answered', 'not-done']),
  /** The description of the change, the answer, or the reason why nothing was done. */
  reply: optionalString,
  /** The paths that the fix changed. */
  paths: z.optional(stringList),
  /** The tree that an answer describes. The request is opened again if later edits change it. */
  answeredTree: z.optional(objectId),
  isReplyPosted: optionalBoolean,
});
/** A thread of a pull request that awaits a reply, or the user's instruction. */
export type ChangeRequest = z.infer<typeof changeRequestSchema>;

export const reviseRunDataSchema = z.partial(
  z.object({
    changeRequests: z.array(changeRequestSchema),
    /** The authors whose comments were not acted on, because they have no write access. */
    ignoredAuthors: stringList,
    /** The ticket that the pull request resolves. `ticket` is the pull request itself. */
    linkedTicket: ticketSchema,
    /** The whole pull request compared with its merge base. `change` and `proof` cover only this run's edits. */
    wholeChange: z.extend(stagedChangeSchema, { proof: proofSchema }),
    /** The local branch that receives the run's commits, and its tip when the run started. */
    localBranch: z.object({ name: z.string(), sha: objectId }),
  }),
);
export type ReviseRunData = z.infer<typeof reviseRunDataSchema>;
