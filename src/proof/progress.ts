import type { ProofProgress } from '../journal/schema/proof.ts';
import type { TestResult } from '../languages/runner.ts';
import { isFinished } from './execution/results.ts';
import type { TestFinding } from './verdict/roles.ts';
import { describeEvidence } from './verdict/verdict.ts';

export interface ProgressListeners {
  onProgress: (text: string) => void;
  /** Receives the live state of a proof, every few seconds. */
  onStatus?: (progress: ProofProgress) => void;
}

/** Reports the evidence of one proof, and how many tests have run with the change. */
export class ProgressReporter {
  private readonly listeners: ProgressListeners;
  private readonly getRemainingSeconds: () => number;

  private readonly finishedTests = new Set<string>();
  private evidence?: string;

  constructor(listeners: ProgressListeners, getRemainingSeconds: () => number) {
    this.listeners = listeners;
    this.getRemainingSeconds = getRemainingSeconds;
  }

  reportEvidence(findings: TestFinding[], { bug }: { bug: boolean }): void {
    const description = describeEvidence(findings, bug);
    if (!description) return;
    this.evidence = `${description}.`;
    this.listeners.onProgress(`Reproduced: ${this.evidence}`);
    this.reportStatus();
  }

  /** Stops repeating the evidence, which the proof that has been returned states. */
  clearEvidence(): void {
    this.evidence = undefined;
  }

  countTests(results: TestResult[]): void {
    for (const { file, name } of results.filter(isFinished)) this.finishedTests.add(`${file}\0${name}`);
  }

  reportStatus(): void {
    const remainingSeconds = this.getRemainingSeconds();
    this.listeners.onStatus?.({
      evidence: this.evidence,
      testsDone: this.finishedTests.size,
      secondsLeft: remainingSeconds < Infinity ? Math.round(remainingSeconds) : undefined,
    });
  }
}
