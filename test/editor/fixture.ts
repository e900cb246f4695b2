// The workbench that all editor tests share, and the repository and fake servers of one window.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Journal, listRunIds } from '../../src/journal/journal.ts';
import { createTempDirectory } from '../support/environment.ts';
import { startGitHub } from '../support/fakes/github.ts';
import { API_KEY, startFakeAnthropic } from '../support/models/anthropic-server.ts';
import { createRepository } from '../support/repository.ts';
import {
  callTool,
  callDone,
  callEdit,
  callFindings,
  PROJECT,
  createModelScript,
  FIX_EDIT,
  TEST_EDIT,
  TICKET,
} from '../support/models/scripts.ts';
import { startWorkbench } from '../support/workbench.ts';

const settingsFile = path.join(createTempDirectory('settings'), 'config.yaml');
fs.writeFileSync(settingsFile, '');
const extensions = ['issue-tree', 'model-provider'].map((name) => path.join(import.meta.dirname, 'fixtures', name));
const TEST_TIMEOUT_MS = 600_000;
let workbenchPromise;

export const getWorkbench = () =>
  (workbenchPromise ??= startWorkbench({ env: { FIXPROOF_CONFIG: settingsFile }, extensions }));
after(async () => (await workbenchPromise)?.close());

export const MATH_SOURCE = `${PROJECT['src/math.js']}
export function half(a) {
  return a / 2;
}

export function negate(a) {
  return -a;
}
`;

/** Three hunks in two files, a new file and a deleted one. No test needs the edit to `negate`. */
export const CHANGE_TOOL_CALLS = [
  FIX_EDIT,
  callEdit('src/math.js', 'return -a;', 'return 0 - a;'),
  TEST_EDIT,
  callTool('write', { path: 'CHANGES.md', content: '- `add` adds.\n' }),
  callTool('remove', { path: 'KNOWN-BUGS.md' }),
];

const createProject = (root?) =>
  createRepository(
    { ...PROJECT, 'src/math.js': MATH_SOURCE, 'KNOWN-BUGS.md': '- `add` subtracts.\n', '.env': 'A=1\n' },
    root,
  );

/**
 * Creates a repository with issue 42 on a fake GitHub, and a scripted model. The editor has no credentials for either.
 */
export async function createFixture({ replies = {}, issue = {}, script }: any = {}) {
  const root = createProject(path.join(createTempDirectory('repo'), 'widgets'));
  const [github, model] = await Promise.all([
    startGitHub({ repository: root }),
    startFakeAnthropic(
      script ?? createModelScript({ engineer: [[callFindings()], [...CHANGE_TOOL_CALLS, callDone()]], ...replies }),
    ),
  ]);
  github.addIssue({ number: 42, ...TICKET, labels: ['bug'], ...issue });
  const settings = {
    anthropic: { baseUrl: model.env.ANTHROPIC_BASE_URL },
    services: { sites: [{ service: 'github', url: github.url }] },
    // The default change has a hunk that no test needs, whose warning would return to the scripted model.
    proof: { mutants: 0 },
  };
  fs.writeFileSync(settingsFile, JSON.stringify(settings));
  return { root, github, model, close: () => github.close().finally(() => model.close()) };
}

export async function signIn(window, { github }, issue = /^#42/) {
  await window.openSidebar();
  await window.locateRow('Sign in to see the issues').first().click();
  await window.picker.getByText('Fixproof: GitHub token').waitFor();
  await window.submitInput(github.token);
  await window.locateRow(issue).waitFor();
}

export async function enterModelKey(window) {
  await window.picker.getByText('Fixproof: Anthropic API key').waitFor();
  await window.submitInput(API_KEY);
}

/**
 * Calls `action` at the approval gate, and waits until the panel shows the next one. Both gates have the same title, so
 * this waits for the first card's element to be removed.
 */
export async function runAndWaitForNextGate(window, action) {
  await window.waitForGate('Accept this change?');
  const card = await window.gateCard.elementHandle();
  await action();
  await card.waitForElementState('hidden');
  await window.waitForGate('Accept this change?');
}

export const listRuns = (root) =>
  listRunIds()
    .map((id) => Journal.open(id))
    .filter(({ state }) => state.request.repoPath === root)
    .sort((a, b) => b.state.startedAt - a.state.startedAt);

const AXE_SOURCE = fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Asserts that the panel has no accessibility violation and no horizontal overflow. */
export async function assertAccessible({ panel }) {
  const body = panel.locator('body');
  const frame = await (await body.elementHandle()).ownerFrame();
  await frame.evaluate(`window.axe || (() => { ${AXE_SOURCE} })(), 0`);
  const { violations } = await frame.evaluate('axe.run(document, { iframes: false })');
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  assert.deepEqual(found, []);
  assert.ok((await frame.evaluate('innerWidth')) <= 320);
  const overflows = await frame.evaluate(
    `[document.body, document.querySelector('main')].some((e) => e.scrollWidth > e.clientWidth)`,
  );
  assert.equal(overflows, false);
}

/** Opens one window for a suite whose tests depend on their order. `setUp` returns the fixture. */
export function useWindow(setUp, settings = {}): any {
  const window: any = {};
  let fixture;
  before(async function () {
    for (const test of this.test.parent.tests) test.timeout(TEST_TIMEOUT_MS);
    this.timeout(TEST_TIMEOUT_MS);
    fixture = await setUp();
    Object.assign(window, await (await getWorkbench()).open(fixture.root, settings));
  });
  afterEach(async function () {
    if (this.currentTest.state === 'failed') await window.saveScreenshot(`failed ${this.currentTest.title}`);
  });
  after(async () => {
    await window.close?.();
    await fixture?.close();
  });
  return window;
}
