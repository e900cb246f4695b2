import assert from 'node:assert/strict';
import { TranscriptBuilder } from '../../src/presentation/transcript-builder.ts';
import { MAX_SECTION_ENTRIES, mergeEntries } from '../../src/presentation/transcript.ts';

const createMessage = (role, content, details = {}) => ({
  type: 'message',
  conversation: 'c',
  turn: '1',
  message: { role, content },
  ...details,
});
const createCall = (id, name, input) => ({ type: 'tool-call', id, name, input });
const createResult = (id, text, details = {}) => ({ type: 'tool-result', id, text, isError: false, ...details });
const buildTranscript = (events): any[] => mergeEntries([], new TranscriptBuilder().consumeEvents(events));

describe('TranscriptBuilder', () => {
  const gate = {
    id: 'g',
    step: 'fix',
    kind: 'guardrail',
    title: 'Allow Fixproof to write Dockerfile?',
    diff: '+FROM x',
  };
  const events = [
    { type: 'step-entered', step: 'fix' },
    { type: 'progress', text: 'Two lines' },
    createMessage('assistant', [
      { type: 'text', text: 'Two\nlines' },
      createCall('1', 'run', { command: 'npm test' }),
      createCall('2', 'edit', { path: 'a.js', old: 'x\ny\n', new: 'x\nz\n' }),
      createCall('3', 'constructor', null),
    ]),
    { type: 'progress', text: 'Running npm test', isToolCall: true },
    { type: 'gate-opened', gate },
    { type: 'gate-decided', gate: 'g', decision: { choice: 'reply', text: 'No containers.' } },
    { type: 'gate-decided', gate: 'g', decision: { choice: 'approve' } },
    createMessage('user', [
      createResult('1', 'Exit code 0.', { exitCode: 1 }),
      createResult('2', 'OK'),
      createResult('3', 'No.', { isError: true }),
    ]),
    { type: 'step-entered', step: 'prove' },
    { type: 'user-message', text: 'Rename it.', attachments: [{ name: 'a.js:1', text: 'x' }] },
  ];

  it('shows each call with its result, and each guardrail decision with its outcome', () => {
    const entries = buildTranscript(events);
    assert.deepEqual(
      entries.map(({ kind, text, title, statusText, status, outcome }) => [
        kind,
        text ?? title,
        statusText ?? status ?? outcome,
      ]),
      [
        ['model', 'Two\nlines', undefined],
        ['tool', 'Run npm test', 'exit code 1'],
        ['tool', 'Edit a.js', 'succeeded'],
        ['tool', 'constructor', 'not done'],
        ['guardrail', 'write Dockerfile', 'refused'],
        ['user', 'No containers.', undefined],
        ['user', 'Rename it.', undefined],
      ],
    );
    assert.deepEqual([entries[1].status, entries[2].diff, entries.at(-1).isQueued], ['failed', ' x\n-y\n+z', true]);
  });

  it('moves a message to the step whose model receives it', () => {
    const delivery = [
      { type: 'recorded', facts: { handledMessageCount: 1 } },
      { type: 'step-entered', step: 'fix' },
      createMessage('user', [], { userMessageCount: 1 }),
    ];
    const { section, isQueued } = buildTranscript([...events, ...delivery]).at(-1);
    assert.deepEqual([section, isQueued], ['fix', false]);
  });

  it('builds the same entries from one event at a time', () => {
    const builder = new TranscriptBuilder();
    const entries = events.reduce((merged, event: any) => mergeEntries(merged, builder.consumeEvents([event])), []);
    assert.deepEqual(entries, buildTranscript(events));
  });

  it('reads the exit code from the text of a journal without `exitCode`', () => {
    const call = createMessage('assistant', [createCall('1', 'run', { command: 'x' })]);
    const [{ statusText }] = buildTranscript([
      call,
      createMessage('user', [createResult('1', 'Exit code 0.\nExit code 2.')]),
    ]);
    assert.equal(statusText, 'exit code 2');
  });

  it('keeps a bounded number of bounded entries for 20,000 events', () => {
    const output = 'x'.repeat(50_000);
    const calls = Array.from({ length: 10_000 }, (_, n) => [
      createMessage('assistant', [createCall(`${n}`, 'run', { command: `step ${n}` })]),
      createMessage('user', [createResult(`${n}`, output, { exitCode: 0 })]),
    ]);
    const entries = buildTranscript(calls.flat());
    assert.deepEqual([entries.length, entries.at(-1).input], [MAX_SECTION_ENTRIES, 'step 9999']);
    assert.ok(JSON.stringify(entries).length < 1_000_000);
  });
});
