import assert from 'node:assert/strict';
import { runFixproof } from '../support/cli.ts';
import { getCheckoutFingerprint, commitFiles, runGit, createRepository } from '../support/repository.ts';
import { FIX_FILES, SAMPLE_FILES } from './support.ts';

describe('fixproof prove', () => {
  let cwd, fork;
  const prove = (args, input = '') => runFixproof(['prove', ...args], { cwd, input });
  before(() => {
    cwd = createRepository(SAMPLE_FILES);
    fork = runGit(cwd, 'rev-parse', 'HEAD');
    runGit(cwd, 'checkout', '-b', 'fix');
    commitFiles(cwd, FIX_FILES);
    runGit(cwd, 'checkout', 'main');
    commitFiles(cwd, { 'test/later.test.js': "require('node:test').test('later', () => {});\n" });
  });

  it('evaluates a branch against its merge base with HEAD, without modifying the checkout', async () => {
    const before = getCheckoutFingerprint(cwd);
    const { code, json, stderr } = await prove(['--head', 'fix', '--output', 'json']);
    assert.deepEqual([code, json.verdict, json.baseCommit, stderr], [0, 'proven', fork, '']);
    assert.deepEqual(getCheckoutFingerprint(cwd), before);
  });

  it('evaluates the checked-out branch against the default branch, and lists each hunk with --hunks', async () => {
    runGit(cwd, 'checkout', 'fix');
    const { stdout } = await prove(['--head', 'HEAD', '--hunks']).finally(() => runGit(cwd, 'checkout', 'main'));
    assert.match(stdout, /^proven: “adds” fails without the change/);
    assert.match(stdout, /lib\.js:1: needed by adds/);
  });

  it('exits with 4 and shows the failure for a patch that fails', async () => {
    const { code, stdout } = await prove(
      ['--patch', '-', '--base', fork],
      `${runGit(cwd, 'diff', 'main...fix', '--', 'test')}\n`,
    );
    assert.equal(code, 4);
    assert.match(stdout, /^failing: .*\n {2}broken: adds \(test\/lib\.test\.js:8\): absent → failed\n +-1 == 3/);
  });

  for (const [args, message] of [
    [['--head', 'fix', '--patch', 'lib.js'], /either --patch FILE or --head REV/],
    [['--patch', 'absent.patch'], /no such file/],
    [['--patch', 'lib.js'], /patch/],
    [['--head', 'absent'], /no branch, tag or commit "absent"/],
    [['--head', 'main', '--base', 'main'], /nothing to prove/],
  ] as const) {
    it(`rejects \`prove ${args.join(' ')}\``, async () => {
      const { code, json } = await prove([...args, '--output', 'json']);
      assert.equal(code, 2);
      assert.match(json.error.message, message);
    });
  }
});
