import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { mergeIntoWorkingTree } from '../../src/workflows/apply/merge-edits.ts';
import { createTempDirectory } from '../support/environment.ts';
import { writeFiles } from '../support/repository.ts';

const BASE = Array.from({ length: 60 }, (_, index) => `line ${index + 1}\n`).join('');
const replaceLine = (text, line, to) => text.replace(`line ${line}\n`, `${to}\n`);
const FIXED = replaceLine(BASE, 5, 'fixed');
const createEdit = (file, from, to, executable?) => ({
  path: file,
  from: from && Buffer.from(from),
  to: to && Buffer.from(to),
  executable,
});
const FIX = createEdit('a.txt', BASE, FIXED);

function createWorkingTree(files, unsaved = {}) {
  const root = createTempDirectory();
  writeFiles(root, files);
  const getUnsavedText = async (file) => {
    const name = path.relative(root, file);
    const replace = async (content) => void (unsaved[name] = content.toString());
    return name in unsaved ? { content: Buffer.from(unsaved[name]), replace } : undefined;
  };
  return {
    root,
    unsaved,
    merge: (edits) => mergeIntoWorkingTree(root, edits, getUnsavedText),
    read: (name) => (fs.existsSync(path.join(root, name)) ? fs.readFileSync(path.join(root, name), 'utf8') : undefined),
  };
}

describe('mergeIntoWorkingTree', () => {
  it('keeps a saved edit elsewhere in the file, and its line endings', async () => {
    const toCrlf = (text) => text.replaceAll('\n', '\r\n');
    const tree = createWorkingTree({ 'a.txt': toCrlf(replaceLine(BASE, 50, 'mine')) });
    await tree.merge([FIX]);
    assert.equal(tree.read('a.txt'), toCrlf(replaceLine(FIXED, 50, 'mine')));
  });

  it('merges into unsaved text without writing its file', async () => {
    const tree = createWorkingTree({ 'a.txt': BASE }, { 'a.txt': replaceLine(BASE, 50, 'mine') });
    await tree.merge([FIX]);
    assert.deepEqual([tree.read('a.txt'), tree.unsaved['a.txt']], [BASE, replaceLine(FIXED, 50, 'mine')]);
  });

  it('writes conflict markers for overlapping edits, and can undo them', async () => {
    const mine = replaceLine(BASE, 5, 'mine');
    const tree = createWorkingTree({ 'a.txt': mine });
    const { conflicted, undo } = await tree.merge([FIX]);
    assert.deepEqual(conflicted, ['a.txt']);
    assert.match(tree.read('a.txt'), /<<<<<<< Yours\nmine\n=======\nfixed\n>>>>>>> Fixproof/);
    await tree.merge(undo);
    assert.equal(tree.read('a.txt'), mine);
  });

  it('undoes without writing an old snapshot over later edits', async () => {
    const tree = createWorkingTree({ 'a.txt': BASE, 'old.sh': 'old\n' });
    fs.chmodSync(path.join(tree.root, 'old.sh'), 0o755);
    const added = ['new/kept.txt', 'new/plain.txt'].map((file) => createEdit(file, undefined, 'new\n'));
    const { undo } = await tree.merge([FIX, createEdit('old.sh', 'old\n', undefined), ...added]);
    assert.equal(tree.read('old.sh'), undefined);
    writeFiles(tree.root, { 'a.txt': replaceLine(FIXED, 50, 'later'), 'new/kept.txt': 'later\n' });
    const { skipped } = await tree.merge(undo);
    assert.deepEqual(skipped, ['new/kept.txt']);
    assert.deepEqual(['a.txt', 'old.sh', 'new/kept.txt', 'new/plain.txt'].map(tree.read), [
      replaceLine(BASE, 50, 'later'),
      'old\n',
      'later\n',
      undefined,
    ]);
    assert.ok(fs.statSync(path.join(tree.root, 'old.sh')).mode & 0o100);
  });

  it('skips files that the user changed, deleted or linked when no merge is possible', async () => {
    const outside = createTempDirectory();
    const tree = createWorkingTree({ edited: 'mine\n', typing: 'old\n', image: '\0mine' }, { typing: 'old\n' });
    fs.symlinkSync(outside, path.join(tree.root, 'link'));
    const { skipped, undo } = await tree.merge([
      createEdit('edited', 'old\n', undefined),
      createEdit('typing', 'old\n', undefined),
      createEdit('image', '\0old', '\0new'),
      FIX,
      createEdit('link/new.txt', undefined, 'new\n'),
    ]);
    assert.deepEqual(skipped, ['edited', 'typing', 'image', 'a.txt', 'link/new.txt']);
    assert.deepEqual([undo, fs.readdirSync(outside)], [[], []]);
    assert.deepEqual(['edited', 'image', 'a.txt'].map(tree.read), ['mine\n', '\0mine', undefined]);
  });

  it('rolls back the earlier files when a later one cannot be written', async () => {
    const locked = new Proxy({ 'b.txt': BASE }, { set: () => assert.fail('locked') });
    const tree = createWorkingTree({ 'a.txt': BASE }, locked);
    await assert.rejects(tree.merge([FIX, createEdit('b.txt', BASE, FIXED)]));
    assert.equal(tree.read('a.txt'), BASE);
  });
});
