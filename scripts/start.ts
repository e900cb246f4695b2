// `npm start`: the sample in VS Code, or in the terminal where there is no desktop.
import path from 'node:path';
import { spawnSync } from 'cross-spawn';
import { getHomePath } from '../src/common/files/home.ts';
import { createSample } from '../src/operations/sample.ts';
import { downloadDesktop, hasDesktop, OLDEST_VS_CODE, ROOT } from './editors.ts';
import { findProgram, installSystemPackages, RUN_PACKAGES } from './system-packages.ts';

function findInstalledEditor(): string | undefined {
  const code = findProgram('code');
  const version = code && /^\d+\.\d+\.\d+/.exec(String(spawnSync(code, ['--version']).stdout))?.[0];
  return version && version.localeCompare(OLDEST_VS_CODE, 'en', { numeric: true }) >= 0 ? code : undefined;
}

async function openInEditor(): Promise<boolean> {
  const editor = findInstalledEditor() ?? (await downloadDesktop());
  if (!editor) return false;
  const { root, ticket } = await createSample();
  console.log(`Opening the sample in VS Code: ${root}`);
  const profile = [
    `--user-data-dir=${getHomePath('vscode')}`,
    `--extensions-dir=${getHomePath('vscode', 'extensions')}`,
  ];
  const flags = ['--new-window', '--skip-welcome', '--disable-workspace-trust', `--extensionDevelopmentPath=${ROOT}`];
  // Set in VS Code's own terminal, where it would make the editor start as plain Node.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  return spawnSync(editor, [...profile, ...flags, root, ticket], { env, stdio: 'inherit' }).status === 0;
}

installSystemPackages(RUN_PACKAGES);
if (!hasDesktop || !(await openInEditor())) {
  const demo = [path.join(ROOT, 'dist', 'cli.js'), 'demo', ...process.argv.slice(2)];
  process.exitCode = spawnSync(process.execPath, demo, { stdio: 'inherit' }).status ?? 1;
}
