import assert from 'node:assert/strict';
import fs from 'node:fs';
import {
  callClassify,
  callDone,
  callEdit,
  callFindings,
  FIX_EDIT,
  getLastMessageText,
  PROJECT,
  TEST_EDIT,
} from '../../support/models/scripts.ts';
import { commitFiles, runGit } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

const WORKING_FILES = { 'src/math.js': PROJECT['src/math.js'].replace('a - b', 'a + b') };

function commitRegression(root) {
  const commit = commitFiles(root, { 'src/math.js': PROJECT['src/math.js'], '.env': null }, 'Simplify add');
  commitFiles(root, { 'README.md': 'Later.\n' });
  return commit;
}

describe('diagnosis and bisection', () => {
  afterEach(closeScenarios);

  it('ends with a test that code has seen fail, and continues into a fix', async () => {
    const breakImport = callEdit('test/math.test.js', 'src/math.js', 'src/maths.js');
    const restoreImport = callEdit('test/math.test.js', 'src/maths.js', 'src/math.js');
    const { root, resolve, cli, getModelRequests, listBranches } = await createScenario({
      replies: {
        engineer: [
          [TEST_EDIT, breakImport, callFindings()],
          [restoreImport, callFindings()],
          [FIX_EDIT, callDone()],
        ],
      },
    });
    const { code, json } = await resolve('--deliver', 'diagnosis');
    assert.match(getLastMessageText(getModelRequests('engineer')[1]), /No test of yours ran and failed[^]*maths\.js/);
    assert.deepEqual(
      [code, json.outcome, json.files, listBranches()],
      [0, 'delivered', ['test/math.test.js'], ['main']],
    );
    assert.deepEqual(
      [json.diagnosis.rootCause, json.diagnosis.tests.map(({ name }) => name)],
      ['add uses the minus operator.', ['adds']],
    );
    assert.match(fs.readFileSync(json.patch, 'utf8'), /\+test\('adds'/);

    const { json: fixed } = await cli(['resume', json.run, '--reply', 'Fix it.']);
    assert.equal(fixed.proof.verdict, 'proven');
    assert.match(runGit(root, 'show', fixed.branch), /a \+ b[^]*test\('adds'/);
  });

  it('names the commit of a regression in the pull request, without exposing an old secret file', async () => {
    const addTest = callEdit(
      'test/math.test.js',
      "test('doubles'",
      "import fs from 'node:fs';\n\ntest('adds', () => {\n  assert.ok(!fs.existsSync('.env'));\n  assert.equal(add(2, 3), 5);\n});\n\ntest('doubles'",
    );
    const { root, gh, resolve } = await createScenario({
      github: true,
      files: { ...WORKING_FILES, '.env': 'TOKEN=1\n' },
      replies: {
        classify: [[callClassify({ regression: true })]],
        engineer: [[callFindings(), FIX_EDIT, addTest, callDone()]],
      },
    });
    const commit = commitRegression(root);
    runGit(root, 'push', gh.bare, 'main');
    const { json } = await resolve();
    assert.deepEqual([json.introducedBy, json.usage.requests], [{ commit, subject: 'Simplify add', test: 'adds' }, 3]);
    assert.ok(gh.pulls[0].body.includes(`${commit} \`Simplify add\``));
  });
});
