import { createInterface } from 'node:readline/promises';
import { interruptSignal } from '../interrupt.ts';
import { isAttended, stripControlCharacters } from '../output.ts';

export type AskQuestion = (question: string) => Promise<string>;

/** Runs `interact` at the terminal. Returns undefined if `signal`, Ctrl-C or Ctrl-D ends it first. */
export async function runDialogue<T>(
  interact: (ask: AskQuestion) => Promise<T>,
  signal = interruptSignal,
): Promise<T | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D both close the line reader.
  const interrupt = () => interruptSignal.aborted || process.emit('SIGINT');
  terminal.on('close', interrupt);
  const combinedSignal = AbortSignal.any([signal, interruptSignal]);
  try {
    return await interact(async (question) => (await terminal.question(question, { signal: combinedSignal })).trim());
  } catch (error) {
    if ((error as Error).name !== 'AbortError') throw error;
    return undefined;
  } finally {
    terminal.off('close', interrupt).close();
  }
}

/** Asks a yes/no question. Returns false if no terminal is attached. */
export async function askConfirmation(explanation: string, question: string): Promise<boolean> {
  if (!isAttended()) return false;
  process.stderr.write(`${stripControlCharacters(explanation)}\n`);
  const answer = await runDialogue((ask) => ask(`${question} [y/N] `));
  interruptSignal.throwIfAborted();
  return /^y(es)?$/i.test(answer ?? '');
}
