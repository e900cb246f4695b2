import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { editText, rewriteText } from '../../../src/stage/files/splice.ts';
import { decodeFile } from '../../../src/stage/files/text-file.ts';

describe('editText', () => {
  for (const [name, text, old, replacement, expected, ignoring] of [
    ['follows CRLF', 'a\r\n\tb\r\nc\r\n', 'a\n\tb', 'a\n\tx\n\ty', 'a\r\n\tx\r\n\ty\r\nc\r\n'],
    ['keeps mixed endings', 'a\r\nb\nc\r\nd\n', 'a\nb\nc', 'a\nB\nc', 'a\r\nB\nc\r\nd\n'],
    ['adds no final newline', 'a\nb', 'b\n', 'b\nc\n', 'a\nb\nc'],
    ['adds a final newline when that is the edit', 'a\r\nb', 'b', 'b\n', 'a\r\nb\r\n'],
    ['takes $& literally', 'a b c', 'b', '$&$1', 'a $&$1 c'],
    ['deletes lines', 'a\nb\r\nc\n', 'b\n', '', 'a\nc\n'],
    ['prefers the exact match', 'a \nb\na\nb\n', 'a\nb', 'x', 'a \nb\nx\n'],
    ['ignores trailing space', 'a  \nb \nc\n', 'a\nb\nc', 'a\nB\nc', 'a  \nB\nc\n', 'trailing white space'],
    ['ignores curly quotes', '“a”\nb\n', '"a"\nb', '"a"\nc', '“a”\nc\n', 'Unicode punctuation'],
    [
      'shifts indentation',
      '    if a:\n      b\n    c\n',
      'if a:\n  b\n',
      'if a:\n  b\n  x\n',
      '    if a:\n      b\n      x\n    c\n',
      'indentation',
    ],
    [
      'turns spaces into tabs',
      '\ta {\n\t\tb\n',
      '    a {\n        b',
      '    a {\n            x',
      '\ta {\n\t\t\tx\n',
      'indentation',
    ],
    [
      'turns spaces into tabs on one level',
      '\t\ta\n',
      '        a',
      '        a\n            b',
      '\t\ta\n\t\t\tb\n',
      'indentation',
    ],
    ['keeps the line before a leading newline', 'z\n  a\n  b\n', '\na\nb', '\na\nc', 'z\n  a\n  c\n', 'indentation'],
    ['does not shift the rest of a line', 'a \n  b c\n', 'a\n  ', 'x\n', 'x\nb c\n', 'trailing white space'],
  ]) {
    it(name, () => {
      const result = editText(text, old, replacement);
      assert.deepEqual([result.text, result.ignoring], [expected, ignoring]);
    });
  }

  for (const [name, text, old, replacement, reason] of [
    ['an ambiguous match', 'a\nx\nb\nx\n', 'x', 'y', /2 times \(lines 2, 4\)/],
    ['overlapping matches', 'aaa', 'aa', 'b', /2 times/],
    ['an ambiguous loose match', ' a\n b\n  a\n  b\n', 'a\nb', 'c', /2 times/],
    ['other nesting', 'if a:\n  b\nc\n', 'if a:\n    b\n    c', 'x', /nested differently/],
    ['half a word', 'letter\n', 'let ', 'x', /not found/],
    ['empty text', 'a', '', 'b', /empty/],
    ['no change', 'a\r\nb', 'a\nb', 'a\r\nb', /same/],
    ['a placeholder', 'a\nb\n', 'a\nb', 'A\n// ... existing code ...', /is a placeholder for code/],
  ] as const) {
    it(`rejects ${name}`, () => assert.throws(() => editText(text, old, replacement), reason));
  }

  const line = fc.tuple(fc.constantFrom('', 'a', ' b ', '\tc', 'é', 'x\ry'), fc.constantFrom('\n', '\r\n'));
  const lines = fc.array(line).map((all) => all.flat().join(''));
  const lastLine = fc.constantFrom('', 'z');
  const settings = { seed: 3, numRuns: 1000 };
  const convertToLf = (text) => text.replaceAll('\r\n', '\n');

  it('preserves the text outside the edit', () =>
    fc.assert(
      fc.property(lines, lines, lines, lines, lastLine, (head, old, replacement, rest, end) => {
        const tail = rest + end;
        const { text } = editText(`${head}<${old}>${tail}`, convertToLf(`<${old}>`), `(${replacement})`);
        assert.ok(text.startsWith(`${head}(`) && text.endsWith(`)${tail}`));
        assert.equal(convertToLf(text), convertToLf(`${head}(${replacement})${tail}`));
      }),
      settings,
    ));

  it('changes only the differing lines when the whole file is rewritten', () =>
    fc.assert(
      fc.property(lines, lines, lastLine, (head, rest, end) => {
        const [before, after] = ['old', 'new'].map((word) => `${head}${word}\r\n${rest}${end}`);
        assert.equal(rewriteText(before, convertToLf(after) + (end && '\n')), after);
      }),
      settings,
    ));
});

describe('rewriteText', () => {
  const long = Array.from({ length: 400 }, (_, index) => `line${index}();\n`).join('');

  it('rejects a placeholder comment that replaces code', () => {
    for (const comment of [
      '// ... rest of the file unchanged ...',
      '# Rest of the code remains the same',
      '/* existing code here */',
      '{/* ...other components... */}',
      '<!-- remaining sections omitted for brevity -->',
      '// (rest unchanged)',
      '// The rest of the file is unchanged.',
      '// everything below stays exactly as it was',
      'line1(); // ... rest unchanged',
      '// ...',
      '[... rest of file ...]',
    ]) {
      assert.throws(() => rewriteText(long, `line0();\n  ${comment}\n`), /is a placeholder for code/, comment);
    }
  });

  it('accepts ordinary comments and spread syntax', () => {
    for (const text of [
      '// The rest of the string is the query.',
      '...rest,',
      '...rest',
      '# Keep existing users',
      '// Loading...',
      '...',
    ]) {
      assert.equal(rewriteText(long, `${text}\n`), `${text}\n`);
    }
    assert.equal(rewriteText('// existing code\na\n', '// existing code\nb\n'), '// existing code\nb\n');
  });
});

describe('decodeFile', () => {
  it('round-trips to the same bytes', () =>
    fc.assert(
      fc.property(fc.constantFrom('', 'efbbbf', 'fffe', 'feff'), fc.uint8Array({ min: 1 }), (mark, rest) => {
        const bytes = Buffer.concat([Buffer.from(mark, 'hex'), rest]);
        const file = decodeFile(bytes);
        assert.deepEqual(file?.encode(file.text), bytes);
      }),
      { seed: 3, numRuns: 2000 },
    ));
});
