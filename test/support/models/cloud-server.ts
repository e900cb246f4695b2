// Fakes of the Messages API as Bedrock, Vertex AI and Foundry serve it, and of Google's token service, on loopback.
import assert from 'node:assert/strict';
import { crc32 } from 'node:zlib';
import { FakeResponse, startFakeServer } from '../fakes/server.ts';
import { streamReply, validateRequest } from './anthropic-server.ts';

export const CLOUD_KEY = 'dummy-key-for-the-fake-cloud';

const encodeUint32 = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
const appendChecksum = (bytes) => Buffer.concat([bytes, encodeUint32(crc32(bytes))]);

/** Encodes `json` as one message of an AWS event stream. */
function encodeAwsEvent(json) {
  const headers = Buffer.concat(
    Object.entries({ ':message-type': 'event', ':event-type': 'chunk' }).flatMap(([name, value]) => [
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length]),
      Buffer.from(value),
    ]),
  );
  const payload = Buffer.from(JSON.stringify({ bytes: Buffer.from(json).toString('base64') }));
  const lengths = [headers.length + payload.length + 16, headers.length].map(encodeUint32);
  return appendChecksum(Buffer.concat([appendChecksum(Buffer.concat(lengths)), headers, payload]));
}

function createEvents(request): string[] {
  assert.equal(validateRequest(request), undefined);
  const events: string[] = [];
  const response = { writeHead() {}, write: (event) => events.push(event), end() {} };
  streamReply(response, request, { blocks: [{ text: 'Hello' }], usage: { input_tokens: 1e6 } }, 1);
  return events;
}

/** Bedrock and Vertex AI take the model from the path and the version from the body. */
function createPartnerEvents({ body: { anthropic_version, ...body }, params }) {
  assert.ok(anthropic_version);
  assert.deepEqual([body.model, body.cache_control], [undefined, undefined]);
  return createEvents({ ...body, model: params.model });
}

const toEventStream = (events) => new FakeResponse(200, events.join(''), { 'content-type': 'text/event-stream' });

export const startFakeClouds = () =>
  startFakeServer({
    'POST /model/{model}/invoke-with-response-stream': (request) => {
      assert.match(request.params.model, /^(global|us|eu)\.anthropic\./);
      const { authorization } = request.headers;
      if (authorization !== `Bearer ${CLOUD_KEY}` && !authorization.startsWith('AWS4-HMAC-SHA256 Credential=DUMMYID/'))
        return new FakeResponse(403, { message: 'The security token included in the request is invalid.' });
      const events = createPartnerEvents(request).map((event) => encodeAwsEvent(event.split('data: ')[1]));
      return new FakeResponse(200, Buffer.concat(events), { 'content-type': 'application/vnd.amazon.eventstream' });
    },
    'POST /token': () => ({ access_token: CLOUD_KEY, token_type: 'Bearer', expires_in: 3600 }),
    'POST /v1/projects/{project}/locations/{region}/publishers/anthropic/models/{model}:streamRawPredict': (request) =>
      assert.equal(request.headers.authorization, `Bearer ${CLOUD_KEY}`) ?? toEventStream(createPartnerEvents(request)),
    'POST /anthropic/v1/messages': ({ headers, body }) =>
      assert.deepEqual([headers['x-api-key'], headers.authorization], [CLOUD_KEY, undefined]) ??
      toEventStream(createEvents(body)),
  });
