// What staging a large repository costs. Run: node bench/stage.ts [files]
import '../test/support/environment.ts';
import { chooseBase, openRepository } from '../src/git/repository.ts';
import { Stage } from '../src/stage/stage.ts';
import { openTrees } from '../test/stage/support.ts';
import { addRemote, commitFiles, runGit, createRepository, writeFiles } from '../test/support/repository.ts';
import { getMedian } from './measure.ts';

const count = Number(process.argv[2] ?? 20_000);
const ROUNDS = 5;

const generateSourceFile = (n) => [`src/${n >> 9}/${n >> 4}/${n}.js`, `export const value = ${n};\n`.repeat(200)];
const root = createRepository(Object.fromEntries(Array.from({ length: count }, (_, n) => generateSourceFile(n))));
runGit(root, 'repack', '-adq');
addRemote(root);

const times = new Map<string, number[]>();
async function recordDuration(name, work) {
  const start = performance.now();
  const result = await work();
  times.set(name, [...(times.get(name) ?? []), performance.now() - start]);
  return result;
}

for (let round = 0; round < ROUNDS; round++) {
  await recordDuration('choose the base', async () => chooseBase(await openRepository(root), { fetch: true }));
  const first = await recordDuration('first stage', async () => Stage.open(await openTrees(root), 'work'));
  await first.close();
  commitFiles(
    root,
    Object.fromEntries(Array.from({ length: 20 }, (_, n) => [generateSourceFile(n)[0], `// ${round}\n`])),
  );
  const stage = await recordDuration('later stage, 20 files on', async () => Stage.open(await openTrees(root), 'work'));
  writeFiles(stage.root, { [generateSourceFile(0)[0]]: 'edited\n', 'new.js': 'new\n' });
  const tree = await recordDuration('snapshot of two edits', () => stage.snapshot());
  await recordDuration('hunks', () => stage.trees.listChanges(tree));
  await recordDuration('restore', () => stage.restore(stage.trees.baseTree));
  await recordDuration('close', () => stage.close());
  // Empties the pool, so that the next round starts without a pooled stage.
  await Stage.open(await openTrees(root), 'work');
}

console.log(`${count} files; median milliseconds of ${ROUNDS} rounds`);
console.table(Object.fromEntries([...times].map(([name, all]) => [name, Math.round(getMedian(all))])));
