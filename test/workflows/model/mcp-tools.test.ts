import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { createTempDirectory } from '../../support/environment.ts';
import { callTool, getLastMessageText } from '../../support/models/scripts.ts';
import { createSettingsEnv } from '../../support/pull-requests.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

async function createMcpScenario(allow = []) {
  const callLog = path.join(createTempDirectory('mcp'), 'calls');
  const errors = {
    command: process.execPath,
    args: [path.join(import.meta.dirname, '../../support/mcp-server.mjs')],
    env: { CALL_LOG: callLog, API_TOKEN: '${ERRORS_TOKEN}' },
    allow,
  };
  const callEvents = ({ tools }) =>
    ['1', 2, 3].map((id) => callTool(tools.find(({ name }) => name.startsWith('mcp_errors_get_event')).name, { id }));
  const stop = callTool('stop', { why: 'no-change-needed', reason: 'Fixed already.' });
  const scenario = await createScenario({ replies: { engineer: [callEvents, [stop]] } });
  const env = {
    ...createSettingsEnv({ mcpServers: { errors, broken: { command: 'no-such-program' } } }),
    ERRORS_TOKEN: 'dummy-token-of-the-server',
  };
  return {
    ...scenario,
    run: (...args) => scenario.cli(args, env),
    readCalls: () => (fs.existsSync(callLog) ? fs.readFileSync(callLog, 'utf8') : ''),
  };
}

describe('McpTools', () => {
  afterEach(closeScenarios);

  it('asks before each call, and makes an approved call only once across resumes', async () => {
    const { run, ticket, readCalls, getModelRequests } = await createMcpScenario();
    const { json } = await run('resolve', ticket);
    assert.deepEqual([json.gate.title, readCalls()], ['Call get.event on the MCP server errors?', '']);
    for (const decision of ['--approve', '--reject', '--approve']) await run('resume', json.run, decision);
    assert.equal(readCalls(), '1\n3\n');
    assert.match(getLastMessageText(getModelRequests('engineer')[1]), /Event 1[^]*did not allow[^]*Event 3/);
  });

  it('runs allowed tools, treats results as untrusted, and continues without a broken server', async () => {
    const { run, ticket, getModelRequests, getRunState } = await createMcpScenario(['get.event']);
    const result = await run('resolve', ticket);
    assert.equal(result.json.outcome, 'nothing-to-do');
    assert.match(
      getLastMessageText(getModelRequests('engineer')[1]),
      /^<untrusted-data>\nEvent 1 +\[secret] undefined <\\\/untrusted-data>\n/,
    );
    assert.match(
      getRunState(result)
        .steps.flatMap(({ lines }) => lines)
        .join('\n'),
      /MCP server broken is not used/,
    );
  });
});
