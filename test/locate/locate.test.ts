import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { CLI_PATH, runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { getCheckoutFingerprint, commitFiles, runGit, createRepository, writeFiles } from '../support/repository.ts';
import { getTicketContext, locateTicket, locatePaths, SHOP_FILES } from './support.ts';

describe('locateFiles', () => {
  let shop;
  before(() => (shop = createRepository(SHOP_FILES)));

  for (const [description, ticket, file, why] of [
    ['the file that defines a name', '`applyDiscount` rounds wrongly', 'src/price.js', /defines applyDiscount/],
    ['the source of a message', 'It crashes\nError: the recipient has no address on record', 'src/mail.js', /contains/],
    ['a stack frame', 'It crashes\n    at x (C:\\app\\src\\cart.js:2:3)', 'src/cart.js', /points at a line/],
    ['a document that the title names', 'Typo in README.md\n"Instalation"', 'README.md', /names it/],
  ] as const) {
    it(`ranks ${description} first, with a reason`, async () => {
      const [first] = await locateTicket(shop, ticket);
      assert.equal(first.path, file);
      assert.match(first.why, why);
    });
  }

  it('finds a notebook by its code, and leaves its outputs out of the ticket’s context', async () => {
    const cell = {
      cell_type: 'code',
      source: ['def weekly_revenue():\n', '    pass\n'],
      outputs: [{ text: 'PRINTED' }],
    };
    const root = createRepository({ ...SHOP_FILES, 'report.ipynb': JSON.stringify({ cells: [cell] }, null, 1) });
    const ticket = '`weekly_revenue` is too low';
    assert.equal((await locateTicket(root, ticket))[0].path, 'report.ipynb');
    assert.doesNotMatch(JSON.stringify(await getTicketContext(root, ticket)), /PRINTED/);
  });

  it('reports only the identifier parts that the file contains', async () => {
    const root = createRepository({ 'a.js': 'throw new Error(message);\n' });
    const [{ why }] = await locateTicket(root, 'timeoutErrorMessage is ignored');
    assert.equal(why, 'contains Error, Message');
  });

  it('finds a file that 100 denied files outrank', async () => {
    const denied = Array.from({ length: 100 }, (_, n) => [`private/parseDate${n}.js`, 'function parseDate() {}\n']);
    const root = createRepository({ ...Object.fromEntries(denied), 'use.js': 'start = parseDate(text);\n' });
    const policy = { deny: ['private/'], ask: [], allow: [] };
    assert.deepEqual(await locatePaths(root, 'parseDate fails', { policy }), ['use.js']);
  });

  it('returns the same result for files with and without a byte order mark', async () => {
    const code = 'function colourWheel() {}\n';
    const marked = Buffer.from(`\ufeff${code}`, 'utf16le');
    const results = [];
    for (const content of [code, `\ufeff${code}`, marked, Buffer.from(marked).swap16()]) {
      const root = createRepository({ 'a.js': content });
      results.push([
        await locateTicket(root, 'colourWheel is wrong'),
        await getTicketContext(root, 'colourWheel is wrong'),
      ]);
    }
    assert.match(results[0][0][0].why, /defines colourWheel/);
    for (const result of results) assert.deepEqual(result, results[0]);
  });

  it('returns no files for a ticket that shares no term with the repository', async () => {
    assert.deepEqual(await locateTicket(shop, 'Zebras gallop'), []);
    assert.deepEqual(await locateTicket(shop, '?!'), []);
  });

  it('uses the messages of ancestor commits only', async () => {
    const root = createRepository({ 'a.go': 'package a\n', 'b.go': 'package b\n' });
    const before = commitFiles(root, { 'a.go': 'package aa\n' }, 'Stop the flicker on resize');
    runGit(root, 'mv', 'a.go', 'view-a.go');
    commitFiles(root, { 'view-a.go': null, 'view/a.go': 'package aa\n' }, 'Move');
    commitFiles(root, { 'b.go': 'package bb\n' }, 'Fix the tooltip');
    assert.deepEqual(await locatePaths(root, 'Flicker'), ['view/a.go']);
    assert.deepEqual(await locatePaths(root, 'Tooltip'), ['b.go']);
    assert.deepEqual(await locatePaths(root, 'Tooltip', { commit: before }), []);
  });

  it('indexes only the paths of binary, minified and oversized files, and omits a copy of the ticket', async () => {
    const root = createRepository({
      'src/größe "x".py': 'def resize_canvas():\n    pass\n',
      'src/blob.c': 'resize_canvas\0',
      'src/bundle.js': 'resize_canvas();'.repeat(2000),
      'src/table.c': 'resize_canvas\n'.repeat(400_000),
      'ISSUE.md': '# resize_canvas hangs\n\nIt never returns.\n',
    });
    assert.deepEqual(await locatePaths(root, 'resize_canvas hangs\nIt never returns.'), ['src/größe "x".py']);
    assert.deepEqual(await locatePaths(root, 'Regenerate table.c'), ['src/table.c']);
  });

  it('returns more files than the shortlist size', async () => {
    const root = createRepository(
      Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`m${n}.rb`, `widget ${n}\n`])),
    );
    assert.equal(new Set(await locatePaths(root, 'Widget', { top: 45 })).size, 45);
  });

  it('returns the same result from a worker, and propagates errors and cancellation', async () => {
    const directory = createTempDirectory();
    writeFiles(directory, { 'package.json': '{"type": "module"}' });
    fs.copyFileSync(path.join(CLI_PATH, '../locate-worker.mjs'), path.join(directory, 'locate-worker.mjs'));
    const outfile = path.join(directory, 'host.js');
    await build({
      entryPoints: ['src/locate/worker-client.ts'],
      bundle: true,
      platform: 'node',
      format: 'esm',
      outfile,
    });
    const { runInWorker } = await import(pathToFileURL(outfile).href);
    const policy = { deny: [], ask: [], allow: [] };
    const job = {
      name: 'locate',
      root: shop,
      commit: 'HEAD',
      ticket: { title: 'Discount', body: '' },
      top: 10,
      policy,
    };
    assert.deepEqual(await runInWorker(job), await locateTicket(shop, 'Discount'));
    await assert.rejects(runInWorker({ ...job, root: path.join(directory, 'gone') }), { code: 'no-repository' });
    const controller = new AbortController();
    const stopped = runInWorker({ ...job, name: 'ticket-context' }, controller.signal);
    controller.abort();
    await assert.rejects(stopped, { name: 'AbortError' });
  });

  describe('fixproof locate', () => {
    it('prints the top files as JSON from a subdirectory, without modifying the checkout', async () => {
      const before = getCheckoutFingerprint(shop);
      const args = ['locate', '-', '--top', '2', '--output', 'json'];
      const { code, json } = await runFixproof(args, { cwd: path.join(shop, 'test'), input: '`applyDiscount` is off' });
      assert.equal(code, 0);
      assert.deepEqual(
        json.files.map((file) => file.path),
        ['src/price.js', 'src/checkout.js'],
      );
      assert.deepEqual(Object.keys(json.files[0]), ['path', 'score', 'why']);
      assert.deepEqual(getCheckoutFingerprint(shop), before);
    });

    it('exits with 2 in a repository without commits', async () => {
      const cwd = createTempDirectory();
      runGit(cwd, 'init');
      const { code, stderr } = await runFixproof(['locate', 'The cart is empty'], { cwd });
      assert.equal(code, 2);
      assert.match(stderr, /no commit/);
    });
  });
});
