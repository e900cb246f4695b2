import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { registerSecret } from '../../src/common/secrets/known-secrets.ts';
import { Journal } from '../../src/journal/journal.ts';
import { isRunLocked, acquireRunLock } from '../../src/journal/run-lock.ts';
import { reduceRunState } from '../../src/journal/state.ts';

const REQUEST = { workflow: 'resolve', ticket: 'x', repoPath: '/r', autonomy: 'guided', deliver: 'pr' } as const;
const GATE: any = { id: '1:step', step: 'intake', kind: 'step', title: 'Go?', offers: [] };

function createStartedJournal() {
  const journal = Journal.create(REQUEST, ['intake', 'fix']);
  journal.append({ type: 'step-entered', step: 'intake' });
  return { journal, file: path.join(journal.directory, 'journal.jsonl') };
}

describe('Journal', () => {
  it('applies each write atomically and accepts appends after truncation at any byte', async () => {
    const text = fc.string({ unit: 'grapheme', maxLength: 4 });
    const writes = fc.array(fc.array(text, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 });
    const property = fc.property(writes, (all) => {
      const { journal, file } = createStartedJournal();
      const initialSize = fs.statSync(file).size;
      const endOffsets = all.map((texts) => {
        journal.append(...texts.map((text) => ({ type: 'progress', text }) as const));
        return fs.statSync(file).size;
      });
      const bytes = fs.readFileSync(file);
      for (let length = initialSize; length <= bytes.length; length++) {
        fs.writeFileSync(file, bytes.subarray(0, length));
        const reopened = Journal.open(journal.id);
        reopened.append({ type: 'progress', text: 'after' });
        // A write that lacks only its final newline is complete.
        const completeWrites = all.filter((_, index) => endOffsets[index] - 1 <= length);
        assert.deepEqual(reopened.state.steps[0].lines, [...completeWrites.flat(), 'after']);
        assert.deepEqual(Journal.open(journal.id).state, reopened.state);
      }
    });
    await fc.assert(property, { seed: 9, numRuns: 5 });
  });

  it('gives two readers the same state, in which the first gate decision wins', () => {
    const { journal } = createStartedJournal();
    const other = Journal.open(journal.id);
    journal.append({ type: 'gate-opened', gate: GATE });
    other.append({ type: 'gate-decided', gate: GATE.id, decision: { choice: 'reject' } });
    journal.append({ type: 'gate-decided', gate: GATE.id, decision: { choice: 'approve' } });
    other.refresh();
    assert.deepEqual(other.state, journal.state);
    assert.deepEqual(journal.state.decisions, { [GATE.id]: { choice: 'reject' } });
  });

  it('excludes time at a gate and time before a resume from the active time', () => {
    const events: any[] = [
      { at: 0, type: 'started', run: 'r', request: REQUEST, steps: ['intake'] },
      { at: 10, type: 'step-entered', step: 'intake' },
      { at: 30, type: 'gate-opened', gate: GATE },
      { at: 5000, type: 'gate-decided', gate: GATE.id, decision: { choice: 'approve' } },
      { at: 9000, type: 'resumed' },
      { at: 9005, type: 'ended', outcome: 'delivered', reason: '' },
    ];
    const state = events.reduce(reduceRunState, undefined);
    assert.deepEqual([state.ms, state.steps[0].ms, state.steps[0].status], [35, 25, 'done']);
  });

  it('never stores a known secret', () => {
    const { journal, file } = createStartedJournal();
    journal.append({ type: 'progress', text: `failed with ${registerSecret('dummy-token-0123456789')}` });
    assert.doesNotMatch(fs.readFileSync(file, 'utf8'), /dummy-token/);
  });

  it('rejects a newer format and an invalid run id', () => {
    const { journal, file } = createStartedJournal();
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('"format":1', '"format":99'));
    assert.throws(() => Journal.open(journal.id), /newer Fixproof/);
    assert.throws(() => Journal.open('../..'), /no run/);
  });

  it('ignores the lock of a dead process whose id was reused', () => {
    const { id, directory } = createStartedJournal().journal;
    const getClaimPath = (pid) => path.join(directory, 'owners', `driver.${pid}`);
    fs.mkdirSync(path.join(directory, 'owners'));
    for (const pid of [process.pid, process.ppid]) fs.writeFileSync(getClaimPath(pid), '');
    assert.equal(isRunLocked(id), true);
    fs.utimesSync(getClaimPath(process.ppid), 1, 1);
    assert.equal(isRunLocked(id), false);
    acquireRunLock(id)();
  });

  it('grants the run lock to one holder at a time', () => {
    const { id } = createStartedJournal().journal;
    const release = acquireRunLock(id);
    assert.throws(() => acquireRunLock(id), { code: 'busy' });
    release();
    assert.equal(isRunLocked(id), false);
  });
});
