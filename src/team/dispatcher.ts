import pLimit, { type LimitFunction } from 'p-limit';
import type { Settings } from '../config/schema.ts';
import type { Policy } from '../guard/policy.ts';
import { ZERO_USAGE } from '../journal/state.ts';
import { GuardedFiles, type GuardedFilesOptions } from '../stage/files/guarded-files.ts';
import { createShell } from '../environment/shell.ts';
import type { Shell } from '../sandbox/shell.ts';
import type { Stage } from '../stage/stage.ts';
import { logMemberCall } from './call-log.ts';
import { invokeMember, type MemberRequest, type MemberResponse } from './invocation.ts';
import type { Member, Team } from './member.ts';
import { runInQueueSlot } from './queue.ts';

export interface MemberJob extends MemberRequest {
  /** Opens the stage called `name`. */
  openStage(name: string): Promise<Stage>;
  /** Writes the member's input files to the stage, and resolves to their tree id. */
  prepareStage(shell: Shell): Promise<string>;
  sandboxed: boolean;
  policy: Policy;
  sandbox: Settings['sandbox'];
  /** If set, the guard checks the member's changes during the call. Otherwise the caller must, when it applies them. */
  onDecision?: GuardedFilesOptions['onDecision'];
  signal: AbortSignal;
  /** Aborts at the run's limit. Unlike `signal`, it keeps the changes made so far. */
  limitSignal?: AbortSignal;
  onProgress(text: string): void;
}

export interface MemberResult extends MemberResponse {
  before: string;
  after: string;
  /** The guard's report on the changes. */
  note: string;
}

/** Runs member calls. Each call has its own stage, so no member sees another's incomplete changes. */
export class MemberDispatcher {
  private readonly busyStageNames = new Set<string>();
  private readonly peerQueues = new Map<string, LimitFunction>();

  async call(team: Team, member: Member, job: MemberJob): Promise<MemberResult> {
    const startedAt = Date.now();
    const start = () => runInQueueSlot(team, job, () => this.runOnFreeStage(member, job));
    try {
      const result = await (member.kind === 'peer' ? this.getPeerQueue(member)(start) : start());
      const { outcome, resumed, exitCode, usage, refusedHosts } = result;
      logMemberCall(team, member, startedAt, { outcome, resumed, exitCode, usage, refusedHosts });
      return result;
    } catch (error) {
      logMemberCall(team, member, startedAt, { outcome: job.signal.aborted ? 'cancelled' : 'failed' });
      throw error;
    }
  }

  private getPeerQueue({ id }: Member): LimitFunction {
    const queue = this.peerQueues.get(id) ?? pLimit(1);
    this.peerQueues.set(id, queue);
    return queue;
  }

  /**
   * A peer's calls are serialized, so it always gets the same stage. Its program stores sessions by working directory.
   */
  private async runOnFreeStage(member: Member, job: MemberJob): Promise<MemberResult> {
    let name = `member-${member.id}`;
    for (let number = 2; this.busyStageNames.has(name); number++) name = `member-${member.id}.${number}`;
    this.busyStageNames.add(name);
    try {
      return await runJob(member, job, await job.openStage(name));
    } finally {
      this.busyStageNames.delete(name);
    }
  }
}

async function runJob(member: Member, job: MemberJob, stage: Stage): Promise<MemberResult> {
  const { sandboxed, policy, signal, limitSignal, onDecision } = job;
  // Network access and variables that the user grants to the project's tests do not apply to members.
  const settings = { ...job.sandbox, allowNetwork: false, passEnvironment: [] };
  const shell = createShell(stage, { sandboxed, policy, settings });
  await shell.resetGit();
  const before = await job.prepareStage(shell);
  const writes = job.writes && !member.readOnly;
  job.onProgress(`${member.id} is working (${member.runner} ${member.model})`);
  const stopSignal = AbortSignal.any(limitSignal ? [signal, limitSignal] : [signal]);
  const response = await invokeMember(member, { shell, sandboxed }, { ...job, writes }, stopSignal).catch(
    (error): MemberResponse => {
      if (signal.aborted || !limitSignal?.aborted) throw error;
      const usage = { ...ZERO_USAGE, requests: 1, unpricedRequests: 1 };
      return { outcome: 'cancelled', text: `${member.id} was stopped at the run’s limit.`, usage };
    },
  );
  const files = new GuardedFiles(stage, { policy, readOnly: !writes, onDecision: onDecision ?? (async () => false) });
  const note = !writes || onDecision ? await files.checkCommandChanges(before) : '';
  return { ...response, before, after: writes ? await stage.snapshot() : before, note };
}
