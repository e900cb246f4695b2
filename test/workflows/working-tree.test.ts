import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { loadSettings } from '../../src/integrations/settings.ts';
import { locateTicket } from '../../src/operations/locate-ticket.ts';
import { startAtWorkingTree } from '../../src/workflows/project/uncommitted-work.ts';
import { callDone, FIX_EDIT, getLastMessageText, PROJECT, TEST_EDIT } from '../support/models/scripts.ts';
import { FEATURE_FILES, BUG_FINDING, reportFindings } from '../support/pull-requests.ts';
import {
  addRemote,
  commitFiles,
  createRepository,
  getCheckoutFingerprint,
  runGit,
  writeFiles,
} from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';

const applyEdit = ({ input }) => ({ [input.path]: PROJECT[input.path].replace(input.old, input.new) });
const [FIX_FILES, TEST_FILES] = [applyEdit(FIX_EDIT), applyEdit(TEST_EDIT)];
const readFile = (root, file) => fs.readFileSync(path.join(root, file), 'utf8');

describe('uncommitted work', () => {
  afterEach(closeScenarios);

  it('snapshots untracked and unsaved files, without secret, ignored and nested files', async () => {
    const root = createRepository({ ...PROJECT, '.gitattributes': '*.js text\n', '.gitignore': 'out/\n' });
    createRepository({ 'a.js': 'a\n' }, path.join(root, 'nested'));
    writeFiles(root, { 'new.js': 'saved\n', '.env': 'KEY=1\n', 'README.md': null, 'node_modules/a/a.js': 'a\n' });
    runGit(root, 'add', 'new.js');
    const unsavedPaths = ['src/math.js', 'out/a.js', 'nested/a.js', '.env', '../outside.js'];
    const contents = new Map(unsavedPaths.map((file) => [path.join(root, file), Buffer.from('roundHalves\r\n')]));
    const frontend: any = { settings: await loadSettings(), unsavedFiles: { readAll: async () => contents } };
    const [before, omissions] = [getCheckoutFingerprint(root), [] as string[]];

    const { baseCommit, uncommitted } = await startAtWorkingTree({ root }, frontend, (text) => omissions.push(text));

    assert.deepEqual(uncommitted?.paths, ['README.md', 'new.js', 'src/math.js']);
    assert.equal(runGit(root, 'cat-file', '-s', `${baseCommit}:src/math.js`), `${'roundHalves\n'.length}`);
    assert.deepEqual(omissions, ['Left out of the snapshot, as secret: .env.']);
    assert.equal((await startAtWorkingTree({ root }, frontend)).baseCommit, baseCommit);
    const options = { top: 1, signal: new AbortController().signal, workingTree: true };
    assert.equal((await locateTicket(root, 'roundHalves is wrong', frontend, options))[0]?.path, 'src/math.js');
    assert.deepEqual(getCheckoutFingerprint(root), before);
  });

  it('proves the working tree of a branch without commits, and lists the result with the runs', async () => {
    const { root, cli } = await createScenario();
    addRemote(root);
    const forkPoint = commitFiles(root, { 'NEWS.md': 'The last commit of main, which is not pushed\n' });
    runGit(root, 'switch', '-c', 'my-fix');
    assert.match((await cli(['prove'])).json.error.message, /nothing to prove/);

    writeFiles(root, TEST_FILES);
    const { code, json } = await cli(['prove']);

    assert.deepEqual([code, json.verdict, json.baseCommit], [4, 'failing', forkPoint]);
    const { title, verdict } = (await cli(['runs'])).json.find(({ run }) => run === json.run);
    assert.deepEqual([title, verdict], ['Proof of my-fix', 'failing']);
  });

  it('resolves from the working tree, shows the model its diff and delivers to it', async () => {
    const { root, resolve, gh, getModelRequests, listBranches } = await createScenario({ github: true });
    const draft = `${PROJECT['src/math.js']}\nexport const draft = 1;\n`;
    writeFiles(root, { 'src/math.js': draft });
    const { index, head } = getCheckoutFingerprint(root);

    const { code, json } = await resolve('--working-tree');

    assert.deepEqual([code, json.proof.verdict, json.reason], [0, 'proven', 'Changed 2 files in your working tree.']);
    assert.match(getLastMessageText(getModelRequests('engineer')[0]), /<uncommitted[^]*\+export const draft/);
    assert.equal(readFile(root, 'src/math.js'), draft.replace('a - b', 'a + b'));
    const after = getCheckoutFingerprint(root);
    assert.deepEqual([after.index, after.head, listBranches(), gh.pulls, gh.comments], [index, head, ['main'], [], []]);
    assert.equal((await resolve('--deliver', 'working-tree')).code, 2);
  });

  it('asks before it publishes uncommitted work', async () => {
    const { root, resolve, cli, gh } = await createScenario({ github: true });
    writeFiles(root, { 'draft.md': 'Private\n' });
    const { code, json } = await resolve('--working-tree', '--deliver', 'pr');
    assert.deepEqual([code, json.gate.title], [3, 'Allow Fixproof to publish your uncommitted work?']);
    assert.match(json.gate.detail, /draft\.md/);
    assert.deepEqual([runGit(gh.bare, 'branch', '--format=%(refname:short)'), gh.comments], ['main', []]);

    const { branch, outcome, reason } = (await cli(['resume', json.run, '--approve', '--autonomy', 'full-auto'])).json;
    assert.equal(outcome, 'delivered', reason);
    assert.equal(runGit(gh.bare, 'log', '--format=%s', `main..${branch}`), 'fix: make add add\nAdd uncommitted work');
  });

  it('heals and reviews uncommitted work without modifying it', async () => {
    const replies = { heal: [[FIX_EDIT, callDone()]], inspect: [[reportFindings(BUG_FINDING)]] };
    const { root, cli } = await createScenario({ replies });
    writeFiles(root, { ...TEST_FILES, ...FEATURE_FILES });
    const before = getCheckoutFingerprint(root);

    const healed = (await cli(['heal'])).json;
    const reviewed = (await cli(['review', '--dry-run'])).json;

    assert.deepEqual([healed.outcome, healed.proof.verdict, healed.branch], ['delivered', 'proven', null]);
    assert.equal(reviewed.findings[0].path, 'src/half.js');
    assert.deepEqual(getCheckoutFingerprint(root), before);
    runGit(root, 'apply', healed.patch);
    assert.equal(readFile(root, 'src/math.js'), FIX_FILES['src/math.js']);
  });
});
