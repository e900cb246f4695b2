import assert from 'node:assert/strict';
import { Trees } from '../../../src/git/trees.ts';
import { createAnchor, findReaddedHunks, formatComment } from '../../../src/workflows/change/hunk-anchors.ts';
import { createRejections, restoreRejectedHunks } from '../../../src/workflows/change/rejections.ts';
import { createTempDirectory } from '../../support/environment.ts';
import { createRepository, runGit } from '../../support/repository.ts';

describe('hunk rejections', () => {
  const INSERTION = 'console.log("a debugging line");\n'.repeat(7);
  let trees, original, files, rejection, rejectedTree;
  const writeTree = (content) => trees.compose(trees.baseTree, [{ path: 'a.js', content: Buffer.from(content) }]);

  before(async () => {
    const root = createRepository({ 'a.js': 'a\nb\nc\nd\ne\n' });
    trees = await Trees.open(root, runGit(root, 'rev-parse', 'HEAD'), createTempDirectory());
    original = await writeTree(`a\n${INSERTION}b\nc\nD\ne\n`);
    files = await trees.listChanges(original);
    [rejection] = createRejections(original, files, [files[0].hunks[0].id]);
    rejectedTree = await trees.revertHunks(original, [files[0].hunks[0].id]);
  });

  it('sends a comment with the current line and the code of its hunk', async () => {
    const [first, second] = files[0].hunks.map((hunk) => ({
      path: 'a.js',
      line: 11,
      text: 'Why?',
      hunk: createAnchor(hunk),
    }));
    const remaining = await trees.listChanges(rejectedTree);
    assert.equal(formatComment(second, remaining), 'a.js:4: Why?\n> -d\n> +D');
    assert.match(formatComment(first, remaining), /^a\.js, on a hunk that was then rejected: Why\?\n> \+console/);
  });

  it('undoes a rejection and keeps later edits, unless they touch its lines', async () => {
    assert.equal(await restoreRejectedHunks(trees, rejectedTree, rejection), original);
    const restored = await restoreRejectedHunks(trees, await writeTree('a\nb\nc\nd\nE\n'), rejection);
    assert.equal(String(await trees.read(restored, 'a.js')), `a\n${INSERTION}b\nc\nd\nE\n`);
    await assert.rejects(
      restoreRejectedHunks(trees, await writeTree('a\nB\nc\nD\ne\n'), rejection),
      /cannot be undone/,
    );
  });

  it('undoes the rejection of a new file', async () => {
    const tree = await trees.compose(trees.baseTree, [{ path: 'new.js', content: Buffer.from('x\n') }]);
    const changes = await trees.listChanges(tree);
    const [fileRejection] = createRejections(tree, changes, [changes[0].hunks[0].id]);
    assert.equal(await restoreRejectedHunks(trees, trees.baseTree, fileRejection), tree);
  });

  it('finds a rejected hunk that is added again, also reindented or moved', async () => {
    const countReadded = async (tree) => findReaddedHunks(await trees.listChanges(tree), [rejection]).length;
    const moved = await writeTree(`a\nb\nc\nD\ne\n${INSERTION.replaceAll('console', '  console')}`);
    assert.deepEqual(
      [await countReadded(rejectedTree), await countReadded(original), await countReadded(moved)],
      [0, 1, 1],
    );
  });
});
