import assert from 'node:assert/strict';
import { RunFeed } from '../../src/editor/panel/feed.ts';
import { Journal } from '../../src/journal/journal.ts';
import { reduceRunState } from '../../src/journal/state.ts';

describe('RunFeed', () => {
  const request: any = { workflow: 'resolve', ticket: 'x', repoPath: '/nowhere', autonomy: 'guided', deliver: 'pr' };
  const large = 'x'.repeat(1_000_000);
  const ticket: any = { title: 'Big', body: large, comments: [{ body: large }], images: [{ data: large }] };
  const getJsonLength = (message) => JSON.stringify(message).length;

  it('sends the state and then new events, without conversations or images', () => {
    const journal = Journal.create(request, ['intake']);
    const feed = new RunFeed(journal);
    const first: any = feed.createNextMessage({} as any);
    journal.append(
      { type: 'step-entered', step: 'intake' },
      { type: 'recorded', facts: { ticket } },
      {
        type: 'message',
        conversation: 'c',
        turn: '1',
        message: { role: 'user', content: [{ type: 'text', text: large }] },
      },
      { type: 'progress', text: 'Read it' },
    );
    const second: any = feed.createNextMessage({} as any);
    const whole: any = new RunFeed(journal).createNextMessage({} as any);
    assert.deepEqual(second.events.reduce(reduceRunState, first.page.state), whole.page.state);
    assert.ok(getJsonLength(second) < 25_000 && getJsonLength(whole) < 25_000);
  });

  it('sends the state instead of a large batch of events', () => {
    const journal = Journal.create(request, ['intake']);
    const feed = new RunFeed(journal);
    feed.createNextMessage({} as any);
    journal.append({ type: 'step-entered', step: 'intake' });
    journal.append(...Array.from({ length: 20_000 }, (_, n) => ({ type: 'progress' as const, text: `line ${n}` })));
    const message: any = feed.createNextMessage({} as any);
    assert.equal(message.page.state.steps[0].lines.at(-1), 'line 19999');
    assert.ok(getJsonLength(message) < 10_000);
  });
});
