// The extension's start in a real workbench. Run: node bench/activation.ts
import { startGitHub } from '../test/support/fakes/github.ts';
import { createRepository } from '../test/support/repository.ts';
import { PROJECT } from '../test/support/models/scripts.ts';
import { startWorkbench, waitUntil } from '../test/support/workbench.ts';
import { getMedian, measureMilliseconds } from './measure.ts';

const ISSUES = 1000;
const ROUNDS = 9;

const workbench = await startWorkbench();
const [activations, trees] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  const root = createRepository(PROJECT);
  const github = await startGitHub({ repository: root, isPrivate: false });
  for (let number = 1; number <= ISSUES; number++) github.addIssue({ number, title: `Issue ${number}` });
  const window = await workbench.open(root, { 'fixproof.services.sites': [{ service: 'github', url: github.url }] });
  await window.runCommand('Developer: Show Running Extensions');
  const entry = window.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Fixproof' });
  // The editor's own figure: loading the code and calling `activate`.
  activations.push(Number((await waitUntil(async () => /(\d+)\s*ms/.exec(await entry.innerText())))[1]));
  trees.push(
    await measureMilliseconds(() => window.openSidebar().then(() => window.locateRow(`#${ISSUES}`).waitFor())),
  );
  await window.close();
  await github.close();
}
await workbench.close();

console.log(`Medians of ${ROUNDS} new windows`);
console.table({
  'activation (ms)': getMedian(activations),
  [`issue tree of ${ISSUES} (ms)`]: getMedian(trees),
  'VSIX (KB)': workbench.vsixBytes >> 10,
});
