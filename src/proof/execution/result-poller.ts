import { tryOrUndefined } from '../../common/files/paths.ts';
import type { TestResult } from '../../languages/runner.ts';

const MIN_INTERVAL_MS = 2000;
/** Reading large reports may take at most one part in this many of the time. */
const MAX_READ_RATIO = 20;
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;

/** Reads the results of a test command at intervals while it runs. */
export class ResultPoller {
  private readonly chunks: Buffer[] = [];
  private byteCount = 0;
  private timer: NodeJS.Timeout;

  constructor(readResults: (output: string) => TestResult[] | undefined, onResults: (results: TestResult[]) => void) {
    const poll = () => {
      const startTime = performance.now();
      // A report may be incomplete while the runner writes it.
      onResults(tryOrUndefined(() => readResults(Buffer.concat(this.chunks).toString())) ?? []);
      this.timer = setTimeout(poll, Math.max(MIN_INTERVAL_MS, MAX_READ_RATIO * (performance.now() - startTime)));
    };
    this.timer = setTimeout(poll, MIN_INTERVAL_MS);
  }

  readonly addOutput = (chunk: Buffer): void => {
    this.byteCount += chunk.length;
    if (this.byteCount <= MAX_OUTPUT_BYTES) this.chunks.push(chunk);
  };

  stop(): void {
    clearTimeout(this.timer);
  }
}
