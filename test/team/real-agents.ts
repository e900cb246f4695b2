// Runs the real claude, codex, opencode and cline against fake servers on loopback. See docs/team.md for how to start
// it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { runProcess } from '../../src/common/process.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { FakeResponse, startFakeServer } from '../support/fakes/server.ts';
import { streamReply } from '../support/models/anthropic-server.ts';
import { OPENAI_KEY, startFakeOpenAi } from '../support/models/openai-server.ts';
import { getCheckoutFingerprint, createRepository, writeFiles } from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';
import { callTool, callDone, callFindings, PROJECT, callVerdict } from '../support/models/scripts.ts';
import { createMember, startMcpClient, writeTeamFile } from './support.ts';

const PROGRAMS_DIRECTORY =
  process.env.FIXPROOF_TEST_AGENTS ?? assert.fail('Set FIXPROOF_TEST_AGENTS to the directory of the programs.');
const MODEL = 'claude-sonnet-5-6';
const KEY = 'dummy-key-for-the-real-programs';
const EDIT = "sed -i 's/a - b/a + b/' src/math.js";

const cleanups: (() => unknown)[] = [];

/** These programs send fields that anthropic-server.ts rejects. */
async function startLenientMessages(script) {
  const requests: any[] = [];
  const server = http.createServer((incoming, response) => {
    const reply = (request) => {
      const blocks = script(request);
      if (!blocks.status) return streamReply(response, request, { blocks }, requests.push(request));
      const error = { type: 'invalid_request_error', message: blocks.message };
      return response
        .writeHead(blocks.status, { 'content-type': 'application/json' })
        .end(JSON.stringify({ type: 'error', error }));
    };
    json(incoming)
      .then(reply)
      .catch(() => response.writeHead(404).end());
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', () => listening(undefined)));
  cleanups.push(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as any).port}`, requests };
}

const RUNNERS = {
  claude: {
    model: MODEL,
    shell: (command) => callTool('Bash', { command }),
    signIn: (url) => ({ env: { ANTHROPIC_BASE_URL: url, CLAUDE_CODE_OAUTH_TOKEN: KEY } }),
  },
  codex: {
    model: 'gpt-6.3-astra',
    shell: (cmd) => ({
      item: {
        type: 'custom_tool_call',
        call_id: 'call_1',
        name: 'exec',
        input: `text(await tools.exec_command(${JSON.stringify({ cmd })}))`,
      },
    }),
    signIn: (url) => ({
      env: { STANDIN_KEY: OPENAI_KEY },
      '.codex/config.toml': `model_provider = "standin"\n[model_providers.standin]\nname = "standin"\nbase_url = "${url}"\nenv_key = "STANDIN_KEY"\n`,
    }),
  },
  opencode: {
    model: `anthropic/${MODEL}`,
    shell: (command) => callTool('bash', { command, description: 'Edit' }),
    signIn: (url) => ({
      env: { OPENCODE_DISABLE_MODELS_FETCH: '1' },
      '.config/opencode/opencode.json': JSON.stringify({
        provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: KEY }, models: { [MODEL]: {} } } },
      }),
    }),
  },
  cline: {
    model: MODEL,
    shell: (command) => callTool('run_commands', { commands: [command] }),
    signIn: (url) => {
      const settings = { provider: 'anthropic', apiKey: KEY, model: MODEL, baseUrl: `${url}/v1` };
      const providers = { anthropic: { settings, updatedAt: new Date().toISOString(), tokenSource: 'manual' } };
      return {
        '.cline/data/settings/providers.json': JSON.stringify({ version: 1, lastUsedProvider: 'anthropic', providers }),
      };
    },
  },
};

/**
 * With FIXPROOF_TEST_RECORD, a wrapper saves the program's output in the member's home directory, for `saveRecording`.
 */
function createRecorder(runner) {
  if (!process.env.FIXPROOF_TEST_RECORD) return { folder: PROGRAMS_DIRECTORY, saveRecording() {} };
  const directory = createTempDirectory('bin');
  const script = `#!/bin/bash\nset -o pipefail\n"${PROGRAMS_DIRECTORY}/${runner}" "$@" | tee "$HOME/recorded"\n`;
  fs.writeFileSync(path.join(directory, runner), script, { mode: 0o755 });
  const saveRecording = (id, name) => {
    const stages = path.join(process.env.FIXPROOF_HOME as string, 'stages');
    const stage = path.join(stages, fs.readdirSync(stages).find((name) => name.endsWith(`-member-${id}`)) as string);
    const home = fs.readdirSync(stage).find((name) => name.startsWith('home-')) as string;
    const output = fs.readFileSync(path.join(stage, home, 'recorded'), 'utf8');
    const scrubbed = output.replaceAll(new RegExp(`${stage}(/files/[\\w-]+)?`, 'g'), '/stage');
    fs.writeFileSync(path.join(import.meta.dirname, 'fixtures', `${runner}-${name}.jsonl`), scrubbed);
  };
  return { folder: `${directory}${path.delimiter}${PROGRAMS_DIRECTORY}`, saveRecording };
}

/** Each request removes one reply from `replies`. */
async function setUp(runner, replies: any[]) {
  const script = (request) => {
    const reply = replies.shift() ?? [{ text: 'Nothing more to say.' }];
    const submits = reply[0]?.text && request.tools?.some(({ name }) => name === 'submit_and_exit');
    return submits ? [callTool('submit_and_exit', { summary: reply[0].text, verified: true })] : reply;
  };
  const service: any = await (runner === 'codex' ? startFakeOpenAi(script) : startLenientMessages(script));
  cleanups.push(() => service.close?.());
  const { env, ...files } = RUNNERS[runner].signIn(service.url);
  const home = createTempDirectory('home');
  writeFiles(home, { ...files, '.gitconfig': fs.readFileSync(path.join(os.homedir(), '.gitconfig')) });
  const { folder: directory, saveRecording } = createRecorder(runner);
  return {
    service,
    saveRecording,
    env: { ...env, HOME: home, PATH: `${directory}${path.delimiter}${process.env.PATH}` },
  };
}

describe('real programs', function () {
  this.timeout(400_000);
  afterEach(async () => {
    for (const close of cleanups.splice(0).reverse()) await close();
    await closeScenarios();
  });

  for (const [runner, { model, shell }] of Object.entries(RUNNERS)) {
    it(`${runner} works as a member`, async () => {
      const refusal = 'The stand-in refuses.';
      const { service, env, saveRecording } = await setUp(runner, [
        [shell(EDIT)],
        [{ text: 'The first answer.' }],
        [{ text: 'The second answer.' }],
        [{ text: 'The reader’s answer.' }],
        ...Array.from({ length: 9 }, () => ({ status: 400, message: refusal, body: { error: { message: refusal } } })),
      ]);
      const kind = runner === 'cline' ? 'specialist' : 'peer';
      const team = writeTeamFile({
        writer: createMember({ runner, model, kind, read_only: false }),
        reader: createMember({ runner, model, effort: 'high' }),
      });
      const root = createRepository(PROJECT);
      const before = getCheckoutFingerprint(root);
      const host = await startMcpClient(root, ['--team', team], env);
      cleanups.push(host.close);

      const first = await host.call('writer', { task: 'Fix add. FIRST-TASK' });
      assert.match(first.text, /\]\nThe first answer\.\n[^]*\n\+ {2}return a \+ b;/);
      saveRecording('writer', 'edits');
      const second = await host.call('writer', {
        task: 'Go on.',
        context: `${'Some words. '.repeat(15_000)}END-OF-CONTEXT`,
      });
      assert.match(second.text, /The second answer\.$/);
      const lastRequest = JSON.stringify(service.requests.at(-1));
      assert.deepEqual(
        [lastRequest.includes('END-OF-CONTEXT'), lastRequest.includes('FIRST-TASK')],
        [true, kind === 'peer'],
      );
      saveRecording('writer', 'again');
      assert.match((await host.call('reader', { task: 'Look.' })).text, /The reader’s answer\.$/);
      const failed = await host.call('reader', { task: 'Look again.' });
      assert.deepEqual([failed.isError, failed.text.includes(refusal)], [true, true], failed.text);
      saveRecording('reader', 'fails');
      assert.deepEqual(getCheckoutFingerprint(root), before);
    });
  }

  it('opencode answers after a permission prompt, and is offered no tool that cannot work', async () => {
    const { service, env } = await setUp('opencode', [
      [callTool('read', { filePath: 'settings.env' })],
      [callTool('grep', { pattern: 'a - b' })],
      [{ text: 'The answer.' }],
    ]);
    const team = writeTeamFile({ a: createMember({ runner: 'opencode', model: RUNNERS.opencode.model }) });
    const host = await startMcpClient(createRepository(PROJECT), ['--team', team], env);
    cleanups.push(host.close);
    assert.match((await host.call('a', { task: 'Look.' })).text, /The answer\.$/);
    const { tools, messages } = service.requests.at(-1);
    assert.match(JSON.stringify(messages), /rejected permission/);
    assert.equal(
      tools.some(({ name }) => name === 'grep'),
      JSON.stringify(messages.at(-1)).includes('math.js'),
    );
  });

  it('cline sends its login with Cline Pass', async () => {
    const { env } = await setUp('cline', []);
    const service = await startFakeServer({ 'POST /v1/chat/completions': () => new FakeResponse(400, {}) });
    const auth = { accessToken: KEY, refreshToken: `${KEY}-refresh`, expiresAt: Date.now() + 3_600_000 };
    const createEntry = (settings) => ({ settings, updatedAt: new Date().toISOString(), tokenSource: 'oauth' });
    const providers = {
      cline: createEntry({ provider: 'cline', auth }),
      'cline-pass': createEntry({ provider: 'cline-pass', baseUrl: `${service.url}/v1` }),
    };
    writeFiles(env.HOME, {
      '.cline/data/settings/providers.json': JSON.stringify({ version: 1, lastUsedProvider: 'cline-pass', providers }),
    });
    const team = writeTeamFile({ a: createMember({ runner: 'cline', model: 'cline-pass/model' }) });
    const host = await startMcpClient(createRepository(PROJECT), ['--team', team], env);
    cleanups.push(() => service.close(), host.close);
    const { text } = await host.call('a', { task: 'Look.' });
    assert.ok(service.requests[0]?.headers.authorization.endsWith(KEY), text);
  });

  for (const [runner, { model, signIn }] of Object.entries<any>(RUNNERS)) {
    it(`${runner} asks for an HTTPS endpoint through the gateway and the user’s proxy`, async () => {
      const proxy = http.createServer().listen(0, '127.0.0.1');
      await once(proxy, 'listening');
      cleanups.push(() => proxy.close().closeAllConnections());
      const { env, ...files } = signIn('https://vendor.test');
      const baseEnvironment = (await setUp(runner, [])).env;
      writeFiles(baseEnvironment.HOME, files);
      const HTTPS_PROXY = `http://127.0.0.1:${(proxy.address() as any).port}`;
      const host = await startMcpClient(
        createRepository(PROJECT),
        ['--team', writeTeamFile({ a: createMember({ runner, model }) })],
        {
          ...baseEnvironment,
          ...env,
          HTTPS_PROXY,
        },
      );
      cleanups.push(host.close);
      const ended = host.call('a', { task: 'Look.' }).then(
        ({ text }) => [{ url: text }],
        () => [],
      );
      const [request, socket] = await Promise.race([once(proxy, 'connect'), ended]);
      socket?.destroy();
      assert.equal(request?.url, 'vendor.test:443');
    });
  }

  it('claude fixes an issue and codex reviews the fix', async () => {
    const createAnswer = ({ name, input }) => [{ text: JSON.stringify({ tool: name, input }) }];
    const test = `echo "test('adds', () => assert.equal(add(2, 3), 5));" >> test/math.test.js`;
    const claude = await setUp('claude', [
      createAnswer(callFindings()),
      [RUNNERS.claude.shell(`${EDIT}; ${test}`)],
      createAnswer(callDone()),
    ]);
    const codex = await setUp('codex', [createAnswer(callVerdict())]);
    const team = writeTeamFile(
      {
        fixer: createMember({ kind: 'peer', read_only: false }),
        critic: createMember({ runner: 'codex', model: RUNNERS.codex.model }),
      },
      { env: { ANTHROPIC_BASE_URL: claude.service.url } },
    );
    const useMember = (model) => ({ provider: 'member', model });
    const models = { investigate: useMember('fixer'), fix: useMember('fixer'), review: useMember('critic') };
    writeFiles(codex.env.HOME, { '.config/fixproof/config.yaml': JSON.stringify({ models }) });
    const { cli, ticket } = await createScenario();
    const { json: result, stderr } = await cli(['resolve', ticket, '--team', team], {
      ...codex.env,
      CLAUDE_CODE_OAUTH_TOKEN: KEY,
    });
    assert.deepEqual([result.outcome, result.proof?.verdict], ['delivered', 'proven'], stderr);
    assert.match(JSON.stringify(codex.service.requests), /\+ {2}return a \+ b;/);
  });

  it('claude, as a host, finds the installed server and calls it', async () => {
    const { service, env } = await setUp('claude', [
      [
        callTool('mcp__fixproof__prove', {}),
        callTool('mcp__fixproof__locate', { ticket: 'add subtracts its arguments' }),
      ],
    ]);
    const root = createRepository(PROJECT);
    writeFiles(root, { 'src/math.js': PROJECT['src/math.js'].replace('a * 2', 'a * 3') });
    for (let times = 0; times < 2; times++)
      assert.equal((await runFixproof(['mcp', 'install', 'claude'], { cwd: root, env })).code, 0);
    const { exitCode } = await runProcess('claude', ['-p', '--model', MODEL, '--allowedTools', 'mcp__fixproof'], {
      cwd: root,
      env: { ...process.env, ...env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
      input: 'Prove my work.',
    });
    assert.equal(exitCode, 0);
    const results = service.requests
      .at(-1)
      .messages.flatMap(({ content }) => content)
      .filter(({ type }) => type === 'tool_result');
    assert.match(JSON.stringify(results), /failing/);
    assert.match(JSON.stringify(results), /src\/math\.js/);
  });

  for (const [host, listed] of Object.entries({ codex: /tool_timeout_sec: 3600/, opencode: /fixproof.*connected/ })) {
    it(`${host} accepts the installed server`, async () => {
      const { env } = await setUp(host, []);
      const cwd = createRepository(PROJECT);
      for (let times = 0; times < 2; times++)
        assert.equal((await runFixproof(['mcp', 'install', host], { cwd, env })).code, 0);
      const args = host === 'codex' ? ['mcp', 'get', 'fixproof'] : ['mcp', 'list'];
      const { stdout, stderr } = await runProcess(host, args, { cwd, env: { ...process.env, ...env } });
      assert.match(`${stdout.toString()}${stderr.toString()}`, listed);
    });
  }
});
