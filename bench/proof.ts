// What a verdict costs beside one plain run of the suite. Run: node bench/proof.ts [seconds per file] [rounds]
import '../test/support/environment.ts';
import {
  ADDS_TEST,
  DOUBLES_TEST,
  FIXED_SOURCE,
  TEST_HEADER,
  createManifest,
  openProver,
  createRepositoryWithPackages,
  runProgram,
  SAMPLE_FILES,
} from '../test/proof/support.ts';
import { createRepository } from '../test/support/repository.ts';
import { getMedian, measureMilliseconds } from './measure.ts';

const FILES = 10;
const ROUNDS = Number(process.argv[3] ?? 3);
const WAIT_MS = Number(process.argv[2] ?? 1) * 1000;

const measureSeconds = async (work) => (await measureMilliseconds(work)) / 1000;

function createSuite(script, head) {
  const slow = `${head}test('waits', () => new Promise((done) => setTimeout(done, ${WAIT_MS})));\n`;
  const files = Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`test/${n}.test.js`, slow]));
  return { ...SAMPLE_FILES, ...files, 'package.json': createManifest(script), 'test/lib.test.js': head + DOUBLES_TEST };
}

const MOCHA_HEAD = TEST_HEADER.replace("{ test } = require('node:test')", 'test = it');
const SUITES = [
  { runner: 'node:test', head: TEST_HEADER, root: createRepository(createSuite('node --test', TEST_HEADER)) },
  {
    runner: 'mocha',
    head: MOCHA_HEAD,
    root: createRepositoryWithPackages(['mocha@10'], createSuite('mocha --timeout 0', MOCHA_HEAD)),
  },
];

const rows = [];
for (const { runner, head, root } of SUITES) {
  const { prover, expectVerdict } = await openProver(root);
  await prover.runBaseline();
  const [plains, proofs] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const change = { 'lib.js': `${FIXED_SOURCE}// ${round}\n`, 'test/lib.test.js': head + DOUBLES_TEST + ADDS_TEST };
    plains.push(await measureSeconds(() => runProgram(root, 'npm', 'test')));
    proofs.push(await measureSeconds(() => expectVerdict(change, 'proven')));
  }
  const [plain, verdict] = [getMedian(plains), getMedian(proofs)];
  rows.push({
    runner,
    'npm test (s)': plain.toFixed(1),
    'verdict (s)': verdict.toFixed(1),
    'goal (s)': (1.3 * plain + 1).toFixed(1),
  });
}
console.table(rows);
