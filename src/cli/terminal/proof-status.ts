import { toSingleLine } from '../../common/text/format.ts';
import type { ProofProgress } from '../../journal/schema/proof.ts';
import { formatProofProgress } from '../../journal/selectors/proof-scope.ts';
import { stripControlCharacters } from '../output.ts';
import { CLEAR_LINE, colorize } from './style.ts';

/** Where the status line cannot be redrawn, it is printed at this interval. */
const LOG_INTERVAL_MS = 15_000;
const MAX_LINE_LENGTH = 240;

/** Writes the progress of `prove` to stderr, with a live status line on a terminal. */
export class ProofStatusDisplay {
  private status = '';
  private lastLogTime = Date.now();
  private lastLine = '';

  readonly showLine = (text: string): void => {
    if (text === this.lastLine) return;
    this.lastLine = text;
    const { status } = this;
    this.clear();
    process.stderr.write(`${stripControlCharacters(toSingleLine(text, MAX_LINE_LENGTH))}\n`);
    this.drawStatus(status);
  };

  readonly showStatus = (progress: ProofProgress): void => {
    if (process.stderr.isTTY) return this.drawStatus(formatProofProgress(progress));
    if (Date.now() - this.lastLogTime < LOG_INTERVAL_MS) return;
    this.lastLogTime = Date.now();
    this.showLine(formatProofProgress(progress));
  };

  clear(): void {
    if (this.status) process.stderr.write(CLEAR_LINE);
    this.status = '';
  }

  private drawStatus(status: string): void {
    this.status = status;
    if (status) process.stderr.write(CLEAR_LINE + colorize('cyan', status.slice(0, process.stderr.columns - 1)));
  }
}
