// What every request of a run carries, whatever the ticket. Run: node bench/prompt.ts
import { runFixproof } from '../test/support/cli.ts';
import { startFakeAnthropic } from '../test/support/models/anthropic-server.ts';
import { createRepository } from '../test/support/repository.ts';
import { getConversationKind, PROJECT, createModelScript, TICKET_TEXT } from '../test/support/models/scripts.ts';

const model = await startFakeAnthropic(createModelScript());
const { code, stderr } = await runFixproof(['resolve', TICKET_TEXT], {
  cwd: createRepository(PROJECT),
  env: model.env,
});
model.close();
if (code !== 0) throw new Error(stderr);

const countJsonBytes = (value) => Buffer.byteLength(JSON.stringify(value));
console.log('Bytes of JSON in each request for a one-line fix');
console.table(
  model.requests.map((request) => ({
    conversation: getConversationKind(request),
    'system prompt and tools': countJsonBytes(request.system) + countJsonBytes(request.tools),
    messages: countJsonBytes(request.messages),
  })),
);
