import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { findDefinedNames } from '../../src/locate/definitions.ts';
import { FileOutline } from '../../src/locate/excerpts/outline.ts';
import { FileKind, classifyFile } from '../../src/locate/file-kinds.ts';
import { extractTerms } from '../../src/locate/terms.ts';

describe('language-independent text analysis', () => {
  it('extracts the same terms for any identifier casing or word suffix', () => {
    for (const [a, b] of [
      ['maxBodyLength', 'MAX_BODY_LENGTH'],
      ['HTTPServer', 'http_server'],
      ['parses queries', 'parsing query'],
      ['“größe”', 'größe'],
      ['文字化け', '文 字 化 け'],
    ]) {
      assert.deepEqual(extractTerms(a), extractTerms(b));
    }
    assert.notDeepEqual(extractTerms('cart'), extractTerms('card'));
  });

  for (const [language, code] of Object.entries({
    Python: '@cached\nasync def target(a,\n    b):\n    if a:\n        return call(b)',
    JavaScript: '/** Why. */\nres.target = function (a) {\n  if (a) {\n    call(a);\n  }\n};',
    TypeScript: 'export const target = async (a) => {\n  call(a);\n};',
    Go: '// Why.\nfunc (s *Server) target(a int) error {\n\treturn call(a)\n}',
    Rust: '#[inline]\npub(crate) fn target<T>(a: T)\nwhere\n    T: Copy,\n{\n    call(a);\n}',
    Java: '@Override\npublic List<String> target(int a) throws IOException {\n  return call(a);\n}',
    Ruby: 'def self.target(a)\n  call(a)\nrescue Error\n  nil\nend',
    PHP: 'public static function target($a)\n{\n    return call($a);\n}',
    C: 'static int *target(int a)\n{\n#ifdef X\n    call(a);\n#endif\nfail:\n    return 0;\n}',
  })) {
    it(`finds a ${language} function’s name and line range`, () => {
      assert.deepEqual(findDefinedNames(code), ['target']);
      const outline = new FileOutline(
        ['before', 'target', 'after'].map((name) => code.replace('target', name)).join('\n\n'),
      );
      const { from, to } = outline.passages.find((passage) => outline.getPassageName(passage) === 'target');
      assert.equal(outline.lines.slice(from, to).join('\n').trim(), code);
    });
  }

  it('assigns each line of any text to exactly one passage', async () => {
    const line = fc.constantFrom(
      '',
      'class A:',
      '  def f():',
      '    x',
      '}',
      '# c',
      '"""',
      '@d',
      `\t${'y'.repeat(299)}`,
    );
    const assertCoverage = (lines) => {
      const outline = new FileOutline(lines.join('\n'));
      const covered = outline.passages.flatMap(({ from, to }) =>
        outline.lines.map((_, index) => index).slice(from, to),
      );
      assert.deepEqual(covered, [...outline.lines.keys()]);
    };
    await fc.assert(fc.property(fc.array(line, { maxLength: 120, size: 'max' }), assertCoverage), {
      seed: 1,
      numRuns: 200,
    });
  });

  it('classifies paths as source, test, auxiliary or opaque', () => {
    const paths = {
      source: ['django/test/client.py', 'lib/contest.rb', 'src/main/java/Latest.java', 'sphinx/testing/util.py'],
      test: ['a/b_test.go', 'src/test/java/A.java', 'spec/a_spec.rb', 'src/a.test.tsx', 'pkg/tests/data.py'],
      auxiliary: ['vendor/a/b.go', 'examples/a.py', 'karma.conf.js'],
      opaque: ['locale/de.po', 'package-lock.json', 'a.min.js'],
    };
    for (const [kind, list] of Object.entries(paths))
      for (const path of list) assert.equal(classifyFile(path), FileKind[kind], path);
  });
});
