import fs from 'node:fs';
import path from 'node:path';
import { runGit, readGitRecords } from '../git/command.ts';
import type { FileChange } from '../git/diff/hunks.ts';
import type { Trees } from '../git/trees.ts';
import { NO_SIDE_EFFECTS_CONFIG } from '../git/remote/client.ts';

/** The environment in which git, run in the user's repository, reads and writes the run's object store. */
export const getObjectStoreEnvironment = (trees: Trees) => ({
  GIT_OBJECT_DIRECTORY: path.join(trees.gitDir, 'objects'),
});

const CONFIG_ARGS = [...NO_SIDE_EFFECTS_CONFIG, 'core.autocrlf=false', 'core.safecrlf=false'].flatMap((setting) => [
  '-c',
  setting,
]);

/** Reads the `filter`, `text` and `eol` attributes of `files` from the base commit. Staged attributes are ignored. */
async function readAttributes(trees: Trees, files: string[]): Promise<Map<string, Record<string, string>>> {
  const attributes = new Map<string, Record<string, string>>();
  await trees.rewrite(trees.baseTree, async (_, index) => {
    const args = [...CONFIG_ARGS, 'check-attr', '--cached', '-z', '--stdin', 'filter', 'text', 'eol'];
    const records = await readGitRecords(trees.root, args, {
      env: { GIT_INDEX_FILE: index },
      input: `${files.join('\0')}\0`,
    });
    for (let offset = 0; offset < records.length; offset += 3) {
      const [file = '', name = '', value = ''] = records.slice(offset, offset + 3);
      if (value !== 'unspecified') attributes.set(file, { ...attributes.get(file), [name]: value });
    }
  });
  return attributes;
}

/** Runs `filter` in the user's checkout, so that a staged file cannot replace its program. */
async function applyCleanFilter(trees: Trees, file: string, filter: string, input: Buffer): Promise<Buffer> {
  // The checkout may predate the base commit and lack the attribute.
  const fallback = path.join(trees.gitDir, 'info', 'filter');
  fs.writeFileSync(fallback, `* filter=${filter}\n`);
  const args = [
    ...CONFIG_ARGS,
    '-c',
    `core.attributesFile=${fallback}`,
    'hash-object',
    '-w',
    '--stdin',
    `--path=${file}`,
  ];
  return trees.runGit([
    'cat-file',
    'blob',
    await runGit(trees.root, args, { env: getObjectStoreEnvironment(trees), input }),
  ]);
}

/**
 * Converts `tree` to the form that is committed. A stage has plain content, but the attributes may require a clean
 * filter (Git LFS, encryption), or LF line endings in a new text file.
 */
export async function convertToStoredForm(trees: Trees, tree: string, changes: FileChange[]): Promise<string> {
  const entries = await trees.readEntries(tree);
  const files = changes.filter(({ path: file }) => entries.get(file)?.mode.startsWith('100'));
  if (!files.length) return tree;
  const attributes = await readAttributes(
    trees,
    files.map((change) => change.path),
  );
  const contents = await trees.readMany(tree, [...attributes.keys()]);
  const edits: { path: string; content: Buffer }[] = [];
  for (const { path: file, status, binary } of files) {
    const content = contents.get(file);
    const { filter, text, eol } = attributes.get(file) ?? {};
    if (!content) continue;
    if (filter && filter !== 'unset')
      edits.push({ path: file, content: await applyCleanFilter(trees, file, filter, content) });
    else if (status === 'added' && !binary && (text ?? eol ?? 'unset') !== 'unset' && content.includes('\r\n')) {
      edits.push({ path: file, content: Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1') });
    }
  }
  return trees.compose(tree, edits);
}
