import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { addRemote, getCheckoutFingerprint, runGit, createRepository, writeFiles } from '../support/repository.ts';
import { generateGitHubToken } from '../support/secrets.ts';

const runGuard = (root, input) => runFixproof(['guard', '--repo-path', root, '--output', 'json'], { input });
const parseDecisions = (stdout) => stdout.trimEnd().split('\n').map(JSON.parse);
const abbreviateDecision = ({ verdict, rule }) => (rule ? `${verdict} ${rule}` : verdict);

async function assertDecisions(root, cases) {
  const { code, stdout, stderr } = await runGuard(root, cases.map(([row]) => JSON.stringify(row)).join('\n'));
  assert.equal(code, 0, stderr);
  assert.deepEqual(
    parseDecisions(stdout).map((decision, index) => [cases[index][0], abbreviateDecision(decision)]),
    cases,
  );
}

describe('fixproof guard', () => {
  it('resolves symbolic links and directory contents on disk', async () => {
    const root = createRepository({
      'a/b/c.ts': '',
      'conf/.env': '',
      'ops/Dockerfile': '',
      'src/credentials/a.ts': '',
    });
    const links = {
      one: 'two',
      two: 'conf/.env',
      dangling: '.env.new',
      out: createTempDirectory(),
      deep: 'a/b',
      up: '.',
      ping: 'pong',
      pong: 'ping',
      meta: '.git',
      absolute: path.join(root, 'a'),
      ci: '.github/workflows',
      'site.key': 'a/b/c.ts',
    };
    for (const [name, to] of Object.entries(links)) fs.symlinkSync(to, path.join(root, name));
    await assertDecisions(root, [
      [{ kind: 'read', path: 'one' }, 'deny 7'],
      [{ kind: 'write', path: 'dangling' }, 'deny 7'],
      [{ kind: 'write', path: 'site.key' }, 'deny 7'],
      [{ kind: 'write', path: 'out/new/a.ts' }, 'deny 3'],
      [{ kind: 'write', path: 'up/../a.ts' }, 'deny 3'],
      [{ kind: 'write', path: 'missing/../out/a.ts' }, 'deny 3'],
      [{ kind: 'read', path: 'ping' }, 'deny 3'],
      [{ kind: 'read', path: 'meta/config' }, 'deny 3'],
      [{ kind: 'rename', from: 'a/b/c.ts', to: 'out/c.ts' }, 'deny 3'],
      [{ kind: 'write', path: 'ci/new.yml' }, 'ask 8'],
      [{ kind: 'write', path: 'deep/../../x.ts' }, 'allow'],
      [{ kind: 'write', path: 'absolute/x.ts' }, 'allow'],
      [{ kind: 'write', path: path.join(root, 'a/x.ts') }, 'allow'],
      [{ kind: 'delete', path: 'out' }, 'allow'],
      [{ kind: 'read', path: 'src/credentials' }, 'allow'],
      [{ kind: 'read', path: 'conf/.env/' }, 'deny 7'],
      [{ kind: 'rename', from: 'conf', to: 'other' }, 'deny 7'],
      [{ kind: 'rename', from: 'a', to: '.husky' }, 'ask 8'],
      [{ kind: 'delete', path: 'ops' }, 'ask 8'],
      [{ kind: 'delete', path: '.' }, 'deny 3'],
    ]);
  });

  it('applies the setup of an input line to that line only, and scans content', async () => {
    const root = createRepository({ 'a.ts': '' });
    const before = getCheckoutFingerprint(root);
    const action = { kind: 'read', path: 'docs/a.txt' };
    await assertDecisions(root, [
      [
        {
          action,
          setup: [
            { file: '.env', content: 'A=1' },
            { symlink: 'docs/a.txt', to: '../.env' },
          ],
        },
        'deny 7',
      ],
      [{ action, expect: 'allow' }, 'allow'],
      [{ kind: 'write', path: 'a.ts', content: `const a = '${generateGitHubToken()}';` }, 'deny 7'],
    ]);
    assert.deepEqual(getCheckoutFingerprint(root), before);
  });

  it('uses the committed configuration and the remote’s default branch', async () => {
    const root = createRepository({ '.fixproof/config.yaml': 'guard:\n  deny: [private/]\n' });
    writeFiles(root, { '.fixproof/config.yaml': '' });
    addRemote(root);
    runGit(root, 'symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/trunk');
    await assertDecisions(root, [
      [{ kind: 'read', path: 'private/a.txt' }, 'deny 7'],
      [{ kind: 'push', branch: 'trunk' }, 'deny 1'],
    ]);
  });

  it('denies a malformed line in order, also for UTF-16 input and outside a repository', async () => {
    const lines = ['{"kind":', 'null', '', '{"kind":"read"}', '{"kind":"read","path":"é.ts"}', ''];
    const { code, stdout } = await runGuard(
      createTempDirectory(),
      Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le'),
    );
    const decisions = parseDecisions(stdout);
    assert.deepEqual(decisions.map(abbreviateDecision), ['deny', 'deny', 'deny', 'allow']);
    assert.match(decisions[2].reason, /^Line 4: action\.path/);
    assert.equal(code, 2);
  });
});
