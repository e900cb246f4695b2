// One or two cases of each stress test. bench/stress.ts runs all cases.
import assert from 'node:assert/strict';
import path from 'node:path';
import { runProcess } from '../../src/common/process.ts';
import { closeScenarios } from '../support/scenario.ts';
import { stressConcurrentRuns } from './concurrent-runs.ts';
import { stressTruncatedJournal } from './truncated-journal.ts';
import { stressHugeFile } from './huge-file.ts';
import { stressHostOutage, stressModelOutage } from './outages.ts';

describe('fixproof resolve under stress', () => {
  afterEach(closeScenarios);

  it('delivers concurrent runs that share a repository and FIXPROOF_HOME', () => stressConcurrentRuns(2, 2));

  it('resumes after a model outage without repeating requests', async () =>
    assert.ok(await stressModelOutage(3, 'overloaded')));

  for (const request of [/POST .*git-receive-pack/, /POST .*pulls$/]) {
    it(`creates one pull request when the code host fails during ${request.source}`, async () =>
      assert.ok(await stressHostOutage((sent) => request.test(sent), 'response lost')));
  }

  it('resumes from a journal whose last line is truncated', async () => assert.ok(await stressTruncatedJournal(24)));

  it('delivers in a repository with a 17 MB single-line file', () => stressHugeFile(17));

  it('reports a full disk, and resumes after space is freed', async function () {
    const runInMountNamespace = (...command) => runProcess('unshare', ['--map-root-user', '--mount', ...command]);
    if ((await runInMountNamespace('true').catch(() => undefined))?.exitCode !== 0) this.skip();
    const bench = path.resolve(import.meta.dirname, '../../bench/stress.ts');
    const { exitCode, stdout } = await runInMountNamespace(process.execPath, bench, 'disk', '28', '28');
    assert.equal(exitCode, 0, String(stdout));
    assert.match(String(stdout), /home 28: failed[^]*repository 28: failed/);
  });
});
