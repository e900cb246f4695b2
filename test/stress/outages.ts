import assert from 'node:assert/strict';
import { createModelScript } from '../support/models/scripts.ts';
import { assertNoCrash, formatFinalStatus, createStressFixture } from './support.ts';

export const MODEL_ERRORS = {
  overloaded: [
    { status: 529, message: 'Overloaded', headers: { 'retry-after': '0.01' } },
    /model.*unavailable.*Overloaded/,
  ],
  dropped: [{ breakStream: 'drop' }, /model/],
  'key refused': [{ status: 401, message: 'invalid key' }, /rejected the API key/],
} as const;

/** Fails every model request from number `call` until the run stops. Returns undefined if the run makes fewer. */
export async function stressModelOutage(call, errorKind: keyof typeof MODEL_ERRORS) {
  const [failure, cause] = MODEL_ERRORS[errorKind];
  let isDown = true;
  const script = createModelScript();
  const reply = (request) => (isDown && run.model.requests.length >= call ? failure : script(request));
  const run = await createStressFixture({ replies: { classify: [reply], engineer: [reply], review: [reply] } });
  const stopped = await run.cli(['resolve', '#42']);
  if (run.model.requests.length < call) return undefined;
  assert.equal(stopped.code, 1);
  assert.match(stopped.json.error.message, cause);
  assertNoCrash(stopped);
  isDown = false;
  const { usage } = await run.resumeAndVerify(stopped);
  assert.equal(usage.requests, 4, 'no model request is repeated');
  return formatFinalStatus(stopped);
}

export const HOST_ERRORS = {
  '502': [{ status: 502 }, /502/],
  'response lost': [{ hangUp: true, afterActing: true }, /could not be reached|Check the connection/],
  '401': [{ status: 401, body: { message: 'Bad credentials' } }, /token|Sign in/],
} as const;

/** Fails the fake tracker, code host and git remote, starting at the first request that `isFirst` accepts. */
export async function stressHostOutage(
  isFirst: (request: string, number: number) => boolean,
  errorKind: keyof typeof HOST_ERRORS,
) {
  const [failure, cause] = HOST_ERRORS[errorKind];
  const run = await createStressFixture();
  let [first, isRecovered] = ['', false];
  const test = (request) => !isRecovered && !!(first ||= isFirst(request, run.gh.requests.length) ? request : '');
  run.gh.failNext({ test }, failure);
  run.gh.failNext({ test }, { ...failure, afterActing: false, times: Infinity });
  const stopped = await run.cli(['resolve', '#42']);
  if (!first) return undefined;
  assert.match(stopped.json.reason, cause);
  assertNoCrash(stopped);
  isRecovered = true;
  await run.resumeAndVerify(stopped);
  assert.equal(run.model.requests.length, 4, 'no model request is repeated');
  return `${first}: ${formatFinalStatus(stopped)}`;
}
