import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { getHomePath } from '../../common/files/home.ts';
import { hashContent } from '../../common/text/format.ts';
import { CodeHost } from '../../integrations/hosts/code-host.ts';
import { SEVERITIES } from '../../journal/constants.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { ReviewMemory } from '../../journal/schema/review.ts';
import type { ReviewState } from '../../journal/state.ts';
import { findPayloadComment, parsePayload, upsertPayloadComment } from '../code-host/comment-payload.ts';
import type { StateWith } from '../engine/step-journal.ts';

const PAYLOAD_NAME = 'review';
const shaSchema = z.string().check(z.regex(/^[\da-f]{40,64}$/));

const memorySchema: z.ZodMiniType<ReviewMemory> = z.object({
  base: z.optional(z.string()),
  heads: z.array(shaSchema),
  stoppedAt: z.optional(shaSchema),
  baseTip: z.optional(shaSchema),
  updateFailed: z.optional(z.boolean()),
  remarks: z.array(
    z.object({
      severity: z.enum(SEVERITIES),
      path: z.string(),
      line: z.number(),
      quote: z.string(),
      title: z.string(),
      status: z.enum(['open', 'fixed', 'unfixed', 'dismissed']),
    }),
  ),
  log: z.array(z.string()),
});

/** Where the memory of a pull request or a local branch is stored. */
interface MemoryLocation {
  key: string;
  /** The pull request whose comment stores the memory. If unset, a local file stores it. */
  comment?: { host: CodeHost; number: number };
}

const getMemoryPath = (key: string) => getHomePath('reviews', `${hashContent(key)}.json`);

export function locatePullRequestMemory(
  { url, number }: { url: string; number: number },
  { deliver, review }: Pick<RunRequest, 'deliver' | 'review'>,
  host: CodeHost | undefined,
): MemoryLocation {
  return { key: url, comment: host && deliver === 'pr' && !review?.localState ? { host, number } : undefined };
}

export function locateMemory(
  { request, repository, ticket, pull, pullRequest, wantedBranch }: StateWith<ReviewState, 'repository' | 'ticket'>,
  host: CodeHost | undefined,
): MemoryLocation {
  if (pull && pullRequest) return locatePullRequestMemory(pullRequest, request, host);
  return { key: `${repository.root} ${wantedBranch} ${ticket.title}` };
}

export async function loadMemory({ key, comment }: MemoryLocation): Promise<ReviewMemory | undefined> {
  if (comment) return (await findPayloadComment(comment.host, comment.number, PAYLOAD_NAME, memorySchema))?.data;
  const file = getMemoryPath(key);
  return fs.existsSync(file) ? parsePayload(fs.readFileSync(file, 'utf8'), memorySchema) : undefined;
}

/** If the location is a comment, `text` becomes its visible body, and its URL is returned. */
export async function saveMemory(
  { key, comment }: MemoryLocation,
  memory: ReviewMemory,
  text: string,
): Promise<string | undefined> {
  if (comment) return upsertPayloadComment(comment.host, comment.number, PAYLOAD_NAME, memorySchema, memory, text);
  const file = getMemoryPath(key);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, JSON.stringify(memory));
  return undefined;
}
