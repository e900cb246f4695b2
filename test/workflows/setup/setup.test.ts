import assert from 'node:assert/strict';
import { callTool, CURRENCY_PROPOSAL, getLastMessageText, UNCONFIGURED_FILES } from '../../support/models/scripts.ts';
import { getCheckoutFingerprint, writeFiles } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

describe('setting up the tests’ environment', () => {
  afterEach(closeScenarios);

  it('fails the check, refuses a proposal that runs no test, and saves a verified one', async () => {
    const setup = [[callTool('propose', { projects: [{ test: 'true' }] })], [CURRENCY_PROPOSAL]];
    const { cli, root, model } = await createScenario({ files: UNCONFIGURED_FILES, replies: { setup } });
    const fingerprint = getCheckoutFingerprint(root);
    const checkTests = async () => (await cli(['check'])).json.checks.find(({ name }) => name === 'tests');
    const { status, detail } = await checkTests();
    assert.equal(status, 'fail');
    assert.match(detail, /need the variable SHOP_CURRENCY.*fixproof setup/);

    const { code, json } = await cli(['setup', '--yes']);
    assert.deepEqual([code, json.status, json.results, json.proposal.isSaved], [0, 'ready', ['1 test passed.'], true]);
    assert.match(getLastMessageText(model.requests[1]), /No more tests pass/);
    assert.equal((await checkTests()).status, 'ok');
    assert.deepEqual(getCheckoutFingerprint(root), fingerprint);
  });

  it('saves no proposal without approval, and allows only a file of the repository', async () => {
    const { cli, root } = await createScenario({
      files: UNCONFIGURED_FILES,
      replies: { setup: [[CURRENCY_PROPOSAL]] },
    });
    const unapproved = await cli(['setup']);
    assert.deepEqual([unapproved.json.status, unapproved.json.proposal.isSaved], ['broken', false]);
    assert.equal((await cli(['setup', '--allow-file', '../.env'])).code, 2);
    writeFiles(root, { '.env': 'SHOP_CURRENCY=EUR\n' });
    assert.equal((await cli(['setup', '--allow-file', '.env'])).json.status, 'ready');
  });

  it('is offered by resolve before any model request, and the run then uses it', async () => {
    const files = { ...UNCONFIGURED_FILES, '.env.example': 'OTHER=1\n' };
    const { cli, resolve, model } = await createScenario({ files, replies: { setup: [[CURRENCY_PROPOSAL]] } });
    const { json } = await resolve('--deliver', 'branch');
    assert.deepEqual([json.outcome, model.requests.length], ['needs-person', 0]);
    assert.match(json.gate.detail, /SHOP_CURRENCY/);
    const proposed = await cli(['resume', json.run, '--approve']);
    assert.match(proposed.json.gate.detail, /SHOP_CURRENCY: EUR/);
    const finished = await cli(['resume', json.run, '--approve']);
    assert.deepEqual([finished.json.outcome, finished.json.proof.verdict], ['delivered', 'proven']);
  });
});
