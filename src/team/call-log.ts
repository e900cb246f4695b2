import fs from 'node:fs';
import { getHomePath } from '../common/files/home.ts';
import type { Usage } from '../common/message.ts';
import type { Member, Team } from './member.ts';

export interface MemberCallRecord {
  outcome: 'answered' | 'failed' | 'timed-out' | 'cancelled';
  resumed?: boolean;
  exitCode?: number | null;
  usage?: Usage;
  refusedHosts?: string[];
}

/** Appends one line per call to `team/calls.jsonl`, for any outcome. Prompts and answers are not logged. */
export function logMemberCall(
  team: Team,
  { id, runner, model, effort }: Member,
  startedAt: number,
  record: MemberCallRecord,
): void {
  const seconds = Math.round((Date.now() - startedAt) / 100) / 10;
  const time = new Date(startedAt).toISOString();
  const line = { time, pid: process.pid, team: team.name, member: id, runner, model, effort, seconds, ...record };
  fs.mkdirSync(getHomePath('team'), { recursive: true, mode: 0o700 });
  fs.appendFileSync(getHomePath('team', 'calls.jsonl'), `${JSON.stringify(line)}\n`);
}
