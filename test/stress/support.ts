// Shared by stress.test.ts and bench/stress.ts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { createTempDirectory } from '../support/environment.ts';
import { getCheckoutFingerprint, runGit, writeFiles } from '../support/repository.ts';
import { createScenario } from '../support/scenario.ts';

/** Creates issue 42 on a fake code host, a checkout with uncommitted changes, and a separate FIXPROOF_HOME. */
export async function createStressFixture({ home = createTempDirectory('home'), ...options }: any = {}) {
  const fixture = await createScenario({ github: true, ...options });
  const { root, gh, listBranches } = fixture;
  writeFiles(root, { 'src/math.js': 'uncommitted changes\n' });
  const before = getCheckoutFingerprint(root);
  const cli = (args, env = {}) => fixture.cli(args, { FIXPROOF_HOME: home, ...env });
  return {
    ...fixture,
    home,
    cli,
    getJournalPath: (run) => path.join(home, 'runs', run, 'journal.jsonl'),
    listRunIds: () => fs.readdirSync(path.join(home, 'runs')),

    /** Resumes the run if it stopped, and asserts that the result equals that of an uninterrupted run. */
    async resumeAndVerify(stopped) {
      const { json, stderr } = stopped.json.outcome === 'delivered' ? stopped : await cli(['resume', stopped.json.run]);
      const { outcome, branch, proof, reason } = json;
      assert.deepEqual([outcome, proof?.verdict], ['delivered', 'proven'], `${reason}\n${stderr}`);
      assert.deepEqual([gh.pulls.length, listBranches()], [1, [branch, 'main']]);
      assert.equal(runGit(gh.bare, 'branch', '--format=%(refname:short)'), `${branch}\nmain`);
      assert.match(runGit(gh.bare, 'show', `${branch}:src/math.js`), /a \+ b/);
      assert.ok(gh.comments.length === 1 || (!gh.comments.length && reason.includes('The comment may be missing')));
      assert.deepEqual(getCheckoutFingerprint(root), before);
      return json;
    },
  };
}

/** Formats the outcome and reason of a stopped run as one line. */
export const formatFinalStatus = ({ json }) =>
  `${json.outcome}: ${json.reason ?? json.error.message}`.replace(/\s+/g, ' ');

/** Asserts that `stderr` contains no stack trace. */
export const assertNoCrash = ({ stderr }) => assert.doesNotMatch(stderr, /^\s+at .*:\d+:\d+\)?$/m);
