import assert from 'node:assert/strict';
import { Journal } from '../../../src/journal/journal.ts';
import { queueMessage, submitDecision } from '../../../src/operations/conversation/messages.ts';

describe('messages to a run', () => {
  const request: any = { workflow: 'review', ticket: '', repoPath: '/nowhere', autonomy: 'guided', deliver: 'pr' };

  it('sends a reply at a consent gate to the model, because the gate only takes the choice', async () => {
    const journal = Journal.create(request, ['fix']);
    const gate: any = { id: '1:x', step: 'fix', kind: 'command', title: 'Install?', offers: [] };
    journal.append({ type: 'gate-opened', gate });
    await submitDecision(journal, gate, { choice: 'reply', text: 'Use the standard library.' });
    assert.deepEqual([journal.state.userMessageCount, journal.state.decisions], [1, { '1:x': { choice: 'reply' } }]);
  });

  it('refuses a message that is empty, is too long or could reach no model, and records nothing', async () => {
    const journal = Journal.create(request, ['fix']);
    await assert.rejects(queueMessage(journal, { text: ' ' }), /is empty/);
    await assert.rejects(queueMessage(journal, { text: 'x'.repeat(50_001) }), /the limit is 50000/);
    journal.append({ type: 'ended', outcome: 'nothing-to-do', reason: 'No findings.' });
    await assert.rejects(queueMessage(journal, { text: 'Look again.' }), /has nothing to revise/);
    assert.equal(journal.state.userMessageCount, undefined);
  });
});
