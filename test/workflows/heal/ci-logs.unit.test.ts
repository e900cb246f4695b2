import assert from 'node:assert/strict';
import {
  extractLogExcerpt,
  findInfrastructureError,
  findSourceLocations,
} from '../../../src/workflows/heal/ci-logs.ts';
import { classifyFailure } from '../../../src/workflows/heal/failure-type.ts';

describe('classifyFailure and CI log parsing', () => {
  it('classifies the messages of common tools', () => {
    const cases: any[] = [
      ['lint', 'a.js:1:7 error x is assigned a value but never used no-unused-vars', 'lint'],
      ['lint', 'a.py:3:1: E111 indentation is not a multiple of 4', 'indentation'],
      ['build', "a.ts(1,9): error TS1005: ';' expected.", 'syntax'],
      ['build', "a.ts(1,9): error TS2307: Cannot find module './b'", 'import'],
      ['build', 'error[E0308]: mismatched types', 'type'],
      ['test', "SyntaxError: The requested module './a.js' does not provide an export named 'b'", 'import'],
      ['test', "AssertionError: expected [Function] to throw 'TypeError'", 'logic'],
    ];
    assert.deepEqual(
      cases.map(([kind, text]) => [kind, text, classifyFailure(kind, 'check', text)]),
      cases,
    );
  });

  it('extracts the errors of a long log, and reports a network error only if no test failed', async () => {
    const noise = 'compiling\n'.repeat(50_000);
    const excerpt = await extractLogExcerpt(
      `${noise}  File "D:\\a\\w\\api\\price.py", line 7\nKeyError: 1\n${noise}Post job cleanup.\nerror: x`,
    );
    assert.ok(excerpt.length < 1000 && !excerpt.includes('error: x'));
    assert.deepEqual(findSourceLocations(excerpt, ['api/price.py']), [{ path: 'api/price.py', line: 7 }]);
    assert.ok(findInfrastructureError('npm error code ECONNRESET'));
    assert.equal(findInfrastructureError('AssertionError: got 503 Service Unavailable'), undefined);
  });
});
