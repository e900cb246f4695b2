import assert from 'node:assert/strict';
import { isStyleChange } from '../../../src/workflows/change/sensitive-change.ts';

describe('isStyleChange', () => {
  const source =
    'export const AuthLayout = ({ user }) =>\n  user ? <main className="p-2"><Outlet /></main> : <Navigate to="/login" />;\n';
  const cases: [string, string, boolean][] = [
    ['className="p-2"', 'className={clsx({ wide: true }, "p-4")} style={{ gap: 8 }}', true],
    ['<Outlet />', '\n<div class="card"><Outlet /></div>', true],
    ['user ?', 'true ?', false],
    ['"/login"', '"/"', false],
    ['<Outlet />', '<div onClick={signOut}><Outlet /></div>', false],
  ];
  for (const [old, replacement, expected] of cases) {
    it(`is ${expected} for ${replacement.trim()}`, () => {
      assert.equal(isStyleChange('src/AuthLayout.tsx', source, source.replace(old, replacement)), expected);
    });
  }

  it('is false for a file without markup', () => {
    assert.equal(isStyleChange('auth.py', 'if a:\n  b()\n  c()\n', 'if a:\n  b()\nc()\n'), false);
  });
});
