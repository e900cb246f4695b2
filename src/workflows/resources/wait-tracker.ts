import type { Journal } from '../../journal/journal.ts';
import { isWorking } from '../../journal/state.ts';

/** A shorter wait is not worth a journal event. */
const MIN_RECORDED_MS = 1000;

/** Records the time that a run waits for installs and proofs, which does not count against its time limits. */
export class WaitTracker {
  private readonly journal: Journal;

  /** Concurrent waits overlap, so only the time during which there is at least one counts. */
  private waitCount = 0;
  private startMs = 0;

  constructor(journal: Journal) {
    this.journal = journal;
  }

  readonly trackWait = async <T>(task: () => Promise<T>): Promise<T> => {
    if (this.waitCount++ === 0) this.startMs = this.getActiveMs();
    try {
      return await task();
    } finally {
      if (--this.waitCount === 0) this.recordWait(this.getActiveMs() - this.startMs);
    }
  };

  private getActiveMs(): number {
    const { state } = this.journal;
    return state.ms + (isWorking(state) ? Date.now() - state.updatedAt : 0);
  }

  private recordWait(ms: number): void {
    const { visit, proverWaitMs = {} } = this.journal.state;
    if (!visit || ms < MIN_RECORDED_MS) return;
    this.journal.record({ proverWaitMs: { ...proverWaitMs, [visit.step]: (proverWaitMs[visit.step] ?? 0) + ms } });
  }
}
