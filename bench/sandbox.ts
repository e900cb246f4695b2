// What the sandbox and the copy of dependencies cost. Run: node bench/sandbox.ts [tracked files] [dependency files]
import '../test/support/environment.ts';
import { execFileSync } from 'node:child_process';
import { copyDependencies } from '../src/environment/dependencies/copy.ts';
import { openShell } from '../test/sandbox/shell-fixture.ts';
import { createRepository, writeFiles } from '../test/support/repository.ts';
import { getMedian, measureMilliseconds } from './measure.ts';

const [tracked = 1000, installed = 20_000] = process.argv.slice(2).map(Number);
const COMMANDS = 21;

const generateFiles = (directory, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${directory}/${n >> 4}/${n}.js`, `// ${n}\n`]));

const root = createRepository({ 'package.json': '{}', '.env': 'A=1' });
const entries = Object.entries(generateFiles('src', tracked)).map(
  ([file, text]) => `M 644 inline ${file}\ndata ${text.length}\n${text}\n`,
);
const input = `commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n${entries.join('')}`;
execFileSync('git', ['fast-import', '--quiet'], { cwd: root, input });
writeFiles(root, generateFiles('node_modules', installed));

const results = {};
for (const [name, sandboxed] of [
  ['first stage', true],
  ['later stage', true],
  ['later, unsandboxed', false],
] as const) {
  const { stage, ok } = await openShell(root, { sandboxed, withDependencies: false });
  const copyMs = await measureMilliseconds(() => copyDependencies(stage));
  const first = await measureMilliseconds(() => ok('true'));
  const times = [];
  while (times.length < COMMANDS) times.push(await measureMilliseconds(() => ok('true')));
  results[name] = { 'copy dependencies': copyMs, 'first command': first, 'median command': getMedian(times) };
  await stage.close();
}
console.log(`${tracked} tracked files, ${installed} in node_modules; milliseconds`);
console.table(results);
