import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { maskKnownSecrets } from '../../src/common/secrets/known-secrets.ts';
import { ADAPTERS } from '../../src/team/adapters/registry.ts';
import { resolveMemberAccess, withHomeFiles } from '../../src/team/process/credentials.ts';
import { createTempDirectory } from '../support/environment.ts';
import { writeFiles } from '../support/repository.ts';

const getAdapter = (name): any => ADAPTERS.get(name);
const parseRecording = (runner, name) =>
  getAdapter(runner).parseOutput(
    fs.readFileSync(path.join(import.meta.dirname, 'fixtures', `${runner}-${name}.jsonl`), 'utf8'),
  );

describe('MemberAdapter.parseOutput', () => {
  for (const runner of ['claude', 'codex', 'opencode', 'cline']) {
    it(`parses the recorded output of ${runner}`, () => {
      const [first, second] = [parseRecording(runner, 'edits'), parseRecording(runner, 'again')];
      assert.deepEqual([first.text, first.error, second.text], ['The first answer.', undefined, 'The second answer.']);
      assert.deepEqual([second.session, !!first.session], [first.session, getAdapter(runner).canResume]);
      assert.ok(first.spent.inputTokens > 0 && first.spent.outputTokens > 0);
      assert.match(parseRecording(runner, 'fails').error, /The stand-in refuses/);
    });
  }

  it('parses fx’s documented output, and treats an unfinished reply as empty', () => {
    const parse = (result) =>
      getAdapter('fx').parseOutput(`a notice\n${JSON.stringify({ output: 'So far', ...result })}\n`);
    assert.equal(parse({ final_output: 'Done', exit_code: 0 }).text, 'Done');
    assert.equal(parse({ final_output: '', exit_code: 0 }).text, '');
    assert.equal(parse({ exit_code: 1 }).error, 'So far');
  });
});

