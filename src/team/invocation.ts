import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Usage } from '../common/message.ts';
import type { ProcessResult } from '../common/process.ts';
import { redactSecrets } from '../common/secrets/redact.ts';
import { hashContent } from '../common/text/format.ts';
import type { EncodedImage } from '../common/ticket.ts';
import { removeRecursively } from '../common/files/remove.ts';
import type { Shell } from '../sandbox/shell.ts';
import type { MemberAdapter, AdapterOutput, ReportedUsage } from './adapters/adapter.ts';
import { getAdapter } from './adapters/registry.ts';
import { readJsonConfig } from './adapters/user-files.ts';
import type { MemberCallRecord } from './call-log.ts';
import type { Member } from './member.ts';
import { runMemberProgram } from './process/program.ts';

const MAX_ERROR_CHARS = 2000;

export interface MemberRequest {
  /** A peer resumes the session that has this name. */
  conversation: string;
  /** The caller's position in `conversation`. */
  position?: number;
  /** `lastPosition` is the `position` of the last request that the member answered in the resumed session. */
  buildPrompt(lastPosition: number | undefined): string;
  images?: EncodedImage[];
  writes: boolean;
  /** The cost limit of the call, for programs that accept one. */
  dollars?: number;
}

export interface MemberResponse extends MemberCallRecord {
  /** The answer or the error message, redacted. */
  text: string;
  usage: Usage;
}

interface PeerSession {
  session: string;
  spent: ReportedUsage;
  /** The `position` of the last request that the member answered. */
  heard?: number;
}

function buildPreamble(member: Member, writes: boolean, resumed: boolean): string {
  const role = `You are ${member.id}, a member of a team that works on this repository. ${member.description}`;
  const access = writes
    ? 'You work in a private copy. You may change its files, but do not commit.'
    : 'You work in a private copy. Only read: changes to its files are discarded.';
  const parts = resumed ? ['The files may have changed since your last turn.'] : [role, member.instructions?.trim()];
  return [...parts, access].filter(Boolean).join('\n');
}

/** A cost of 0 means that the program does not know the price. */
function computeCallUsage(
  { cumulative = [] }: MemberAdapter,
  spent: ReportedUsage = {},
  previous: ReportedUsage = {},
): Usage {
  const getAmount = (name: keyof ReportedUsage) =>
    Math.max(0, (Number(spent[name]) || 0) - (cumulative.includes(name) ? (previous[name] ?? 0) : 0));
  return {
    requests: 1,
    inputTokens: getAmount('inputTokens'),
    cacheWriteTokens: getAmount('cacheWriteTokens'),
    cacheReadTokens: getAmount('cacheReadTokens'),
    outputTokens: getAmount('outputTokens'),
    costUsd: getAmount('costUsd'),
    unpricedRequests: getAmount('costUsd') ? 0 : 1,
  };
}

async function describeFailure(
  member: Member,
  result: ProcessResult,
  output: AdapterOutput,
): Promise<string | undefined> {
  if (result.timedOut) return `${member.id} did not finish within ${member.timeoutSeconds} s.`;
  if (result.exitCode === 0 && !output.error && output.text?.trim()) return undefined;
  const errorOutput = output.error || result.stderr.toString().trim() || result.stdout.toString().trim();
  const cause = (await redactSecrets(stripVTControlCharacters(errorOutput))).slice(-MAX_ERROR_CHARS);
  const summary = result.exitCode === 0 && !output.error ? 'gave no answer' : `failed (exit code ${result.exitCode})`;
  return `${member.id} ${summary}${cause ? `: ${cause}` : '.'}`;
}

/** Sends one `request` to `member` on its stage. Its home directory and sessions last as long as that stage. */
export async function invokeMember(
  member: Member,
  { shell, sandboxed }: { shell: Shell; sandboxed: boolean },
  request: MemberRequest,
  signal: AbortSignal,
): Promise<MemberResponse> {
  const { writes, images = [] } = request;
  const adapter = getAdapter(member);
  const home = path.join(shell.stage.directory, `home-${hashContent(member.runner)}`);
  const sessionFile = path.join(
    shell.stage.directory,
    `conversation-${hashContent([member.runner, member.model, request.conversation])}`,
  );
  if (member.kind === 'specialist') await removeRecursively(home);
  fs.mkdirSync(home, { recursive: true, mode: 0o700 });
  const { session, spent: previous, heard: lastPosition } = readJsonConfig<PeerSession>(sessionFile);

  const result = await runMemberProgram({
    member,
    shell,
    home,
    sandboxed,
    writes,
    session,
    dollars: request.dollars && request.dollars + (previous?.costUsd ?? 0),
    prompt: await redactSecrets(`${buildPreamble(member, writes, !!session)}\n\n${request.buildPrompt(lastPosition)}`),
    images: session ? [] : images,
    signal,
  });
  const output = adapter.parseOutput(result.stdout.toString());
  const failure = await describeFailure(member, result, output);
  // A failed call in a resumed session still adds to the session's cumulative usage.
  const sessionId = failure ? (output.session === session ? session : undefined) : output.session;
  if (member.kind === 'peer' && sessionId && /^\w[\w.:-]*$/.test(sessionId)) {
    const peerSession: PeerSession = {
      session: sessionId,
      spent: output.spent ?? {},
      heard: failure ? lastPosition : request.position,
    };
    fs.writeFileSync(sessionFile, JSON.stringify(peerSession));
  }
  const hint = result.refusedHosts.length
    ? `\nThe gateway blocked ${result.refusedHosts.join(', ')}. If it needs them, add them to its "hosts" in the team file.`
    : '';
  return {
    outcome: result.timedOut ? 'timed-out' : failure ? 'failed' : 'answered',
    text: failure ? failure + hint : await redactSecrets(output.text?.trim() ?? ''),
    resumed: !!session,
    exitCode: result.exitCode,
    usage: computeCallUsage(adapter, output.spent, previous),
    refusedHosts: result.refusedHosts,
  };
}
