import assert from 'node:assert/strict';
import { findBoundary } from '../../src/proof/bisect.ts';

const RESULTS = { F: 'failed', P: 'passed', U: 'unknown' };

async function searchHistory(history, suspects = []) {
  let probeCount = 0;
  const index = await findBoundary(history.length, suspects, async (at) => (probeCount++, RESULTS[history[at]]));
  return { index, probeCount };
}

describe('findBoundary', () => {
  it('finds every boundary, although older commits cannot run the test', async () => {
    for (let failedCount = 1; failedCount < 70; failedCount++) {
      const history = 'F'.repeat(failedCount) + 'PP' + 'U'.repeat(900);
      for (const suspects of [[], [3, 40, 500]]) {
        const { index, probeCount } = await searchHistory(history, suspects);
        assert.equal(index, failedCount - 1);
        assert.ok(probeCount < 16, `${probeCount} probes`);
      }
    }
  });

  it('needs three probes if the newest suspect is the cause', async () => {
    const history = 'F'.repeat(5001) + 'P'.repeat(5000);
    assert.deepEqual(await searchHistory(history, [5000, 9000]), { index: 5000, probeCount: 3 });
  });

  it('names no commit unless its parent passes', async () => {
    for (const history of ['FFFF', 'FFUU', 'FFFFUPPPPPPP'])
      assert.equal((await searchHistory(history)).index, undefined);
  });
});
