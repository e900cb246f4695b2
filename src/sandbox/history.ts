import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { deflateSync } from 'node:zlib';
import { withLock } from '../common/files/lock.ts';
import { readGitBytes, readGitRecords, runGit } from '../git/command.ts';
import { parseTreeEntries, SUBMODULE_MODE } from '../git/objects.ts';
import type { Policy } from '../guard/patterns.ts';
import type { Stage } from '../stage/stage.ts';
import {
  isWithheld,
  joinLines,
  listAncestry,
  packObjects,
  prepareSanitizedRepository,
} from './sanitized-repository.ts';

const PLACEHOLDER = '[Fixproof withholds this secret file.]\n';
/** These forms need only the base commit's files. */
const PRESENT_ONLY_PATTERN = /^(?:(?:status|grep|ls-files|add|stash)\b|diff(?:\s+(?:-[\w-]+|HEAD))*\s*(?:-- |$))/;

/** Whether the shell `command` may read the file versions of earlier commits. */
export const needsHistory = (command: string): boolean =>
  [...command.matchAll(/\bgit\s+([^|;&\n]*)/g)].some(([, args = '']) => !PRESENT_ONLY_PATTERN.test(args));

/**
 * Returns every blob that one of `commits` has at a secret path. A blob enters a path either in a commit's diff from
 * its first parent, or before the oldest commits, whose trees are read whole.
 */
async function findSecretBlobs(
  root: string,
  commits: Map<string, string[]>,
  policy: Policy,
  signal?: AbortSignal,
): Promise<Set<string>> {
  const blobs = new Set<string>();
  const isWithheldByPath = new Map<string, boolean>();
  function addIfSecret(file: string, mode: string, id: string): void {
    if (!isWithheldByPath.has(file)) isWithheldByPath.set(file, isWithheld(file, policy));
    if (isWithheldByPath.get(file) && mode !== SUBMODULE_MODE && /[^0]/.test(id)) blobs.add(id);
  }

  const pairs: string[] = [];
  for (const [commit, [parent = '']] of commits) {
    if (commits.has(parent)) pairs.push(`${commit} ${parent}`);
    else {
      const listing = await readGitBytes(root, ['--no-replace-objects', 'ls-tree', '-r', '-z', '--full-tree', commit], {
        signal,
      });
      for (const [file, { mode, id }] of parseTreeEntries(listing)) addIfSecret(file, mode, id);
    }
  }
  const args = [
    '--no-replace-objects',
    'diff-tree',
    '--stdin',
    '-r',
    '-z',
    '--no-renames',
    '--no-commit-id',
    '--no-abbrev',
  ];
  const records = await readGitRecords(root, args, { input: joinLines(pairs), signal });
  for (let index = 0; index < records.length; index += 2) {
    const [, mode = '', , id = ''] = (records[index] as string).split(' ');
    addIfSecret(records[index + 1] as string, mode, id);
  }
  return blobs;
}

/** Git does not verify the id of a blob that it reads, so `git log -p` shows the placeholder instead of aborting. */
async function writePlaceholder(objectDirectory: string, id: string): Promise<void> {
  const file = path.join(objectDirectory, id.slice(0, 2), id.slice(2));
  const temporaryFile = `${file}-${randomUUID()}`;
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(temporaryFile, deflateSync(`blob ${PLACEHOLDER.length}\0${PLACEHOLDER}`));
  await rename(temporaryFile, file);
}

/**
 * Adds the file versions of earlier commits to the repository that commands see, with a placeholder for each version
 * of a secret file. This copies most of the repository's objects, so it is done on demand, once for a base commit.
 */
export async function addHistory(stage: Stage, policy: Policy, signal?: AbortSignal): Promise<void> {
  const { root, baseCommit } = stage.trees;
  const { objects: objectDirectory } = await prepareSanitizedRepository(stage, policy);
  const completionFile = path.join(objectDirectory, 'history-complete');
  async function copyHistory(): Promise<void> {
    if (existsSync(completionFile)) return;
    const commits = await listAncestry(root, baseCommit);
    // With `--missing`, a partial clone does not download the objects that it lacks.
    const listArgs = [
      '--no-replace-objects',
      'rev-list',
      '--objects',
      '--no-object-names',
      '--no-walk',
      '--missing=allow-any',
      '--stdin',
    ];
    const [listing, secretBlobs] = await Promise.all([
      runGit(root, listArgs, { input: joinLines([...commits.keys()]), signal }),
      findSecretBlobs(root, commits, policy, signal),
    ]);
    await packObjects(
      root,
      objectDirectory,
      listing.split('\n').filter((id) => !secretBlobs.has(id)),
      signal,
    );
    for (const id of secretBlobs) await writePlaceholder(objectDirectory, id);
    await writeFile(completionFile, '');
  }
  if (!existsSync(completionFile)) await withLock(`history ${objectDirectory}`, copyHistory, signal);
}
