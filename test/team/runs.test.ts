import assert from 'node:assert/strict';
import fs from 'node:fs';
import { TEAM_FILE_PATH } from '../../src/team/find-team.ts';
import { OPENAI_KEY, startFakeOpenAi } from '../support/models/openai-server.ts';
import {
  FIX_COMMENT,
  COMMENT_FINDING,
  createPullRequestScenario,
  reportFindings,
  createSettingsEnv,
} from '../support/pull-requests.ts';
import { runGit } from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';
import {
  callTool,
  callDone,
  callFindings,
  getLastMessageText,
  createModelScript,
  TEST_EDIT,
  callVerdict,
} from '../support/models/scripts.ts';
import { readCallLog, createMember, installFakeClaude, writeTeamFile } from './support.ts';

const FIX = `fs.writeFileSync('src/math.js', fs.readFileSync('src/math.js', 'utf8').replace('a - b', 'a + b'));`;
const TEST = `fs.appendFileSync('test/math.test.js', "test('adds', () => assert.equal(add(2, 3), 5));\\n");`;
const createAnswerScript = ({ name, input }) => `return ${JSON.stringify({ tool: name, input })};`;
const useMember = (model) => ({ provider: 'member', model });

describe('runs with team members', () => {
  afterEach(closeScenarios);

  it('fixes with one provider that consults a writing member, and reviews with another provider', async () => {
    const consult = callTool('ask_helper', { task: 'Fix it.' });
    const { cli, ticket, getModelRequests } = await createScenario({
      replies: { engineer: [[consult], [callFindings()], [consult], [TEST_EDIT, callDone()]] },
    });
    const openAi = await startFakeOpenAi(createModelScript());
    const { json } = await cli(
      ['resolve', ticket, '--team', writeTeamFile({ helper: createMember({ read_only: false }) })],
      {
        ...createSettingsEnv({ models: { review: { provider: 'openai', model: 'small' } } }),
        ...installFakeClaude(`${FIX} return 'It was the minus.';`),
        OPENAI_BASE_URL: openAi.url,
        OPENAI_API_KEY: OPENAI_KEY,
      },
    ).finally(() => openAi.close());
    assert.deepEqual(
      [json.outcome, json.proof?.verdict, json.usage.requests, json.usage.unpricedRequests],
      ['delivered', 'proven', 8, 1],
      json.reason,
    );
    const [, investigating, , fixing] = getModelRequests('engineer').map(getLastMessageText);
    assert.match(investigating, /It was the minus\.[^]*src\/math\.js were undone/);
    assert.match(fixing, /changed 1 file: src\/math\.js/);
    assert.deepEqual([getModelRequests('review').length, openAi.requests.length], [0, 1]);
  });

  it('applies evidence checks, the guard and its gates to members that execute steps', async () => {
    const invented = callFindings({ evidence: [{ path: 'src/math.js', line: 2, quote: 'return nothing;' }] });
    const script = `
      if (prompt.includes('You are critic')) { fs.rmSync('src/math.js'); ${createAnswerScript(callVerdict())} }
      if (prompt.includes('Find the root cause')) { ${createAnswerScript(invented)} }
      if (prompt.includes('Quote the file exactly')) { ${createAnswerScript(callFindings())} }
      if (prompt.includes('Make the smallest')) { ${FIX} ${TEST} fs.writeFileSync('Dockerfile', 'FROM x'); }
      ${createAnswerScript(callDone())}`;
    const { cli, ticket, root, getModelRequests } = await createScenario();
    const team = writeTeamFile({ fixer: createMember({ kind: 'peer', read_only: false }), critic: createMember() });
    const env = {
      ...installFakeClaude(script),
      ...createSettingsEnv({
        models: { investigate: useMember('fixer'), fix: useMember('fixer'), review: useMember('critic') },
      }),
    };
    const paused = await cli(['resolve', ticket, '--team', team], env);
    assert.deepEqual([paused.json.outcome, paused.json.gate?.rule], ['needs-person', 8], paused.stderr);
    const { json: result, stderr } = await cli(['resume', paused.json.run, '--reject', '--autonomy', 'full-auto'], env);
    assert.deepEqual([result.outcome, result.proof?.verdict], ['delivered', 'proven'], stderr);
    assert.equal(runGit(root, 'diff', '--name-only', 'main', result.branch), 'src/math.js\ntest/math.test.js');
    const calls = readCallLog()
      .slice(-5)
      .map(({ member, resumed }) => `${member} ${resumed}`);
    assert.deepEqual(calls, ['fixer false', 'fixer true', 'fixer true', 'fixer true', 'critic false']);
    assert.deepEqual(getModelRequests('engineer'), []);
  });

  const limitCases = {
    'never answers': [`return 'All done, trust me.';`, { repeats: 2 }, /reached limits\.repeats \(2\)/],
    'spends too much': [`return 'Thinking.';`, { dollars: 0.005 }, /Cost \$0\.01 reached limits\.dollars \(0\.005\)/],
    'takes too long': [
      'await new Promise(() => setInterval(() => {}, 1000));',
      { minutes: 0.04 },
      /reached limits\.minutes \(0\.04\)/,
    ],
  };
  for (const [name, [script, limits, reason]] of Object.entries<any>(limitCases)) {
    it(`stops at a limit when a member ${name}`, async () => {
      const { cli, ticket } = await createScenario();
      const env = {
        ...installFakeClaude(script),
        ...createSettingsEnv({ limits, models: { classify: useMember('helper') } }),
      };
      const { json } = await cli(['resolve', ticket, '--team', writeTeamFile({ helper: createMember() })], env);
      assert.equal(json.outcome, 'needs-person');
      assert.match(json.reason, reason);
    });
  }

  it('runs no member on code from a fork', async () => {
    const env = { ...installFakeClaude("return 'Ran.';"), FIXPROOF_TEAM: writeTeamFile({ helper: createMember() }) };
    const replies = { inspect: [[reportFindings(COMMENT_FINDING)]], engineer: [FIX_COMMENT] };
    const { review, getModelRequests } = await createPullRequestScenario({ fork: true, env, replies });
    assert.equal((await review()).code, 0);
    assert.doesNotMatch(JSON.stringify(getModelRequests('engineer')[0].tools), /ask_helper/);

    const memberScenario = await createPullRequestScenario({
      fork: true,
      env,
      settings: { models: { inspect: useMember('helper') } },
    });
    assert.match((await memberScenario.review()).json.reason, /member helper\. Members do not work on a fork’s code/);
  });

  it('makes no model request when a step’s member is in an untrusted team file', async () => {
    const { cli, ticket, model } = await createScenario({
      files: { [TEAM_FILE_PATH]: fs.readFileSync(writeTeamFile({ helper: createMember() })) },
    });
    const { code, json } = await cli(
      ['resolve', ticket],
      createSettingsEnv({ models: { review: useMember('helper') } }),
    );
    assert.deepEqual([code, model.requests.length], [2, 0]);
    assert.match(json.reason, /not trusted/);
  });
});
