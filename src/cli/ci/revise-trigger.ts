// A pull request is revised when a comment on it mentions Fixproof. The comments are read from the host's API, so the
// event that started the job is not trusted, and may be a webhook or a schedule.
import * as z from 'zod/mini';
import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import { encodePayload, readPayload } from '../../workflows/code-host/comment-payload.ts';
import { listOwnComments, listPendingThreads } from '../../workflows/revise/threads.ts';
import { formatAcknowledgement, type GitHubEvent } from './event.ts';
import { hasFixproofMention } from './mention.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { formatProse } from '../../workflows/delivery/markdown.ts';

/** The ids of the mentions that have started a job. A job that fails is therefore not started again. */
const STARTED_PAYLOAD = { name: 'started', schema: z.array(z.string()) };

const numberedSchema = z.optional(z.object({ number: z.int(), pull_request: z.optional(z.unknown()) }));
const eventSchema = z.object({ issue: numberedSchema, pull_request: numberedSchema });

/** Returns the pull request that `event` concerns, none for an issue, or else every open one. */
async function listCandidates(host: CodeHost, event: GitHubEvent | undefined): Promise<number[]> {
  const { issue, pull_request: pull = issue } = eventSchema.safeParse(event?.payload).data ?? {};
  if (issue && !issue.pull_request) return [];
  return pull ? [pull.number] : (await host.listPullRequests()).map(({ number }) => number);
}

async function findMention(host: CodeHost, number: number) {
  const threads = await host.discussion.listThreads(number);
  const { name, schema } = STARTED_PAYLOAD;
  const startedIds = (await listOwnComments(host, threads)).flatMap(
    ({ body }) => readPayload(body, name, schema) ?? [],
  );
  const mentioning = threads.filter(({ comments }) => comments.some(({ body }) => hasFixproofMention(body)));
  if (!mentioning.length) return undefined;
  const mentions = (await listPendingThreads(host, threads, startedIds)).pendingThreads
    .flatMap(({ pending }) => pending)
    .filter(({ author, body }) => !author.endsWith('[bot]') && hasFixproofMention(body));
  const [first] = mentions;
  if (!first) return undefined;
  const payload = encodePayload(
    name,
    mentions.map(({ id }) => id),
  );
  const acknowledge = () => host.addComment(number, `${payload}\n${formatAcknowledgement(first.author, first.url)}`);
  /** A run that pauses or fails posts no reply, and cannot be resumed once the job has ended. */
  const reportStop = async (reason: string) => {
    const advice = `See the job’s log, or run \`fixproof revise ${number}\` on your machine.`;
    const text = `Fixproof stopped before it could reply: ${formatProse(await redactSecrets(reason))}\n\n${advice}`;
    await host.addComment(number, `${payload}\n${text}`);
  };
  return { subject: String(number), acknowledge, reportStop };
}

/** Returns a trigger for each pull request on which a user with write access has newly mentioned Fixproof. */
export async function findReviseTriggers(host: CodeHost, event: GitHubEvent | undefined) {
  const triggers = [];
  for (const number of await listCandidates(host, event)) triggers.push(await findMention(host, number));
  return triggers.filter((trigger) => trigger !== undefined);
}