describe('member credentials', () => {
  const home = os.homedir();
  beforeEach(() => (process.env.HOME = createTempDirectory('home')));
  afterEach(() => {
    process.env.HOME = home;
    delete process.env.ANTHROPIC_API_KEY;
  });
  const call: any = { member: { model: 'groq/m' }, sandboxed: true, writes: true };

  it('gives Cline Pass the login that is stored under cline', () => {
    const providers = { 'cline-pass': { settings: {} }, cline: { settings: { auth: {} } }, groq: { settings: {} } };
    writeHomeFiles({ '.cline/data/settings/providers.json': { lastUsedProvider: 'cline-pass', providers } });
    const { files, hosts } = getAdapter('cline').resolveAccess(call, {});
    assert.deepEqual([Object.keys(files[0].content.providers), hosts], [['cline-pass', 'cline'], ['api.cline.bot']]);
  });

  it('lets opencode continue after a rejected prompt, and removes its search tools if ripgrep is missing', () => {
    const PATH = createTempDirectory('bin');
    const getConfig = (sandboxed) =>
      getAdapter('opencode').resolveAccess({ ...call, sandboxed }, { PATH }).files[0].content;
    assert.deepEqual(getConfig(true).permission, { external_directory: 'allow', grep: 'deny', glob: 'deny' });
    fs.writeFileSync(path.join(PATH, 'rg'), '', { mode: 0o755 });
    assert.deepEqual(getConfig(true).permission, { external_directory: 'allow' });
    assert.deepEqual([getConfig(false).permission, getConfig(false).experimental.continue_loop_on_deny], [{}, true]);
  });

  const writeHomeFiles = (files) =>
    writeFiles(
      os.homedir(),
      Object.fromEntries(
        Object.entries(files).map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
      ),
    );
  const resolveAccess = (runner, model = 'm', overrides = {}) => {
    const member: any = { id: 'a', runner, model, env: {}, hosts: [], variables: [], files: [], ...overrides };
    return resolveMemberAccess({ member, sandboxed: true, writes: false });
  };

  it('exclude the credentials of other services', () => {
    process.env.ANTHROPIC_API_KEY = 'OTHER';
    writeHomeFiles({
      '.claude/.credentials.json': { claudeAiOauth: { accessToken: 'OWN' }, mcpOAuth: { token: 'OTHER' } },
      '.codex/auth.json': { tokens: { access_token: 'OWN' } },
      '.codex/config.toml': '[mcp_servers.x]\nenv = { TOKEN = "OTHER" }\n',
      '.local/share/opencode/auth.json': { groq: { key: 'OWN' }, openai: { key: 'OTHER' } },
      '.cline/data/settings/providers.json': {
        lastUsedProvider: 'groq',
        providers: { groq: { apiKey: 'OWN' }, xai: { apiKey: 'OTHER' } },
      },
      '.config/cursor/auth.json': { accessToken: 'OWN' },
      '.fx/auth.json': { access_token: 'OWN' },
      '.fx/grok-auth.json': { access_token: 'OTHER' },
    });
    for (const runner of ADAPTERS.keys()) {
      const serializedAccess = JSON.stringify(resolveAccess(runner, 'groq/m'));
      assert.deepEqual(
        [runner, serializedAccess.includes('OWN'), serializedAccess.includes('OTHER')],
        [runner, true, false],
      );
    }
    assert.deepEqual(resolveAccess('cline').hosts, ['api.groq.com']);
  });

  it('give a gateway its own key, not the key that Fixproof uses', () => {
    process.env.ANTHROPIC_API_KEY = 'OTHER';
    for (const name of ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN']) {
      const env = { ANTHROPIC_BASE_URL: 'https://gateway.example', [name]: 'OWN' };
      writeHomeFiles({ '.claude/settings.json': { env } });
      const inSettings = resolveAccess('claude');
      writeHomeFiles({ '.claude/settings.json': {} });
      for (const access of [inSettings, resolveAccess('claude', 'm', { env })]) {
        assert.deepEqual([access.env[name], JSON.stringify(access).includes('OTHER')], ['OWN', false]);
      }
    }
  });

  it('are masked in every format in which they are granted', () => {
    const createSecret = (name) => `hidden-value-of-${name}`;
    writeHomeFiles({
      '.codex/config.toml': `model_provider = "p"
        [model_providers.p]
        base_url = "https://example.com/v1?api-key=${createSecret('query')}"
        env_key = "THE_COMPANY_PASS"
        env_http_headers = { X-Tenant = "THE_COMPANY_TENANT" }
        experimental_bearer_token = "${createSecret('bearer')}"
        http_headers = { X-Gate = "${createSecret('codex')}", Content-Type = "application/json" }`,
      '.config/opencode/opencode.json': {
        provider: { p: { options: { headers: { A: `Bearer ${createSecret('opencode')}` } } } },
      },
      '.minerc': `user = "me"\napi_key = "${createSecret('file')}"\n`,
      'mine.json': { tokens: [createSecret('list')], accounts: [{ password: createSecret('account') }] },
    });
    resolveAccess('codex', 'm', {
      env: { THE_COMPANY_PASS: createSecret('pass'), THE_COMPANY_TENANT: createSecret('tenant') },
    });
    resolveAccess('opencode', 'p/m');
    resolveAccess('claude', 'm', {
      env: {
        ANTHROPIC_CUSTOM_HEADERS: `X-A: ${createSecret('first')}\nX-B: Bearer ${createSecret('second')}`,
        DSN: createSecret('named'),
      },
      variables: ['DSN'],
      files: ['~/.minerc', '~/mine.json'],
    });
    const names = 'query bearer codex opencode file list account pass tenant first second named'.split(' ');
    assert.deepEqual(
      names.filter((name) => maskKnownSecrets(createSecret(name)) !== '[secret]'),
      [],
    );
    const ordinary = 'application/json THE_COMPANY_PASS THE_COMPANY_TENANT https://example.com/v1';
    assert.equal(maskKnownSecrets(ordinary), ordinary);
  });

  it('are reported when missing', () => {
    for (const runner of ADAPTERS.keys())
      assert.match(resolveAccess(runner, 'groq/m').missing ?? '', /^(Run|Set) /, runner);
  });

  it('are deleted after the call, and only refreshed tokens are copied back', async () => {
    const login = '.local/share/opencode/auth.json';
    const other = { key: 'another-key' };
    writeHomeFiles({ [login]: { openai: { refresh: 'the-old-refresh-token', expires: 1, url: 'mine' }, groq: other } });
    const memberHome = createTempDirectory();
    await withHomeFiles(memberHome, resolveAccess('opencode', 'openai/m').files, async () =>
      writeFiles(memberHome, {
        [login]: JSON.stringify({ openai: { refresh: 'the-new-refresh-token', expires: 2, url: 'theirs' }, groq: {} }),
      }),
    );
    assert.deepEqual(JSON.parse(fs.readFileSync(path.join(os.homedir(), login), 'utf8')), {
      openai: { refresh: 'the-new-refresh-token', expires: 2, url: 'mine' },
      groq: other,
    });
    assert.equal(fs.existsSync(path.join(memberHome, login)), false);
    assert.equal(maskKnownSecrets('the-old-refresh-token the-new-refresh-token'), '[secret] [secret]');
  });

  it('are not written through a symbolic link in the member’s home directory', async () => {
    const [memberHome, outsideDirectory] = [createTempDirectory(), createTempDirectory()];
    writeFiles(outsideDirectory, { 'config.toml': 'mine' });
    fs.symlinkSync(outsideDirectory, path.join(memberHome, '.codex'));
    await withHomeFiles(memberHome, resolveAccess('codex').files, async () => {});
    assert.equal(fs.readFileSync(path.join(outsideDirectory, 'config.toml'), 'utf8'), 'mine');
  });
});
