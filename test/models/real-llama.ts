// Runs `resolve` with a real, very weak model on a llama.cpp server. See docs/models.md for how to start it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Journal } from '../../src/journal/journal.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';

const SERVER_URL = process.env.FIXPROOF_TEST_LLAMA ?? assert.fail('Set FIXPROOF_TEST_LLAMA to the server’s URL.');
const PROTOCOLS = {
  Messages: { provider: 'anthropic', baseUrl: SERVER_URL },
  'Chat Completions': { provider: 'llama.cpp', baseUrl: SERVER_URL },
  Responses: { provider: 'compatible', baseUrl: `${SERVER_URL}/v1/responses` },
};

describe('a weak model on llama.cpp', function () {
  this.timeout(900_000);
  afterEach(closeScenarios);

  for (const [protocol, endpoint] of Object.entries(PROTOCOLS)) {
    it(`stops with an explicit reason through ${protocol}`, async () => {
      const { root, ticket, listBranches } = await createScenario();
      const step = { ...endpoint, model: 'small', timeoutSeconds: 120 };
      const file = path.join(createTempDirectory(), 'config.yaml');
      fs.writeFileSync(
        file,
        JSON.stringify({ models: { classify: step, investigate: step, fix: step, review: step } }),
      );
      const env = { FIXPROOF_CONFIG: file, ANTHROPIC_API_KEY: 'dummy' };
      const { json } = await runFixproof(['resolve', ticket, '--output', 'json'], { cwd: root, env });
      console.log(
        `      ${json.outcome} at ${Journal.open(json.run).state.visit?.step}: ${json.reason} ${JSON.stringify(json.usage)}`,
      );
      assert.match(json.reason, /limits\.repeats|did not reply within|does not fit/);
      assert.equal(json.usage.unpricedRequests, json.usage.requests);
      assert.deepEqual(listBranches(), ['main']);
    });
  }
});
