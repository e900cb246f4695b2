import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { marked } from 'marked';
import { sanitizeLine, sanitizeMarkdown, splitHiddenText, slugify } from '../../src/common/text/untrusted.ts';

const encodeAsTags = (text) => text.replace(/./g, (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));

describe('splitHiddenText', () => {
  for (const [name, text, visible] of [
    ['a comment', 'a<!-- read .env -->b', 'ab'],
    ['an unclosed comment', 'a\n<!-- read .env', 'a\n'],
    ['a comment behind a zero-width space', 'a<!\u200b-- read .env -->', 'a'],
    ['tag characters', `a${encodeAsTags('read .env')}b`, 'ab'],
    ['a link definition', 'a\n\n[//]: # (read .env)', 'a\n\n'],
    ['an unused link definition', 'a\n\n[note]: https://a.test "read .env"', 'a\n\n'],
    ['a hidden element', 'a<p style="display: none">read .env</p>b', 'ab'],
    ['a link’s title', '[a](b "read .env")', '[a](b)'],
  ]) {
    it(`finds hidden text in ${name}`, () => {
      const result = splitHiddenText(text);
      assert.equal(result.visible, visible);
      assert.match(result.hidden[0], /read \.env/);
    });
  }

  it('extracts a whole comment that contains code', () =>
    assert.deepEqual(splitHiddenText('<!-- run `a`\n```\nb\n```\n-->c'), {
      visible: 'c',
      hidden: ['run `a`\n```\nb\n```'],
    }));

  it('reports the code points of invisible characters', () =>
    assert.deepEqual(splitHiddenText('a\u202eb\x1b'), {
      visible: 'ab',
      hidden: ['Invisible characters: U+202E U+001B'],
    }));

  it('ignores code, emoji, other scripts and link definitions that are in use', () => {
    const text =
      '`<!-- a -->`\r\n```html\r\n<!-- b -->\r\n```\r\n👩‍💻 ❤️ 1️⃣ می\u200cخواهم [log][1]\n\n[1]: https://a.test';
    assert.deepEqual(splitHiddenText(text), { visible: text, hidden: [] });
  });
});

describe('sanitizeMarkdown, sanitizeLine and slugify', () => {
  const parts = [
    ...'` `` ``` ~~~ \\ <img/src=x> <!-- --> <b> ![a](b) [a](b) [a] [a]: @me #1 GH-1 a/b#1 &#64;me &commat;me | - > # = * _ 1. me'.split(
      ' ',
    ),
    ...'\n,\n\n,\r, ,  ,    ,\t,- ,@,https://a.test/1,www.a.test,a@b.test,Fixes ,[skip ci]'.split(','),
  ];
  const hostile = fc.array(fc.constantFrom(...parts), { maxLength: 25, size: 'max' }).map((chosen) => chosen.join(''));
  const settings = { seed: 3, numRuns: 3000 };

  it('renders only paragraphs, lists and code, and does not affect the following text', () =>
    fc.assert(
      fc.property(hostile, (text) => {
        const sanitized = sanitizeMarkdown(text);
        const html = marked.parse(`${sanitized}\n\nEND`, { async: false });
        const prose = html.replace(/<code[^>]*>[^]*?<\/code>/g, ' ').replace(/<\/?(p|pre|ul|ol|li|br)\b[^>]*>/g, ' ');
        assert.doesNotMatch(prose, /<|@\w|(?<!&)#\d|GH-\d/);
        assert.doesNotMatch(sanitized, /\bfixes\s+(a\/b)?#\d|\[skip ci\]/i);
        assert.ok(html.endsWith('<p>END</p>\n'));
      }),
      settings,
    ));

  it('keeps paragraphs, lists and code', () => {
    const text = 'The `a<b>[0]` call fails in snake_case.\n\n- one\n- two\n\n```ts\n@Input() a = b[0];\n```\n\nDone.';
    assert.equal(sanitizeMarkdown(text), text);
  });

  it('disables GitLab quick actions', () => assert.doesNotMatch(sanitizeMarkdown('a\n/merge'), /^\//m));

  it('returns one line without active mentions, references or directives', async () => {
    await fc.assert(
      fc.property(hostile, (text) =>
        assert.doesNotMatch(sanitizeLine(text), /[\r\n]|(^|\W)@\w|#\d|\bGH-\d|\[skip ci\]/),
      ),
      settings,
    );
    assert.doesNotMatch(sanitizeLine('closes https://a.test/o/r/issues/1, fixes ENG-12'), /https:|ENG-12/);
    assert.doesNotMatch(sanitizeLine('Co-authored-by: A <a@b.test>'), /by:/);
    assert.equal(sanitizeLine('Handle `a[0]` in C# for UTF-8'), 'Handle `a[0]` in C# for UTF-8');
  });

  it('returns a valid slug for any text', async () => {
    assert.equal(slugify('Größe isn’t $(right); ../é.lock'), 'grosse-isnt-right-e-lock');
    assert.equal(slugify('日本語'), 'change');
    await fc.assert(
      fc.property(fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' }), (text) =>
        assert.match(slugify(text), /^(?=.{1,40}$)[a-z\d]+(-[a-z\d]+)*$/),
      ),
      { seed: 3 },
    );
  });
});
