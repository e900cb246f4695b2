import assert from 'node:assert/strict';
import path from 'node:path';
import { getBedrockRegion, parseVertexUrl, toBedrockModelId } from '../../src/models/cloud/endpoints.ts';
import { connectModel } from '../../src/models/connect.ts';
import { resolveBaseUrl } from '../../src/models/providers.ts';
import { createContext, useFakeServers } from '../integrations/setup.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { CLOUD_KEY, startFakeClouds } from '../support/models/cloud-server.ts';
import { createRepository, writeFiles } from '../support/repository.ts';

const QUESTION = { role: 'user', content: [{ type: 'text', text: 'Hi' }] };
const AWS_KEYS = { AWS_ACCESS_KEY_ID: 'DUMMYID', AWS_SECRET_ACCESS_KEY: 'dummy-secret' };

describe('cloud providers', () => {
  const start = useFakeServers();
  let server;

  beforeEach(async () => {
    server = await start(startFakeClouds());
    const directory = createTempDirectory('google');
    const credentials = {
      type: 'external_account',
      audience: 'dummy',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `${server.url}/token`,
      credential_source: { file: path.join(directory, 'subject') },
    };
    writeFiles(directory, { subject: 'dummy', 'credentials.json': JSON.stringify(credentials) });
    Object.assign(process.env, {
      // The SDKs' default credential chains would contact the clouds' metadata servers.
      AWS_EC2_METADATA_DISABLED: 'true',
      METADATA_SERVER_DETECTION: 'none',
      NO_PROXY: '127.0.0.1',
      GOOGLE_APPLICATION_CREDENTIALS: path.join(directory, 'credentials.json'),
      GOOGLE_CLOUD_PROJECT: 'default-project',
      ANTHROPIC_API_KEY: 'dummy-key-for-anthropic-only',
    });
  });

  /** Sends two turns of one conversation, and returns the second reply and request. */
  async function sendTurns(provider, urlPath, env = {}, model = 'claude-sonnet-5-6') {
    Object.assign(process.env, env);
    const step = {
      provider,
      model,
      baseUrl: `${server.url}${urlPath}`,
      effort: 'default',
      timeoutSeconds: 30,
    } as const;
    const connected = await connectModel(step, createContext());
    const options = { signal: new AbortController().signal, onConnect() {}, onText() {} };
    const send = (...messages) => connected.send({ system: 'Be brief.', tools: [], messages, cache: true }, options);
    const { message, usage } = await send(QUESTION, (await send(QUESTION)).message, QUESTION);
    const request = server.requests.at(-1);
    assert.deepEqual(message.content.at(-1), { type: 'text', text: 'Hello' });
    assert.deepEqual([request.body.thinking.type, request.body.max_tokens], ['adaptive', 128_000]);
    assert.equal(JSON.stringify(request.body).split('cache_control').length, 2);
    assert.doesNotMatch(JSON.stringify(request.headers), /anthropic-only/);
    return { request, cost: usage.costUsd.toFixed(2) };
  }

  it('signs Bedrock requests for the region, and stays in its geography', async () => {
    const { request, cost } = await sendTurns('bedrock', '', { ...AWS_KEYS, AWS_REGION: 'eu-west-1' });
    assert.match(request.headers.authorization, /\/eu-west-1\/bedrock\/aws4_request/);
    assert.deepEqual([request.params.model, cost], ['eu.anthropic.claude-sonnet-5-6', '2.20']);
  });

  it('uses a Bedrock API key and an inference profile as given', async () => {
    const model = 'global.anthropic.claude-sonnet-5-6';
    const { request, cost } = await sendTurns('bedrock', '', { AWS_BEARER_TOKEN_BEDROCK: CLOUD_KEY }, model);
    assert.deepEqual([request.params.model, cost], [model, '2.00']);
  });

  it('reports rejected and unreadable credentials without retrying', async () => {
    const env = { AWS_BEARER_TOKEN_BEDROCK: 'dummy-wrong-key' };
    await assert.rejects(sendTurns('bedrock', '', env), { code: 'auth', message: /security token/ });
    server.failNext(/token/, { status: 400, body: { error: 'invalid_grant' } });
    await assert.rejects(sendTurns('vertex', '/v1'), { code: 'auth', message: /gcloud auth.*invalid_grant/ });
  });

  it('calls Vertex AI with application default credentials', async () => {
    const { request, cost } = await sendTurns('vertex', '/v1/projects/shop', { CLOUD_ML_REGION: 'us-east5' });
    assert.deepEqual([request.params.project, request.params.region, cost], ['shop', 'us-east5', '2.20']);
  });

  it('calls Foundry with its own key', async () => {
    const env = { ANTHROPIC_FOUNDRY_API_KEY: CLOUD_KEY, ANTHROPIC_FOUNDRY_RESOURCE: 'overridden' };
    assert.equal((await sendTurns('foundry', '/anthropic', env)).cost, '2.00');
  });

  for (const [provider, urlPath] of Object.entries({ bedrock: '', vertex: '/v1', foundry: '/anthropic' })) {
    it(`reaches ${provider} from the bundle`, async () => {
      const step = { provider, baseUrl: `${server.url}${urlPath}` };
      const models = Object.fromEntries(['classify', 'investigate', 'fix', 'review'].map((name) => [name, step]));
      const directory = createTempDirectory('settings');
      writeFiles(directory, { 'settings.yaml': JSON.stringify({ models }) });
      const env = { ...process.env, ...AWS_KEYS, AWS_REGION: 'us-east-1', ANTHROPIC_FOUNDRY_API_KEY: CLOUD_KEY };
      const { json } = await runFixproof(['resolve', 'The sum is wrong.', '--deliver', 'patch', '--output', 'json'], {
        cwd: createRepository({ a: '1' }),
        env: { ...env, FIXPROOF_CONFIG: path.join(directory, 'settings.yaml') },
      });
      assert.ok(json.usage.costUsd > 0, JSON.stringify(json));
    });
  }

  it('derives endpoints, regions and model ids, and guesses no region', () => {
    const resolve = (provider) => resolveBaseUrl({ provider, baseUrl: '' }, createContext());
    assert.throws(() => resolve('bedrock'), { code: 'bad-config', message: /Set AWS_REGION/ });
    Object.assign(process.env, { AWS_REGION: 'ap-south-1', CLOUD_ML_REGION: 'eu', ANTHROPIC_FOUNDRY_RESOURCE: 'acme' });
    assert.equal(toBedrockModelId('claude-opus-5-6', resolve('bedrock')), 'global.anthropic.claude-opus-5-6');
    const mantleUrl = 'https://bedrock-mantle.us-west-2.api.aws/anthropic';
    assert.deepEqual(
      [getBedrockRegion(mantleUrl), toBedrockModelId('claude-opus-5-6', mantleUrl)],
      ['us-west-2', 'anthropic.claude-opus-5-6'],
    );
    assert.equal(parseVertexUrl(resolve('vertex')).region, 'eu');
    assert.equal(parseVertexUrl('https://aiplatform.googleapis.com/v1').region, 'global');
    assert.equal(resolve('foundry'), 'https://acme.services.ai.azure.com/anthropic');
  });
});
