import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { FixproofError } from '../../common/errors.ts';
import { tryGit } from '../command.ts';
import { isBinary } from './hunks.ts';

interface MergeInputs {
  base: Buffer;
  ours: Buffer;
  theirs: Buffer;
}

const replaceLineEndings = (content: Buffer, pattern: RegExp, lineEnding: string) =>
  Buffer.from(content.toString('latin1').replace(pattern, lineEnding), 'latin1');

/** Returns undefined if `content` has mixed line endings or none. */
function detectLineEnding(content: Buffer): string | undefined {
  const lineEndings = new Set(content.toString('latin1').match(/\r?\n/g));
  return lineEndings.size === 1 ? [...lineEndings][0] : undefined;
}

/** Converts `base` and `theirs` to the line endings of `ours`. A conversion by git on checkout is not a user edit. */
function normalizeLineEndings({ base, ours, theirs }: MergeInputs): MergeInputs {
  const lineEnding = detectLineEnding(ours);
  if (!lineEnding || lineEnding === detectLineEnding(base)) return { base, ours, theirs };
  return {
    base: replaceLineEndings(base, /\r?\n/g, lineEnding),
    ours,
    theirs: replaceLineEndings(theirs, /\r?\n/g, lineEnding),
  };
}

/**
 * Merges the proposed file (`theirs`) into the user's (`ours`), with conflict markers where changes overlap. If both
 * changed a binary file, returns `ours` with one conflict.
 */
export async function mergeThreeWay(inputs: MergeInputs): Promise<{ content: Buffer; conflicts: number }> {
  const { base, ours, theirs } = inputs;
  if (ours.equals(base)) return { content: theirs, conflicts: 0 };
  if (theirs.equals(base) || theirs.equals(ours)) return { content: ours, conflicts: 0 };
  if ([base, ours, theirs].some(isBinary)) return { content: ours, conflicts: 1 };
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'fixproof-merge-'));
  try {
    for (const [name, content] of Object.entries(normalizeLineEndings(inputs)))
      fs.writeFileSync(path.join(directory, name), content as Buffer);
    const labels = ['Yours', 'Base', 'Fixproof'].flatMap((label) => ['-L', label]);
    const { exitCode, stdout, stderr } = await tryGit(directory, [
      'merge-file',
      '-p',
      ...labels,
      'ours',
      'base',
      'theirs',
    ]);
    // The exit code is the number of conflicts, up to 127.
    if (exitCode === null || exitCode > 127)
      throw new FixproofError('git', `Could not merge: ${stderr.toString().trim()}`);
    return { content: stdout, conflicts: exitCode };
  } finally {
    fs.rmSync(directory, { recursive: true });
  }
}
