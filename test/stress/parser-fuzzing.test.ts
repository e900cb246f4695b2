import assert from 'node:assert/strict';
import path from 'node:path';
import * as fc from 'fast-check';
import { splitMarkdownCode } from '../../src/common/text/markdown-code.ts';
import { formatDiff } from '../../src/cli/terminal/diff-view.ts';
import { evaluateActionLine } from '../../src/guard/action-line.ts';
import { normalizeRepositoryPath } from '../../src/guard/paths.ts';
import { createOverlayLayout } from '../../src/guard/path-resolution.ts';
import { DEFAULT_POLICY } from '../../src/publish/guardrails.ts';
import { parseUrlCredential, normalizeRemoteUrl, stripUrlCredentials } from '../../src/git/remote/url.ts';
import { createNpmrc } from '../../src/languages/javascript/environment.ts';
import { createRepository } from '../support/repository.ts';
import { openTrees } from '../stage/support.ts';

const FUZZ_OPTIONS = { seed: 9, numRuns: 500 };
const createTextArbitrary = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: 'max' }).map((parts) => parts.join(''));
const word = fc.stringMatching(/^[a-z]{1,8}$/);

describe('Trees.applyPatch', () => {
  /** Content that resembles patch syntax. */
  const lines = createTextArbitrary(
    'a\n',
    'b\n',
    '\n',
    '-- a/x\n',
    '++ b/x\n',
    '@@ -1 +1 @@\n',
    'diff --git a/x b/x\n',
    '\\ é\n',
  );
  const file = fc
    .tuple(lines, fc.constantFrom('\n', '\r\n'))
    .map(([text, end]) => `top\n${text}`.replaceAll('\n', end));
  const PATCH_ENCODERS = {
    'as it is': (patch) => Buffer.from(patch),
    'with CRLF': (patch) => Buffer.from(patch.replace(/\r?\n/g, '\r\n')),
    'with LF': (patch) => Buffer.from(patch.replace(/\r\n/g, '\n')),
    'as UTF-16': (patch) => Buffer.from(`\ufeff${patch}`, 'utf16le'),
    'in a fence': (patch) => Buffer.from(`Here it is:\n\n\`\`\`diff\n${patch}\`\`\`\n`),
  };

  it('reproduces the tree from its patch in any encoding, and the diff view shows every line', async () => {
    const names = ['plain', 'with space', 'é/ü', 'quo"te', 'tab\there', 'a/b', 'b/a', '-- a'];
    const bases = await fc.sample(file, { ...FUZZ_OPTIONS, numRuns: names.length });
    const trees = await openTrees(createRepository(Object.fromEntries(names.map((name, i) => [name, bases[i]]))));
    const edit = fc.record({ index: fc.nat(names.length - 1), text: lines, isCutShort: fc.boolean() });
    const property = fc.property(edit, fc.constantFrom(...Object.keys(PATCH_ENCODERS)), async (change, encoding) => {
      const base = bases[change.index];
      const text = `top\n${change.text}end\n`.replaceAll('\n', base.includes('\r') ? '\r\n' : '\n');
      const content = Buffer.from(change.isCutShort ? text.trimEnd() : text);
      const tree = await trees.compose(trees.baseTree, [{ path: names[change.index], content }]);
      const patch = (await trees.createPatch(tree)).toString();
      assert.equal(await trees.applyPatch(PATCH_ENCODERS[encoding](patch)), tree);
      assert.ok(formatDiff(patch).endsWith(patch.slice(patch.indexOf('\n@@'), -1).replaceAll('\r', '')));
    });
    await fc.assert(property, { ...FUZZ_OPTIONS, numRuns: 60 });
  });

  it('applies a malformed patch or rejects it with a usage error', async () => {
    const trees = await openTrees(createRepository({ x: 'a\nb\n' }));
    const malformedPatch = createTextArbitrary(
      '--- a/x\n',
      '+++ b/x\n',
      '+++ "\\9\n',
      '@@ -1,2 +1 @@\n',
      '@@ -0 +9,9 @@\n',
      '-a\n',
      ' b\n',
      '\r',
      '\\',
    );
    const property = fc.property(malformedPatch, async (patch) => {
      const result = await trees.applyPatch(Buffer.from(patch)).catch((error) => error);
      assert.ok(result.code === 'usage' || /^[\da-f]{40}$/.test(result), result);
    });
    await fc.assert(property, { ...FUZZ_OPTIONS, numRuns: 40 });
  });
});

