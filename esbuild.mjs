import { chmodSync, cpSync, globSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

const common = { bundle: true, minify: true, logLevel: 'warning', outdir: 'dist' };
const node = { ...common, platform: 'node', target: 'node22', mainFields: ['module', 'main'] };

// Every import of the editor's API would otherwise make a copy of it.
const editorOnce = {
  name: 'editor-once',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^vscode$/, namespace: 'file' }, ({ path }) => ({ path, namespace: 'editor' }));
    onLoad({ filter: /^/, namespace: 'editor' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

// Split into chunks, so that a command, and the editor's activation, load only the code they use.
const frontends = {
  ...node,
  entryPoints: { cli: 'src/cli/main.ts', extension: 'src/editor/extension.ts' },
  external: ['vscode'],
  plugins: [editorOnce],
  format: 'esm',
  splitting: true,
  metafile: true,
};

// Only ES modules can be split, but CommonJS loads faster: the editor resolves each import on another thread.
const asCommonJs = (files) => ({
  entryPoints: files,
  outdir: 'dist',
  allowOverwrite: true,
  minify: true,
  platform: 'node',
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { 'import.meta.dirname': '__dirname' },
});

const worker = {
  ...node,
  entryPoints: {
    'locate-worker': 'src/locate/worker.ts',
    'member-launcher': 'src/team/process/launcher.ts',
    'service-supervisor': 'src/environment/services/supervisor.ts',
  },
  format: 'esm',
  outExtension: { '.js': '.mjs' },
  banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
};

const panel = {
  ...common,
  entryPoints: { panel: 'webview/main.tsx' },
  format: 'iife',
  target: 'es2022',
  // A font file would be fetched only after the first paint, which would have no icons.
  loader: { '.ttf': 'dataurl' },
};

const GRAMMAR_FILES = [
  'node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter.{js,wasm}',
  'node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter-{bash,c-sharp,cpp,go,java,javascript,php,python,ruby,rust,tsx,typescript}.wasm',
  'node_modules/@tree-sitter-grammars/tree-sitter-kotlin/tree-sitter-kotlin.wasm',
];

rmSync('dist', { recursive: true, force: true });
const [{ metafile }] = await Promise.all([frontends, worker, panel].map((options) => build(options)));
// Written first, since it also decides how a chunk's default export is imported.
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
await build(asCommonJs(Object.keys(metafile.outputs)));
// The editor goes by the extension's manifest, unless the name says otherwise.
renameSync('dist/extension.js', 'dist/extension.cjs');
cpSync('src/agent/playbook', 'dist/playbook', { recursive: true });
cpSync('src/operations/sample', 'dist/sample', { recursive: true });
for (const hooks of globSync('languages/*/hooks', { cwd: 'src' }))
  cpSync(`src/${hooks}`, `dist/${hooks}`, { recursive: true });
for (const file of globSync(GRAMMAR_FILES)) cpSync(file, `dist/grammars/${basename(file)}`);
cpSync('deploy/templates', 'dist/templates', { recursive: true });
chmodSync('dist/cli.js', 0o755);
