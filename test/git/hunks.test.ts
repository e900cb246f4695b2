import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { FileDiff } from '../../src/git/diff/file-diff.ts';
import { mergeThreeWay } from '../../src/git/diff/merge.ts';
import { createTempDirectory } from '../support/environment.ts';
import { createRepository, writeFiles } from '../support/repository.ts';
import { openStage } from '../stage/support.ts';

const toBytes = (text) => Buffer.from(text, 'latin1');
const listHunkIds = (changes) => changes.flatMap(({ hunks }) => hunks.map(({ id }) => id));

/** Few distinct lines, so that diffs are ambiguous. */
const pieces = ['a\n', 'a\r\n', 'b\n', '\n', '\r', '\xa9\n', '\xef\xbb\xbf', 'caf\xc3\xa9\n', 'end'];
const file = fc
  .array(fc.constantFrom(...pieces), { maxLength: 30, size: 'max' })
  .map((parts) => toBytes(parts.join('')));

describe('FileDiff', () => {
  it('reverts exactly the rejected lines for any subset, and the other hunks keep their ids', async () => {
    const check = fc.property(file, file, fc.iterator(fc.boolean(), { minLength: Infinity }), (old, now, coin) => {
      const cacheDirectory = createTempDirectory('hunks');
      const createVersion = (content) => ({ mode: '100644', id: content.toString('hex'), content });
      const createDiff = (content) => new FileDiff('f', createVersion(old), createVersion(content), cacheDirectory);
      const diff = createDiff(now);
      const rejected = diff.change.hunks.filter(() => coin.next().value);
      fc.pre(rejected.length > 0);
      const result = (diff.revertHunks(new Set(rejected.map(({ id }) => id))) as any).content;

      const [oldLines, expected] = [old, now].map((content) => content.toString('latin1').split(/(?<=\n)/));
      for (const hunk of rejected.toReversed()) {
        const undone = oldLines.slice(hunk.oldStart - 1, hunk.oldStart - 1 + hunk.oldLines);
        expected.splice(hunk.newStart - 1, hunk.newLines, ...undone);
      }
      assert.deepEqual(result, toBytes(expected.join('')));
      const kept = diff.change.hunks.filter((hunk) => !rejected.includes(hunk));
      assert.deepEqual(listHunkIds([createDiff(result).change]), listHunkIds([{ hunks: kept }]));
    });
    await fc.assert(check, { seed: 1, numRuns: 400 });
  });

  it('treats added, deleted, binary, symlinked and executable files as individually revertible hunks', async () => {
    const root = createRepository({
      text: toBytes('1\r\n2\r\n\xe9\r\n'),
      gone: 'x\n',
      image: '\0a',
      tool: 'run\n',
      link: 'y',
    });
    const stage = await openStage(root);
    const { trees } = stage;
    writeFiles(stage.root, {
      text: toBytes('0\r\n2\r\n\xe8'),
      gone: null,
      image: '\0b',
      empty: '',
      link: null,
      tool: 'go\n',
    });
    fs.chmodSync(path.join(stage.root, 'tool'), 0o755);
    fs.symlinkSync('text', path.join(stage.root, 'link'));
    let tree = await stage.snapshot();
    const changes = await trees.listChanges(tree);
    assert.deepEqual(
      changes.map((c) => [c.path, c.status, c.binary, c.additions, c.deletions, c.hunks.length].join()),
      [
        'empty,added,false,0,0,1',
        'gone,deleted,false,0,1,1',
        'image,modified,true,0,0,1',
        'link,modified,false,1,1,1',
        'text,modified,false,2,2,2',
        'tool,modified,false,1,1,2',
      ],
    );
    assert.deepEqual([changes[4].hunks[1].removed, changes[4].hunks[1].added], [['é'], ['è']]);
    assert.equal(await trees.revertHunks(tree, ['unknown']), tree);
    assert.equal(await trees.applyPatch(await trees.createPatch(tree)), tree);
    for (const left = listHunkIds(changes); left.length;) {
      tree = await trees.revertHunks(tree, [left.shift()]);
      assert.deepEqual(listHunkIds(await trees.listChanges(tree)), left);
    }
    assert.equal(tree, trees.baseTree);
  });

  it('returns a single hunk for a file that exceeds the edit limit', () => {
    const lines = (word) =>
      toBytes(`head\n${Array.from({ length: 20_000 }, (_, n) => `${word}${n}\n`).join('')}tail\n`);
    const [before, after] = ['a', 'b'].map((id) => ({ mode: '100644', id, content: lines(id) }));
    const { hunks } = new FileDiff('f', before, after, createTempDirectory()).change;
    assert.deepEqual(
      hunks.map((hunk) => [hunk.oldStart, hunk.oldLines, hunk.newLines]),
      [[2, 20_000, 20_000]],
    );
  });
});

describe('mergeThreeWay', () => {
  async function mergeText(base, ours, theirs) {
    const { content, conflicts } = await mergeThreeWay({
      base: toBytes(base),
      ours: toBytes(ours),
      theirs: toBytes(theirs),
    });
    return [content.toString('latin1'), conflicts];
  }

  it('keeps both of two separate changes, byte for byte', async () => {
    assert.deepEqual(await mergeText('1\n\xa9\n3', 'mine\n\xa9\n3', '1\n\xa9\nfix'), ['mine\n\xa9\nfix', 0]);
  });

  it('keeps the line endings of a checkout that git converted', async () => {
    assert.deepEqual(await mergeText('1\n2\n3\n', 'mine\r\n2\r\n3\r\n', '1\n2\nfix\n'), ['mine\r\n2\r\nfix\r\n', 0]);
  });

  it('marks conflicts, and keeps the user’s binary file', async () => {
    assert.deepEqual(await mergeText('1\n', 'mine\n', 'fix\n'), [
      '<<<<<<< Yours\nmine\n=======\nfix\n>>>>>>> Fixproof\n',
      1,
    ]);
    assert.deepEqual(await mergeText('\0a', '\0b', '\0c'), ['\0b', 1]);
  });
});
