import assert from 'node:assert/strict';
import { readSavedSetup } from '../../src/environment/application/saved-setup.ts';
import { CURRENCY_PROPOSAL, UNCONFIGURED_FILES } from '../support/models/scripts.ts';
import { commitFiles } from '../support/repository.ts';
import { createFixture, enterModelKey, useWindow } from './fixture.ts';

describe('editor: setting up the test environment', () => {
  let fixture;
  const window = useWindow(async () => {
    fixture = await createFixture({ replies: { setup: [[CURRENCY_PROPOSAL]] } });
    commitFiles(fixture.root, UNCONFIGURED_FILES);
    return fixture;
  });

  it('shows why the tests cannot run, and saves a model’s verified proposal', async () => {
    await window.runCommand('Fixproof: Set Up Test Environment');
    await window.page.getByText('The tests need the variable SHOP_CURRENCY.').waitFor();
    await window.saveScreenshot('setup-broken');
    await window.pickOption('Ask a model');
    await enterModelKey(window);
    await window.page.getByText('SHOP_CURRENCY: EUR').waitFor();
    await window.saveScreenshot('setup-proposal');
    await window.page.getByRole('button', { name: 'Save', exact: true }).click();
    await window.page.getByPlaceholder('The tests run in the sandbox.').waitFor();
    await window.pickOption('Done');
    assert.deepEqual(readSavedSetup(fixture.root).environment, { variables: { SHOP_CURRENCY: 'EUR' } });
  });
});
