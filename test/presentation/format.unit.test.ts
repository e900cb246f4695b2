import assert from 'node:assert/strict';
import { formatDollars, formatOutcomeCounts, formatUsageCost } from '../../src/presentation/format.ts';

describe('formatDollars', () => {
  const amounts = [0, 0.0004, 0.0456, 1.2345];

  it('prints three decimals by default', () => {
    assert.deepEqual(
      amounts.map((amount) => formatDollars(amount)),
      ['$0.000', '$0.000', '$0.046', '$1.234'],
    );
  });

  it('prints two decimals with compact, except for small amounts', () => {
    assert.deepEqual(
      amounts.map((amount) => formatDollars(amount, { compact: true })),
      ['$0.00', '< $0.001', '$0.046', '$1.23'],
    );
  });
});

describe('formatUsageCost', () => {
  it('counts the requests that have no price', () => {
    const usage = { costUsd: 0.5, unpricedRequests: 2 };
    assert.equal(formatUsageCost(usage), '$0.500 + 2 at an unknown price');
    assert.equal(formatUsageCost(usage, { compact: true }), '$0.50 + 2 unpriced');
  });
});

describe('formatOutcomeCounts', () => {
  it('counts outcomes in order of first occurrence', () => {
    assert.equal(formatOutcomeCounts(['failed', 'delivered', 'failed']), '2 failed, 1 delivered');
  });
});
