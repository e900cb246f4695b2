import { getSystemErrorCode, normalizeError } from '../common/errors.ts';
import { EXIT } from './exit-codes.ts';

/** The options that every command takes. */
export interface CommonOptions {
  /** An absolute path. */
  repoPath: string;
  output: 'human' | 'json';
}

/** Prevents untrusted `text` from moving the cursor, setting the window title or hiding itself. */
export const stripControlCharacters = (text: string): string =>
  text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, '');

export const isAttended = (): boolean => !!process.stdin.isTTY && !!process.stderr.isTTY;

export const printWarning = (text: string): void =>
  void process.stderr.write(`fixproof: ${stripControlCharacters(text)}\n`);

const outputController = new AbortController();

/** Aborted when stdout or stderr is closed, as after `| head`. */
export const outputClosedSignal = outputController.signal;

/** A run continues if its output is closed. Any other write error, such as a full disk, sets the exit code to 1. */
export function listenForLostOutput(): void {
  process.stderr.on('error', () => outputController.abort());
  process.stdout.on('error', (error) => {
    if (!outputClosedSignal.aborted && getSystemErrorCode(error) !== 'EPIPE' && getSystemErrorCode(error) !== 'EIO') {
      printWarning(`The output could not be written. ${normalizeError(error).message}`);
      process.once('exit', () => (process.exitCode = EXIT.error));
    }
    outputController.abort();
  });
}

/** Prints `result` to stdout, as one line of JSON or as the text that `format` returns. */
export function printOutput<T>({ output }: CommonOptions, result: T, format: (result: T) => string): void {
  process.stdout.write(`${output === 'json' ? JSON.stringify(result) : stripControlCharacters(format(result))}\n`);
}
