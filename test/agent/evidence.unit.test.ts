import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { verifyEvidence } from '../../src/agent/evidence.ts';

const findQuoteLine = (quote, line, text) => verifyEvidence({ path: 'a', line, quote }, text)?.line;

describe('verifyEvidence', () => {
  const text = 'a();\r\n\r\n  if (x)\r\n    b();\r\na();\r\n';

  it('returns the nearest line that contains the quote', () => {
    assert.deepEqual(
      [findQuoteLine('a();', 2, text), findQuoteLine('a();', 90, text), findQuoteLine('if (x) b();', 1, text)],
      [1, 5, 3],
    );
  });

  it('returns undefined for a missing or blank quote', () => {
    assert.deepEqual(
      [findQuoteLine('c();', 1, text), findQuoteLine(' ', 1, text), findQuoteLine('a();', 1, '')],
      [undefined, undefined, undefined],
    );
  });

  it('keeps the line number of any correct quote', async () => {
    const lines = fc.array(fc.stringMatching(/^ *[ab]{1,3};$/), { minLength: 1 });
    await fc.assert(
      fc.property(
        lines,
        fc.nat(),
        (all, n) => findQuoteLine(all[n % all.length], (n % all.length) + 1, all.join('\n')) === (n % all.length) + 1,
      ),
      { seed: 1 },
    );
  });
});