describe('Trees.readMany and Trees.listChanges', () => {
  it('preserve every file name and every byte', async () => {
    const trees = await openTrees(createRepository({}));
    const name = createTextArbitrary('a', ' ', '\t', '\n', '"', '\\', 'é', ':', '100644').map((text) => `f${text}f`);
    const content = createTextArbitrary('\n', '\0', 'abc blob 3\n', 'x missing\n', 'é');
    const property = fc.property(fc.dictionary(name, content, { minKeys: 1, maxKeys: 4 }), async (files) => {
      const edits = Object.entries(files).map(([file, text]) => ({ path: file, content: Buffer.from(text) }));
      const tree = await trees.compose(trees.baseTree, edits);
      const read = await trees.readMany(tree, await trees.listFiles(tree));
      assert.deepEqual(read, new Map(edits.map((edit) => [edit.path, edit.content])));
      assert.deepEqual(
        new Set((await trees.listChanges(tree)).map((change) => change.path)),
        new Set(Object.keys(files)),
      );
    });
    await fc.assert(property, { ...FUZZ_OPTIONS, numRuns: 15 });
  });
});

describe('Markdown code splitting', () => {
  it('returns segments that concatenate to the input', () =>
    fc.assert(
      fc.property(createTextArbitrary('`', '``', '```', '~~~', '\n', '\r\n', ' ', 'a', '\\', '<!--', '-->'), (text) => {
        assert.equal(
          splitMarkdownCode(text).reduce((whole, piece) => whole + piece.text, ''),
          text,
        );
      }),
      FUZZ_OPTIONS,
    ));
});

describe('normalizeRepositoryPath', () => {
  it('agrees with POSIX path normalization for every separator', () =>
    fc.assert(
      fc.property(fc.array(fc.constantFrom('a', 'b c', '.', '..', '...x'), { minLength: 1 }), (names) => {
        const normal = path.posix.normalize(names.join('/'));
        const expected = normal.split('/')[0] === '..' ? undefined : normal.replace(/^\.$/, '');
        for (const separator of ['/', '\\', '//'])
          assert.equal(normalizeRepositoryPath(names.join(separator)), expected);
      }),
      FUZZ_OPTIONS,
    ));
});

describe('evaluateActionLine', () => {
  it('returns a decision or a usage error for any line', async () => {
    const pathArbitrary = createTextArbitrary('a', '/', '..', '.env', '\0', '\\');
    const value = fc.oneof(
      { weight: 5, arbitrary: pathArbitrary },
      { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 1 }) },
    );
    const kind = fc.constantFrom('read', 'write', 'delete', 'rename', 'push', 'eat');
    const action = fc.record({ kind, path: value, from: value, to: value });
    const row = fc.record({
      action,
      setup: fc.array(fc.record({ symlink: pathArbitrary, to: pathArbitrary }), { maxLength: 3 }),
    });
    const line = fc.oneof(
      fc.oneof(action, row, fc.jsonValue()).map((item) => JSON.stringify(item)),
      fc.string(),
    );
    const context = { layout: createOverlayLayout(new Map()), policy: DEFAULT_POLICY };
    const property = fc.property(line, async (text) => {
      const { verdict, code } = await evaluateActionLine(text, 'Line 1', context).catch((error) => error);
      assert.ok(['allow', 'ask', 'deny', 'usage'].includes(verdict ?? code));
    });
    await fc.assert(property, FUZZ_OPTIONS);
  });
});

describe('remote URL parsing', () => {
  const password = fc.string({ unit: 'grapheme', minLength: 1 });

  it('extracts and strips credentials, and identifies the same repository over any protocol', () =>
    fc.assert(
      fc.property(word, password, word, word, (username, secret, host, name) => {
        const url = `https://${username}:${encodeURIComponent(secret)}@${host}.example/acme/${name}.git`;
        assert.deepEqual(parseUrlCredential(url), { origin: `https://${host}.example`, username, password: secret });
        assert.equal(stripUrlCredentials(`fatal: ${url} x`), `fatal: https://${host}.example/acme/${name}.git x`);
        for (const other of [
          url,
          `git@${host}.example:acme/${name}`,
          `ssh://git@${host}.example:22/acme/${name}.git/`,
        ]) {
          assert.equal(normalizeRemoteUrl(other), `${host}.example/acme/${name}`);
        }
      }),
      FUZZ_OPTIONS,
    ));
});

describe('.npmrc sanitization', () => {
  it('keeps the registry and removes credentials', async () => {
    const REGISTRY = 'registry=https://me:LOGIN@packages.example/';
    const others = ['//packages.example/:_authToken=LOGIN', '_auth = LOGIN', '; registry=LOGIN', '# LOGIN', '', '[a]'];
    const lines = fc.shuffledSubarray([REGISTRY, ...others], { minLength: others.length + 1 });
    const property = fc.property(
      lines,
      fc.constantFrom('\n', '\r\n'),
      fc.constantFrom('', ' ', '\t'),
      async (all, end, indent) => {
        const kept = createNpmrc(all.map((line) => indent + line).join(end));
        assert.match(kept, /registry=https:\/\/packages\.example\//);
        assert.doesNotMatch(kept, /LOGIN/);
      },
    );
    await fc.assert(property, { ...FUZZ_OPTIONS, numRuns: 100 });
  });
});
