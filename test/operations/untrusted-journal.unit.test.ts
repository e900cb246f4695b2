import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { parseUntrustedJournal } from '../../src/operations/transfer/untrusted-journal.ts';

const storedEvents = fs
  .readFileSync(path.join(import.meta.dirname, '../journal/fixtures/format-1.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const [startEvent, ...laterEvents] = storedEvents.slice(
  0,
  storedEvents.findIndex(({ step }) => step === 'deliver'),
);
const { ticket } = laterEvents.find(({ facts }) => facts?.ticket).facts;

const parseEvents = (events) => parseUntrustedJournal(events.map((event) => JSON.stringify(event)).join('\n'), 'file');
const parseWithEvent = (event) => parseEvents([startEvent, ...laterEvents, { at: 1, ...event }]);
const createRecordedEvent = (update) => ({ type: 'recorded', facts: update });

describe('parseUntrustedJournal', () => {
  it('retains only the allowed events, run data and request options', () => {
    const { events, request, step } = parseEvents([startEvent, ...laterEvents]);
    const types = new Set(events.map(({ type }) => type));
    const keys = new Set(events.flatMap((event: any) => Object.keys(event.facts ?? {})));
    const allowedKeys = ['ticket', 'hiddenText', 'classification', 'findings', 'fix', 'keptAttempt', 'rounds'];
    assert.deepEqual(types, new Set(['step-entered', 'progress', 'guarded', 'recorded', 'message', 'used']));
    assert.deepEqual(keys.difference(new Set(allowedKeys)), new Set());
    assert.deepEqual([request, step], [{ deliver: 'pr' }, 'fix']);
  });

  const message = { type: 'message', conversation: 'a', turn: '1', message: { role: 'user', content: [] } };
  const invalidCases: [string, object, RegExp][] = [
    ['a step of another workflow', { type: 'step-entered', step: 'watch' }, /line \d+: step/],
    ['a retry count of another workflow', createRecordedEvent({ rounds: { watch: 1 } }), /rounds/],
    ['a negative retry count', createRecordedEvent({ rounds: { prove: -1 } }), /rounds\.prove/],
    ['a negative timestamp', { type: 'progress', text: '', at: -1 }, /line \d+: at/],
    ['a negative cost', { type: 'used', model: 'm', usage: { costUsd: -1 } }, /usage\.costUsd/],
    ['an answer of unknown shape', { ...message, answer: { tree: 'a' } }, /answer/],
    ['an unknown ticket source', createRecordedEvent({ ticket: { ...ticket, source: 'other' } }), /unknown source/],
    ['a ticket id with a space', createRecordedEvent({ ticket: { ...ticket, id: 'a b' } }), /ticket\.id/],
    ['a ticket URL that is not HTTP', createRecordedEvent({ ticket: { ...ticket, url: 'file:///a' } }), /ticket\.url/],
    ['a base that is not an object id', createRecordedEvent({ repository: { baseCommit: 'HEAD' } }), /baseCommit/],
    ['a tree that is not an object id', createRecordedEvent({ change: { tree: '--help' } }), /change\.tree/],
    ['a path as the selected attempt', createRecordedEvent({ keptAttempt: '../a' }), /keptAttempt/],
  ];
  for (const [name, event, expected] of invalidCases) {
    it(`rejects ${name}`, () => assert.throws(() => parseWithEvent(event), { code: 'usage', message: expected }));
  }

  it('accepts request.attempts from 1 to 20', () => {
    const parseAttempts = (attempts) =>
      parseEvents([{ ...startEvent, request: { ...startEvent.request, attempts } }, ...laterEvents]).request.attempts;
    assert.deepEqual([1, 20].map(parseAttempts), [1, 20]);
    for (const attempts of [0, 1.5, 21]) assert.throws(() => parseAttempts(attempts), /request\.attempts/);
  });
});
