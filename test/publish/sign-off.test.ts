import assert from 'node:assert/strict';
import { addSignOff } from '../../src/publish/sign-off.ts';
import { createRepository, runGit } from '../support/repository.ts';

const MESSAGE = 'fix: a\n\nRefs: https://example.com/1\n';
const SIGNED_MESSAGE = `${MESSAGE}Signed-off-by: Test <test@example.com>\n`;

describe('addSignOff', () => {
  it('adds one trailer if format.signOff is set', async () => {
    const root = createRepository({ a: '1' });
    assert.equal(await addSignOff(root, 'HEAD', MESSAGE), MESSAGE);
    runGit(root, 'config', 'format.signOff', 'yes');
    assert.equal(await addSignOff(root, 'HEAD', MESSAGE), SIGNED_MESSAGE);
    assert.equal(await addSignOff(root, 'HEAD', SIGNED_MESSAGE), SIGNED_MESSAGE);
  });

  it('follows the user’s latest commit unless format.signOff is false', async () => {
    const root = createRepository({ a: '1' });
    const commitSigned = (...config) => runGit(root, ...config, 'commit', '--allow-empty', '--signoff', '-m', 'b');
    commitSigned('-c', 'user.email=kim@example.com');
    assert.equal(await addSignOff(root, 'HEAD', MESSAGE), MESSAGE);
    commitSigned();
    assert.equal(await addSignOff(root, 'HEAD', MESSAGE), SIGNED_MESSAGE);
    runGit(root, 'config', 'format.signOff', 'false');
    assert.equal(await addSignOff(root, 'HEAD', MESSAGE), MESSAGE);
  });
});
