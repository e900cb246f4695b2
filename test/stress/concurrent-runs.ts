import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { getCheckoutFingerprint, commitFiles, runGit } from '../support/repository.ts';
import { TICKET } from '../support/models/scripts.ts';
import { createStressFixture } from './support.ts';

/** Starts concurrent runs that share a repository and FIXPROOF_HOME, while another process polls `fixproof runs`. */
export async function stressConcurrentRuns(processes, runsEach) {
  const { root, gh, cli, home, listBranches } = await createStressFixture();
  const secondClone = path.join(home, 'colleague');
  runGit(home, 'clone', gh.bare, secondClone);
  commitFiles(secondClone, { 'NEWS.md': 'Every run has to fetch this.\n' });
  runGit(secondClone, 'push');
  const FIXPROOF_CONFIG = path.join(home, 'config.yaml');
  fs.writeFileSync(FIXPROOF_CONFIG, `limits: { parallelRuns: ${runsEach} }`);
  const before = getCheckoutFingerprint(root);

  let number = 200;
  const createTickets = () =>
    Array.from({ length: runsEach }, () => `#${gh.addIssue({ ...TICKET, number: number++ }).number}`);
  let isFinished = false;
  const all = Promise.all(
    Array.from({ length: processes }, () => cli(['resolve', ...createTickets()], { FIXPROOF_CONFIG })),
  );
  void all.finally(() => (isFinished = true));
  while (!isFinished) assert.equal((await cli(['runs'])).code, 0);
  for (const { code, stdout, stderr } of await all) {
    assert.equal(code, 0, stdout + stderr);
    assert.doesNotMatch(stderr, /Warning/);
  }

  const count = processes * runsEach;
  const listed = (await cli(['runs'])).json.map(({ outcome, verdict }) => `${outcome} ${verdict}`);
  assert.deepEqual(listed, Array(count).fill('delivered proven'));
  assert.deepEqual([gh.pulls.length, gh.comments.length, listBranches().length], [count, count, count + 1]);
  assert.deepEqual(getCheckoutFingerprint(root), before);
  return `${count} pull requests`;
}
