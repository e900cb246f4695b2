import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { commitFiles, createRepository } from '../support/repository.ts';
import { getTicketContext, SHOP_FILES } from './support.ts';

const repeatLines = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join('\n');

describe('buildTicketContext', () => {
  it('includes a chosen definition and what it calls, and ignores a path that is no candidate', async () => {
    const filler = repeatLines(60, (n) => `def other${n}():\n    return ${n}\n`);
    const root = createRepository({
      'shop/invoice.py': `def print_invoice(total):\n    return str(total)\n\n${filler}`,
      'shop/money.py': `class Money:\n    def cents(self):\n        return scale(self.value)\n\n${filler}\ndef scale(value):\n    return value * 10\n`,
      '.env': 'TOKEN=1',
    });
    const { text } = await getTicketContext(root, 'print_invoice shows a wrong value', undefined, [
      'shop/money.py: cents',
      '.env',
    ]);
    assert.match(text, /^shop\/money\.py\n[^]*return scale[^]*value \* 10[^]*def print_invoice/);
    assert.doesNotMatch(text, /TOKEN|other30/);
  });

  it('includes the entire matching function, the imports and most similar case of its test, and the changelog', async () => {
    const filler = repeatLines(40, (n) => `    def other${n}(self):\n        return self.value + ${n}\n`);
    const cases = repeatLines(40, (n) => `def test_other${n}():\n    assert Money().other${n}()\n`);
    const docstring = `        """\n${repeatLines(12, () => '        Prose.')}\n        """`;
    const root = createRepository({
      'shop/money.py':
        `class Money:\n${filler}\n    @cached\n    def round_cents(self):\n${docstring}\n        return int(self.value)\n`.replaceAll(
          '\n',
          '\r\n',
        ),
      'tests/test_money.py': `# Licence\nfrom shop.money import Money\n\n${cases}\ndef test_round_cents():\n    assert Money().round_cents() == 0\n`,
      'CHANGELOG.md': '# Unreleased\n\n- Faster\n',
    });
    assert.deepEqual(await getTicketContext(root, '`round_cents` truncates'), {
      files: ['shop/money.py', 'tests/test_money.py'],
      excerptedFiles: ['shop/money.py', 'tests/test_money.py', 'CHANGELOG.md'],
      text: [
        'shop/money.py\n1\tclass Money:\n…\n122\t    @cached\n123\t    def round_cents(self):\n…\n138\t        return int(self.value)',
        'tests/test_money.py\n2\tfrom shop.money import Money\n…\n124\tdef test_round_cents():\n125\t    assert Money().round_cents() == 0',
        'CHANGELOG.md\n1\t# Unreleased\n2\t\n3\t- Faster',
      ].join('\n\n'),
    });
  });

  it('includes a long function in full, and omits long comments and imports that the ticket repeats', async () => {
    const comment = repeatLines(12, () => '# if it rains');
    const steps = repeatLines(110, (n) => `    step_${n} = prepare(${n}, ${n})`);
    const code = `from shop.ledger import Ledger\n\n${comment}\ndef run():\n${steps}\n    refund()\n`;
    const { text } = await getTicketContext(
      createRepository({ 'a.py': code }),
      'Refund fails\nfrom shop.ledger import Ledger',
    );
    const numbers = text.match(/^\d+/gm).map(Number);
    assert.deepEqual([numbers[0], numbers.length], [15, 112]);
  });

  it('omits a changelog without a section for unreleased changes', async () => {
    const { text } = await getTicketContext(
      createRepository({ ...SHOP_FILES, 'CHANGELOG.md': '# 1.0\n\n- Faster\n' }),
      '`pay` charges twice',
    );
    assert.doesNotMatch(text, /CHANGELOG/);
  });

  it('includes a small file in full', async () => {
    const { text } = await getTicketContext(createRepository(SHOP_FILES), '`pay` charges twice');
    assert.match(text, /^src\/checkout\.js\n1\timport .*\n2\texport const pay/);
  });

  it('grows to at most 14,000 bytes when ranking confidence is low', async () => {
    const code = repeatLines(
      60,
      (n) => `function wobble${n}() {\n${repeatLines(8, () => '  ünstable(wobble, "日本語");')}\n}`,
    );
    const tests = repeatLines(60, (n) => `it('wobbles ${n}', () => {\n${repeatLines(40, () => '  wobble();')}\n});`);
    const files = Array.from({ length: 12 }, (_, n) => [`src/${'long/'.repeat(20)}m${n}.js`, code]);
    const root = createRepository({ ...Object.fromEntries(files), 'test/m.js': tests, NEWS: code });
    const size = Buffer.byteLength((await getTicketContext(root, 'Wobble')).text);
    assert.ok(size > 9000 && size <= 14_000, `${size} bytes`);
  });

  it('omits secret files and their symlink aliases', async () => {
    const root = createRepository({
      'src/db.js': 'export const connect = () => env.DATABASE_URL;\n',
      '.env': 'DATABASE_URL=leak\n',
      'deploy/live.cfg': 'DATABASE_URL=leak\n',
      'vault/db.cfg': 'DATABASE_URL=leak\n',
      'private/db.js': 'export const DATABASE_URL = "leak";\n',
    });
    const links = {
      'src/env.js': '../.env',
      '.env.production': 'current',
      current: 'deploy/live.cfg',
      '.aws': 'vault/',
    };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(root, name));
    commitFiles(root, {});
    const ticket = 'DATABASE_URL in src/env.js, deploy/live.cfg, vault/db.cfg, private/db.js and .env';
    assert.deepEqual(await getTicketContext(root, ticket, { deny: ['private/'], ask: [], allow: [] }), {
      files: ['src/db.js'],
      excerptedFiles: ['src/db.js'],
      text: 'src/db.js\n1\texport const connect = () => env.DATABASE_URL;',
    });
  });
});
