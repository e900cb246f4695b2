import assert from 'node:assert/strict';
import { parseFile, readDefinitions, readImports } from '../../src/languages/parser.ts';

/** Each sample: its source, its import specifiers, and its definitions as `kind parent.name:line`. */
const SAMPLES = {
  'a.ts': [
    "import a from './a';\nexport * from 'b';\nexport const f = () => import('c');\nclass K {\n  m() {}\n}\ntype T = 1;\nexports.v = require('d'); // require('e')",
    ['./a', 'b', 'c', 'd'],
    ['function f:3', 'class K:4', 'function K.m:5', 'class T:7', 'variable v:8'],
  ],
  'a.py': [
    'import p.q as r, s\nfrom ..x import y\nV = "import z"\n@d\nclass K:\n    async def m(self): pass\n',
    ['p.q', 's', '..x'],
    ['variable V:3', 'class K:4', 'function K.m:6'],
  ],
  'a.go': [
    'package a\nimport (\n\tx "a/b"\n)\ntype K struct{}\nvar V = 1\nfunc (k *K) M() {}\n',
    ['a/b'],
    ['class K:5', 'variable V:6', 'function K.M:7'],
  ],
  'a.rs': [
    'use crate::a::{b, c};\nmod x;\nstruct K;\nimpl K {\n    fn m() {}\n}\nconst V: u8 = 1;\n',
    ['crate::a', 'self::x'],
    ['class x:2', 'class K:3', 'class K:4', 'function K.m:5', 'variable V:7'],
  ],
  'K.java': [
    'package p;\nimport a.B;\nclass K {\n  int v = 1;\n  void m() {}\n}\n',
    ['a.B'],
    ['class K:3', 'variable K.v:4', 'function K.m:5'],
  ],
  'K.kt': [
    'import a.B\nclass K {\n  val v = 1\n  fun m() {}\n}\n',
    ['a.B'],
    ['class K:2', 'variable K.v:3', 'function K.m:4'],
  ],
  'K.cs': [
    'using A.B;\nclass K {\n  int v = 1;\n  void M() {}\n}\n',
    ['A.B'],
    ['class K:2', 'variable K.v:3', 'function K.M:4'],
  ],
  'a.c': [
    '#include "a.h"\n#ifndef V\n#define V 1\n#endif\nstatic int *f(void) { return 0; }\n',
    ['a.h'],
    ['variable V:3', 'function f:5'],
  ],
  'a.rb': [
    "require_relative 'a'\nclass K\n  V = 1\n  def self.m; end\nend\n",
    ['./a'],
    ['class K:2', 'variable K.V:3', 'function K.m:4'],
  ],
  'a.php': [
    "<?php\nuse A\\B;\nrequire_once 'a.php';\nclass K {\n  const V = 1;\n  function m() {}\n}\n",
    ['A\\B', 'a.php'],
    ['class K:4', 'variable K.V:5', 'function K.m:6'],
  ],
  'a.sh': ['. ./b.sh\nf() { :; }\n', ['./b.sh'], ['function f:2']],
} as const;

describe('the source parser', () => {
  for (const [file, [text, specifiers, definitions]] of Object.entries(SAMPLES)) {
    it(`lists the imports and definitions of ${file}`, async () => {
      const [imports, actual] = await Promise.all([readImports(file, text), readDefinitions(file, text)]);
      assert.deepEqual(
        imports.map(({ specifier }) => specifier),
        specifiers,
      );
      assert.deepEqual(
        actual.map(
          ({ kind, parentName, name, line }) => `${kind} ${parentName ? `${parentName}.` : ''}${name}:${line}`,
        ),
        definitions,
      );
    });
  }

  it('counts offsets in UTF-16 code units', async () => {
    const root = await parseFile('a.js', "'é😀';\r\nlast");
    assert.deepEqual([root.children[1].text, root.children[1].line], ['last', 2]);
  });

  it('returns no tree for an unknown language or an oversized text, and bounds the depth', async () => {
    assert.equal(await parseFile('a.txt', 'a'), undefined);
    assert.equal(await parseFile('a.js', ' '.repeat(2_000_001)), undefined);
    assert.ok((await parseFile('a.js', `${'['.repeat(20_000)}${']'.repeat(20_000)}`)).getDescendants().length < 2000);
  });
});
