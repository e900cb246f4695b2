import assert from 'node:assert/strict';
import { applyChange } from '../../src/workflows/apply/apply-change.ts';
import { commitFiles, createRepository, runGit } from '../support/repository.ts';

describe('applyChange', () => {
  it('refuses the fixes of a review while another branch is checked out', async () => {
    const root = createRepository({ 'a.txt': 'a' });
    runGit(root, 'switch', '-c', 'feature');
    const baseCommit = commitFiles(root, { 'a.txt': 'b' });
    runGit(root, 'switch', 'main');
    const state = { request: { workflow: 'review' }, repository: { root, baseCommit }, head: { branch: 'feature' } };
    await assert.rejects(
      applyChange({ state }, async () => undefined),
      /is for feature, which is not checked out/,
    );
  });
});
