import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { CODE_HOSTS, INTEGRATIONS, TRACKER_NAMES } from '../../src/integrations/registry.ts';
import { repositoryConfigSchema, settingsSchema } from '../../src/integrations/settings.ts';

const SOURCE_DIRECTORY = path.resolve(import.meta.dirname, '../../src/integrations');

/** Returns the files that loading `entryFiles` loads without any `import()`, relative to `SOURCE_DIRECTORY`. */
async function listStaticImports(entryFiles) {
  const { metafile } = await build({
    absWorkingDir: SOURCE_DIRECTORY,
    entryPoints: entryFiles,
    outdir: 'unused',
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    metafile: true,
    write: false,
  });
  const files = new Set<string>(entryFiles);
  for (const file of files) {
    for (const { kind, external, path: importedFile } of metafile.inputs[file].imports) {
      if (kind === 'import-statement' && !external) files.add(importedFile);
    }
  }
  return [...files];
}

describe('INTEGRATIONS', () => {
  it('has one entry for each directory with an index.ts', () => {
    const directories = fs.globSync('*/index.ts', { cwd: SOURCE_DIRECTORY }).map((file) => path.dirname(file));
    assert.deepEqual(TRACKER_NAMES.toSorted(), directories.toSorted());
  });

  it('determines the tracker names that both settings schemas accept', () => {
    const isAccepted = (name) => [
      settingsSchema.safeParse({ services: { sites: [{ service: name, url: 'https://example.test' }] } }).success,
      repositoryConfigSchema.safeParse({ trackers: { ENG: name } }).success,
    ];
    for (const name of TRACKER_NAMES) assert.deepEqual(isAccepted(name), [true, true], name);
    assert.deepEqual(isAccepted('unregistered'), [false, false]);
  });

  it('loads every tracker and code host on demand', async () => {
    for (const { tracker } of INTEGRATIONS) assert.equal(typeof (await tracker.load()).fetchTicket, 'function');
    for (const { host } of CODE_HOSTS) assert.equal(typeof (await host.load()), 'function');
  });

  it('loads only index.ts from each directory at start-up', async () => {
    const files = await listStaticImports(['settings.ts', 'tickets/tickets.ts', 'hosts/hosts.ts']);
    assert.deepEqual(
      files.filter((file) => TRACKER_NAMES.includes(path.dirname(file))).toSorted(),
      TRACKER_NAMES.map((name) => `${name}/index.ts`).toSorted(),
    );
  });
});
