import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { getHomePath } from '../../src/common/files/home.ts';
import { buildCatalog } from '../../src/locate/catalog/catalog.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { commitFiles, runGit, createRepository } from '../support/repository.ts';
import { locateTicket, locatePaths, SHOP_FILES } from './support.ts';

const getCacheDirectory = () => getHomePath('cache', 'locate');
const listEntries = () => fs.readdirSync(getCacheDirectory()).map((name) => path.join(getCacheDirectory(), name));

describe('the catalog cache', () => {
  beforeEach(() => fs.rmSync(getCacheDirectory(), { recursive: true, force: true }));

  it('builds the same catalog incrementally as from scratch, from an older or a newer commit', async () => {
    const source = { root: createRepository(SHOP_FILES) };
    const first = commitFiles(source.root, { 'src/cart.js': 'export const cart = [];\n' }, 'Empty the cart');
    const second = commitFiles(source.root, { 'src/mail.js': null, 'src/tax.js': 'const vat = 1;\n' }, 'Add tax');
    const [old, fresh] = await Promise.all([buildCatalog(source, first), buildCatalog(source, second)]);
    assert.deepEqual(await buildCatalog(source, second, old), fresh);
    assert.deepEqual(await buildCatalog(source, first, fresh), old);
  });

  it('indexes new commits without rereading unchanged files, and keeps 4 entries', async () => {
    const root = createRepository(SHOP_FILES);
    await locateTicket(root, 'Discount');
    for (const word of ['melon', 'pear', 'plum', 'quince']) {
      commitFiles(root, { 'src/fruit.js': word });
      assert.deepEqual(await locatePaths(root, word), ['src/fruit.js']);
    }
    assert.equal(listEntries().length, 4);

    const blob = runGit(root, 'rev-parse', 'HEAD:src/mail.js');
    commitFiles(root, { 'src/fruit.js': 'fig' });
    fs.rmSync(path.join(root, '.git/objects', blob.slice(0, 2), blob.slice(2)));
    assert.deepEqual(await locatePaths(root, 'Recipient'), ['src/mail.js']);
  });

  it('recovers from a truncated entry, a corrupt entry and an unwritable directory', async () => {
    const root = createRepository(SHOP_FILES);
    const expected = await locateTicket(root, 'Discount');
    const [entry] = listEntries();
    const intact = fs.readFileSync(entry);
    for (const damaged of [intact.subarray(0, 2), intact.subarray(0, -99), Buffer.from(intact).fill(0, 600, 900)]) {
      fs.writeFileSync(entry, damaged);
      assert.deepEqual(await locateTicket(root, 'Discount'), expected);
      assert.deepEqual(fs.readFileSync(entry), intact);
    }
    fs.rmSync(getCacheDirectory(), { recursive: true });
    fs.writeFileSync(getCacheDirectory(), '');
    assert.deepEqual(await locateTicket(root, 'Discount'), expected);
  });

  it('is shared by concurrent processes', async () => {
    const cwd = createRepository(SHOP_FILES);
    const runs = await Promise.all([1, 2, 3].map(() => runFixproof(['locate', 'applyDiscount is off'], { cwd })));
    assert.match(runs[0].stdout, /^ *\d+% {2}src\/price\.js\n/);
    assert.equal(new Set(runs.map(({ stdout }) => stdout)).size, 1);
    assert.equal(listEntries().length, 1);
  });

  describe('in a shallow or partial clone', () => {
    let url;
    before(() => {
      const origin = createRepository(SHOP_FILES);
      commitFiles(origin, { 'src/cart.js': 'export const cart = [];\n' }, 'Stop the flicker');
      commitFiles(origin, { 'src/tax.js': 'const vat = 1;\n' }, 'Add tax');
      runGit(origin, 'config', 'uploadpack.allowFilter', 'true');
      url = pathToFileURL(origin).href;
    });
    const cloneOrigin = (...options) => {
      const root = createTempDirectory();
      runGit(root, 'clone', ...options, url, '.');
      return root;
    };

    it('ranks files in a shallow clone, and uses the history after it is fetched', async () => {
      const root = cloneOrigin('--depth=1');
      assert.deepEqual(await locatePaths(root, 'Recipient flicker'), ['src/mail.js']);
      runGit(root, 'fetch', '--unshallow');
      assert.deepEqual(await locatePaths(root, 'Flicker'), ['src/cart.js']);
    });

    for (const options of [['--filter=blob:none', '--sparse'], ['--filter=tree:0']]) {
      it(`fetches nothing with ${options.join(' ')}, and indexes files after they are fetched`, async () => {
        const root = cloneOrigin(...options);
        const objects = runGit(root, 'count-objects', '-v');
        assert.equal((await locatePaths(root, 'Mail is lost'))[0], 'src/mail.js');
        assert.equal(runGit(root, 'count-objects', '-v'), objects);
        runGit(root, 'sparse-checkout', 'disable');
        assert.deepEqual(await locatePaths(root, 'Recipient'), ['src/mail.js']);
      });
    }
  });
});
