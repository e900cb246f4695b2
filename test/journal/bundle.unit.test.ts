import assert from 'node:assert/strict';
import path from 'node:path';
import { build } from 'esbuild';

const ROOT = path.resolve(import.meta.dirname, '../..');
const isSchemaFile = (file: string) => /^src\/(journal\/schema\/|common\/(message|ticket)\.ts$)/.test(file);

describe('journal schema imports', () => {
  it('are type-only outside the importer, so that the panel and start-up do not evaluate the schema', async () => {
    const { metafile } = await build({
      absWorkingDir: ROOT,
      entryPoints: ['src/cli/main.ts', 'src/editor/extension.ts', 'webview/main.tsx'],
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      outdir: 'dist',
      write: false,
      metafile: true,
    });
    const importers = Object.entries(metafile.inputs)
      .filter(([, { imports }]) => imports.some((imported) => isSchemaFile(imported.path)))
      .map(([file]) => file)
      .filter((file) => !isSchemaFile(file));
    assert.deepEqual(importers, ['src/operations/transfer/untrusted-journal.ts']);
  });
});
