import assert from 'node:assert/strict';
import { test } from 'node:test';
import { split, withTip } from '../src/split.js';

test('adds a tip', () => {
  assert.equal(withTip(2000, 15), 2300);
});

test('splits a bill evenly', () => {
  assert.deepEqual(split(9000, 3), [3000, 3000, 3000]);
});

test('refuses a bill with nobody to pay it', () => {
  assert.throws(() => split(9000, 0), RangeError);
});
