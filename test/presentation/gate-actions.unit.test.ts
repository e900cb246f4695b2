import assert from 'node:assert/strict';
import { formatUsageCost } from '../../src/presentation/format.ts';
import { listGateActions } from '../../src/presentation/gate-actions.ts';
import { getRunStatus, listRunsNeedingAttention } from '../../src/presentation/labels.ts';

const createState = (overrides = {}): any => ({
  autonomy: 'guided',
  request: { workflow: 'resolve', deliver: 'pr', ticket: '#1' },
  repository: { remote: {} },
  ticket: { url: 'https://example.invalid/1' },
  ...overrides,
});
const listActions = (gate, overrides?) =>
  listGateActions({ kind: 'step', offers: [], ...gate }, createState(overrides));

describe('listGateActions', () => {
  const diffGate = { step: 'approve', offers: ['choose-delivery'] };

  it('offers to push at the last gate before the push, and only there', () => {
    assert.equal(listActions(diffGate).approve.label, 'Accept change');
    assert.equal(
      listActions(diffGate, { autonomy: 'confirm-diff', extraGates: ['publishing'] }).approve.label,
      'Accept change',
    );
    const atPush = listActions({ ...diffGate, step: 'deliver' });
    assert.deepEqual([atPush.approve.label, atPush.publicEffect], ['Push and open pull request', undefined]);
    const atDiff = listActions(diffGate, { autonomy: 'confirm-diff' });
    assert.equal(atDiff.approve.label, 'Push and open pull request');
    assert.match(atDiff.publicEffect, /comments on the ticket/);
    assert.equal(
      listActions({ step: 'investigate' }, { autonomy: 'confirm-plan' }).approve.label,
      'Write the fix, then open pull request',
    );
  });

  it('names each rejection by its effect, and never sends a reply to a public comment', () => {
    const gates = [
      diffGate,
      { step: 'report' },
      { kind: 'guardrail', diff: '' },
      { kind: 'guardrail', cancelsOnReject: true },
    ];
    assert.deepEqual(
      gates.map((gate) => listActions(gate).rejectLabel),
      ['Discard run', 'Don’t post', 'Refuse this edit', 'Discard run'],
    );
    assert.equal(listActions({ step: 'report' }).replyLabel, undefined);
  });

  it('counts the findings that are not dismissed', () => {
    const findings = ['a', 'b', 'c', 'd'].map((id) => ({ id, status: 'open' }));
    assert.equal(
      listActions({ step: 'inspect' }, { remarks: findings, remarkChoices: { b: 'dismiss' } }).approve.label,
      'Fix 3 findings',
    );
  });

  it('does not recommend approving a weakened or failing change', () => {
    const verdicts = ['proven', 'weakened', 'failing'];
    assert.deepEqual(
      verdicts.map((verdict) => listActions(diffGate, { proof: { verdict } }).isApprovalPrimary),
      [true, false, false],
    );
  });
});

describe('run labels', () => {
  const getStatusText = (overrides) => getRunStatus(createState(overrides), false).text;

  it('describes an undone change and a run that was stopped with its pull request open', () => {
    const applied = { ending: { outcome: 'delivered' }, delivery: 'patch' };
    assert.equal(getStatusText({ ...applied, appliedChange: { isUndone: true } }), 'Undone');
    assert.equal(getStatusText({ ...applied, appliedChange: { isUndone: false } }), 'Delivered');
    const stopped = { ending: { outcome: 'cancelled' }, pullRequest: { url: 'u' } };
    assert.equal(getStatusText(stopped), 'Pull request opened');
    assert.equal(getStatusText({ ...stopped, request: { workflow: 'review' } }), 'Stopped');
  });

  it('lists a failed run until it is dismissed or its ticket has a later run', () => {
    const createRun = (startedAt, outcome, overrides = {}) => ({
      owned: false,
      state: createState({ startedAt, ending: { outcome }, ...overrides }),
    });
    const failed = createRun(1, 'failed');
    assert.deepEqual(listRunsNeedingAttention([failed, createRun(0, 'delivered')]), [failed]);
    assert.deepEqual(listRunsNeedingAttention([failed, createRun(2, 'delivered')]), []);
    assert.deepEqual(listRunsNeedingAttention([createRun(1, 'failed', { isDismissed: true })]), []);
  });

  it('shows no amount for work that has no known price', () => {
    assert.equal(formatUsageCost({ costUsd: 0, unpricedRequests: 4 }, { compact: true }), 'cost unknown');
  });
});
