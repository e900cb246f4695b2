import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { loadSettings } from '../../src/integrations/settings.ts';
import { createServerEnvironment } from '../../src/editor/models/mcp-server.ts';
import { TEAM_FILE_PATH, findTeamFile } from '../../src/team/find-team.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { createSettingsEnv } from '../support/pull-requests.ts';
import { getCheckoutFingerprint, commitFiles, runGit, createRepository, writeFiles } from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';
import { PROJECT, TEST_EDIT } from '../support/models/scripts.ts';
import { readCallLog, createMember, installFakeClaude, startMcpClient, writeTeamFile, waitUntil } from './support.ts';

/** The member runs its task as code. */
const EVAL_TASK_SCRIPT = 'return eval(`(async () => { ${/Task:\\n(.*)/.exec(prompt)[1]} })()`);';
const createShellTask = (line) => ({ task: `return sh(${JSON.stringify(line)}) || 'Done.'` });
const getAnswerText = ({ content }) => content[0].text.replace(/^.*\n/, '');

/** A server that tracks open connections. A member's child process keeps its connection open until it exits. */
async function startFakeVendor() {
  const waiting = new Set();
  const server = http.createServer((request, response) => {
    if (request.url !== '/wait') return void response.end('hello');
    waiting.add(response);
    response.on('close', () => waiting.delete(response));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', () => listening(undefined)));
  const host = `127.0.0.1:${(server.address() as any).port}`;
  const child = `'${process.execPath}' -e 'require("http").get("http://${host}/wait", (r) => r.resume())'`;
  return {
    host,
    waiting: waiting as Set<any>,
    wait: createShellTask(child),
    close: () => server.close().closeAllConnections(),
  };
}

describe('fixproof mcp, with a team', () => {
  let root, team, env, host, vendor, unlistedVendor;
  before(async () => {
    [vendor, unlistedVendor] = await Promise.all([startFakeVendor(), startFakeVendor()]);
    root = createRepository({ ...PROJECT, '.env': 'PASSWORD=tracked-secret\n' });
    const hosts = [vendor.host];
    team = writeTeamFile(
      {
        reader: createMember({ hosts }),
        writer: createMember({ kind: 'peer', read_only: false, instructions: 'HOUSE-RULES' }),
        hasty: createMember({ hosts, timeout_seconds: 1 }),
        counter: createMember({ runner: 'count', model: 'm' }),
        echo: createMember({ runner: 'argument', model: 'm' }),
      },
      { max_active: 1, commands: { count: ['wc', '-c'], argument: ['echo', '{model}: {prompt}'] } },
    );
    env = {
      ...installFakeClaude(EVAL_TASK_SCRIPT),
      GITHUB_TOKEN: 'a-token-of-the-users',
      ANTHROPIC_API_KEY: 'fixproofs-own-key',
    };
    host = await startMcpClient(root, ['--team', team], env);
  });
  after(async () => {
    await host.close();
    vendor.close();
    unlistedVendor.close();
  });

  it('shows a member uncommitted work but no secret, and undoes what a reader writes', async () => {
    writeFiles(root, { 'new.txt': 'untracked\n', 'README.md': 'edited\n', '.env.production': 'A=untracked-secret\n' });
    const before = getCheckoutFingerprint(root);
    const result = await host.call(
      'reader',
      createShellTask(`cat new.txt README.md .env* ${root}/.env; env; echo x > README.md`),
    );
    assert.match(
      result.text,
      /^\[reader: specialist, claude claude-sonnet-5-6, read-only, \d+ s]\nuntracked\nedited\n/,
    );
    assert.match(result.text, /CLAUDE_CODE_OAUTH_TOKEN=\[secret]/);
    assert.match(result.text, /FIXPROOF_MEMBER=reader[^]*changes to README\.md were undone/);
    assert.doesNotMatch(result.text, /tracked-secret|GITHUB_TOKEN|ANTHROPIC_API_KEY|git apply/);
    assert.deepEqual(getCheckoutFingerprint(root), before);
  });

  it('returns a writer’s changes as a patch, without those that the guard denies', async () => {
    const edits = 'echo more >> new.txt; echo "FROM x" > Dockerfile; echo $CLAUDE_CODE_OAUTH_TOKEN > token.txt';
    const { text } = await host.call('writer', createShellTask(edits));
    runGit(root, 'apply', /git apply "(.*)"/.exec(text)?.[1] as string);
    assert.equal(fs.readFileSync(path.join(root, 'new.txt'), 'utf8'), 'untracked\nmore\n');
    assert.deepEqual([text.match(/Undone:/g).length, text.match(/^diff /gm).length], [2, 1]);
  });

  it('resumes a peer, across a commit, and counts only what the call cost', async () => {
    commitFiles(root, {});
    writeFiles(root, { 'README.md': null });
    const task = "return [args.includes('--resume'), /HOUSE[-]RULES/.test(prompt), sh('git status --short')].join()";
    assert.equal(getAnswerText(await host.call('writer', { task })), 'true,false, D README.md');
    const { member, outcome, resumed, usage } = readCallLog().at(-1);
    assert.deepEqual([member, outcome, resumed, usage.costUsd], ['writer', 'answered', true, 0.01]);
  });

  it('lets a member reach its own hosts and no others', async () => {
    const task = `const get = (url, path) => new Promise((done) => require('http').get(url, path && { path }, (r) => done(r.statusCode)).on('error', () => done('none'))); const both = async (url) => [await get(url), await get(process.env.HTTP_PROXY, url)]; return [await both('http://${vendor.host}/'), await both('http://${unlistedVendor.host}/')].join()`;
    assert.match(
      getAnswerText(await host.call('reader', { task })),
      process.platform === 'linux' ? /^200,200,none,403$/ : /^200,200,.*,403$/,
    );
    assert.deepEqual(readCallLog().at(-1).refusedHosts, [unlistedVendor.host]);
  });

  it('takes prompts of any length, on standard input or as an argument', async () => {
    const context = 'word '.repeat(100_000);
    assert.ok(Number(getAnswerText(await host.call('counter', { task: 'Count.', context }))) > context.length);
    assert.match(
      getAnswerText(await host.call('echo', { task: '$& {model} $(id)' })),
      /^m: You are echo[^]*\n\$& \{model\} \$\(id\)$/,
    );
    assert.match(
      getAnswerText(await host.call('echo', { task: 'Read.', context })),
      /^m: Your task is in the file \S+task\.md/,
    );
  });

  it('reports why a member failed, and logs a timeout', async () => {
    const failed = await host.call('reader', { task: "console.error('Out of credit'); process.exit(3)" });
    assert.deepEqual([failed.isError, getAnswerText(failed)], [true, 'reader failed (exit code 3): Out of credit']);
    assert.match((await host.call('hasty', vendor.wait)).text, /did not finish within 1 s/);
    assert.equal(readCallLog().at(-1).outcome, 'timed-out');
    await waitUntil(() => !vendor.waiting.size);
  });

  it('kills the process group of a cancelled member', async () => {
    const cancel = new AbortController();
    const call = host.call('reader', vendor.wait, { signal: cancel.signal });
    await waitUntil(() => vendor.waiting.size);
    cancel.abort();
    await assert.rejects(call);
    await waitUntil(() => !vendor.waiting.size && readCallLog().at(-1).outcome === 'cancelled');
  });

  for (const flags of [[], ['--no-sandbox']]) {
    it(`queues behind another process, whose member is killed when it exits ${flags.join()}`, async () => {
      const other = await startMcpClient(root, ['--team', team, ...flags], env);
      const abandoned = assert.rejects(other.call('reader', vendor.wait));
      await waitUntil(() => vendor.waiting.size);
      const messages: string[] = [];
      const queued = host.call('counter', { task: 'Count.' }, { onprogress: ({ message }) => messages.push(message) });
      await waitUntil(() => messages.length);
      assert.deepEqual(messages, ['Waiting in the queue (max_active is 1)']);
      process.kill(other.pid, 'SIGKILL');
      assert.equal((await queued).isError, false);
      await abandoned;
      await waitUntil(() => !vendor.waiting.size);
    });
  }

  it('offers a member no tools', async () => {
    const inner = await startMcpClient(root, ['--team', team], { FIXPROOF_MEMBER: 'reader' });
    assert.deepEqual(await inner.names().finally(inner.close), []);
  });
});

describe('fixproof mcp', () => {
  afterEach(closeScenarios);

  it('locates, proves uncommitted work and resolves, with no team file', async () => {
    const { root, env, ticket } = await createScenario();
    const host = await startMcpClient(root, [], env);
    try {
      assert.equal((await host.call('locate', { ticket })).structuredContent.files[0].path, 'src/math.js');
      assert.match((await host.call('locate', { ticket: '-' })).text, /text itself/);
      assert.match((await host.call('prove', {})).text, /no uncommitted work/);
      writeFiles(root, {
        'src/math.js': PROJECT['src/math.js'].replace('a - b', 'a + b'),
        'test/math.test.js': PROJECT['test/math.test.js'].replace(TEST_EDIT.input.old, TEST_EDIT.input.new),
      });
      assert.equal((await host.call('prove', {})).structuredContent.verdict, 'proven');
      const steps: string[] = [];
      const { structuredContent } = await host.call(
        'resolve',
        { ticket },
        { onprogress: ({ message }) => steps.push(message) },
      );
      assert.deepEqual([structuredContent.outcome, steps.includes('review')], ['delivered', true]);
    } finally {
      await host.close();
    }
  });

  it('resolves with the editor’s keys, which no member is given', async () => {
    const { root, env, ticket, model } = await createScenario({ github: true });
    const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, GITHUB_TOKEN, ...urlVariables } = env;
    const sites = [{ service: 'github', url: env.GITHUB_SERVER_URL, api: env.GITHUB_API_URL }];
    const serverVariables = await createServerEnvironment({
      settings: await loadSettings({ anthropic: { baseUrl: ANTHROPIC_BASE_URL }, services: { sites } }),
      credentials: async (service, origin) =>
        ({ [`anthropic ${ANTHROPIC_BASE_URL}`]: ANTHROPIC_API_KEY, [`github ${sites[0].url}`]: GITHUB_TOKEN })[
          `${service} ${origin}`
        ],
    });
    const variables = [...Object.keys(serverVariables), 'ANTHROPIC_API_KEY'].filter(
      (name) => name !== 'FIXPROOF_CONFIG',
    );
    const team = writeTeamFile({ lister: createMember({ runner: 'env', variables }) }, { commands: { env: ['env'] } });
    const host = await startMcpClient(root, ['--team', team], { ...urlVariables, ...serverVariables });
    try {
      const { structuredContent, text } = await host.call('resolve', { ticket, deliver: 'pr' });
      assert.ok(structuredContent?.prUrl && model.requests.length, text);
      const listed = (await host.call('lister', { task: 'List.' })).text;
      assert.match(listed, /FIXPROOF_MEMBER=lister/);
      assert.doesNotMatch(listed, new RegExp(variables.join('|')));
    } finally {
      await host.close();
    }
  });

  it('makes no model request when a step needs one of the editor’s models', async () => {
    const { root, env, ticket, model } = await createScenario();
    const settings = createSettingsEnv({ models: { review: { provider: 'vscode', model: 'copilot/one' } } });
    const host = await startMcpClient(root, [], { ...env, ...settings });
    const { text } = await host.call('resolve', { ticket }).finally(host.close);
    assert.match(text, /review step uses the editor’s model copilot\/one.*Choose Model/);
    assert.equal(model.requests.length, 0);
  });

  it('offers a repository’s members only once its team file is trusted', async () => {
    const root = createRepository({ [TEAM_FILE_PATH]: fs.readFileSync(writeTeamFile({ helper: createMember() })) });
    const before = await startMcpClient(root);
    assert.match(before.client.getInstructions() ?? '', /not trusted/);
    assert.deepEqual(await before.names().finally(before.close), ['locate', 'prove', 'resolve']);
    findTeamFile(root)?.trust();
    const trusted = await startMcpClient(root);
    assert.equal((await trusted.names().finally(trusted.close))[0], 'helper');
  });

  it('exits with 2 for a bad team file that was named', async () => {
    const { code, stderr } = await runFixproof([
      'mcp',
      '--team',
      writeTeamFile({ a: createMember({ colour: 'red' }) }),
    ]);
    assert.deepEqual([code, stderr.includes('"colour"')], [2, true]);
  });

  it('adds itself to OpenCode’s configuration and preserves the existing content', async () => {
    const env = { XDG_CONFIG_HOME: createTempDirectory() };
    const file = path.join(env.XDG_CONFIG_HOME, 'opencode', 'opencode.jsonc');
    writeFiles(path.dirname(file), { 'opencode.jsonc': '{\n  // mine\n  "mcp": { "other": {} },\n}\n' });
    assert.equal((await runFixproof(['mcp', 'install', 'opencode'], { env })).code, 0);
    assert.match(fs.readFileSync(file, 'utf8'), /\/\/ mine[^]*"other"[^]*"fixproof"[^]*cli\.js",\s*"mcp"/);
    fs.writeFileSync(file, '{ "mcp": ');
    assert.equal((await runFixproof(['mcp', 'install', 'opencode'], { env })).code, 2);
    assert.equal(fs.readFileSync(file, 'utf8'), '{ "mcp": ');
  });
});
