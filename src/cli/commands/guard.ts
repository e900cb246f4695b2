import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { FixproofError } from '../../common/errors.ts';
import { evaluateActionLine } from '../../guard/action-line.ts';
import type { PolicyDecision } from '../../guard/policy.ts';
import { loadGuardContext } from '../../operations/guard-context.ts';
import { EXIT } from '../exit-codes.ts';
import { type CommonOptions, outputClosedSignal, printOutput } from '../output.ts';

const MAX_LINE_LENGTH = 16 * 2 ** 20;

/** Yields each line of stdin as soon as it is complete, so that a caller can wait for each decision. */
async function* readInputLines(): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let unfinished = '';
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
    const lines = decoder.decode(chunk, { stream: true }).split(/\r?\n|\r(?!$)/);
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield* lines;
    if (unfinished.length > MAX_LINE_LENGTH) throw new FixproofError('too-large', 'A line is longer than 16 MB.');
  }
  yield unfinished;
}

export async function run(_args: string[], options: CommonOptions): Promise<number> {
  const guardContext = await loadGuardContext(options.repoPath);
  let [lineNumber, exitCode] = [0, 0];
  for await (const line of readInputLines()) {
    if (outputClosedSignal.aborted) break;
    lineNumber++;
    if (!line.trim()) continue;
    const decision = await evaluateActionLine(line.trim(), `Line ${lineNumber}`, guardContext).catch(
      (error: unknown): PolicyDecision => {
        if (!(error instanceof FixproofError)) throw error;
        exitCode = EXIT.badInput;
        return { verdict: 'deny', rule: null, reason: error.message };
      },
    );
    printOutput(options, decision, JSON.stringify);
  }
  return exitCode;
}
