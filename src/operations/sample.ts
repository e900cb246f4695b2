import { cpSync, mkdtempSync } from 'node:fs';
import path from 'node:path';
import { runGit } from '../git/command.ts';
import { ensureSamplesDirectory } from '../models/sample.ts';

/** Creates a copy of the sample repository. Returns its root and the path of its issue file. */
export async function createSample(): Promise<{ root: string; ticket: string }> {
  const root = path.join(mkdtempSync(path.join(ensureSamplesDirectory(), 'copy-')), 'split-bill');
  cpSync(path.join(import.meta.dirname, 'sample', 'repository'), root, { recursive: true });
  await runGit(root, ['init', '--initial-branch=main']);
  // The sample must work without a global git configuration.
  const config = { 'user.name': 'Fixproof sample', 'user.email': 'sample@example.com', 'commit.gpgsign': 'false' };
  for (const [key, value] of Object.entries(config)) await runGit(root, ['config', key, value]);
  await runGit(root, ['add', '--all']);
  await runGit(root, ['commit', '--message', 'feat: split a bill between friends']);
  return { root, ticket: path.join(root, 'ISSUE.md') };
}
