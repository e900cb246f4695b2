import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import manifest from '../package.json' with { type: 'json' };
import { getErrorMessage } from '../src/common/errors.ts';
import { findProgram } from './system-packages.ts';

export const ROOT = path.resolve(import.meta.dirname, '..');
export const OLDEST_VS_CODE = manifest.engines.vscode.slice(1);

const DESKTOP = path.join(ROOT, '.cache', 'vscode');
const SERVER = path.join(ROOT, '.cache', 'code-server');
const SERVER_ENTRY = path.join(SERVER, 'share', 'code-server', 'out', 'node', 'entry.js');

export const DESKTOP_DOWNLOAD = { version: OLDEST_VS_CODE, cachePath: DESKTOP, timeout: 5000 };

export type Editor = { desktop: string } | { node: string; server: string };

export const hasDesktop = process.platform !== 'linux' || !!(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

export const findChromium = () => findProgram('chromium', 'chromium-browser', 'google-chrome');

/** The path of desktop VS Code in the cache, or nothing where it cannot be downloaded. */
export async function downloadDesktop(): Promise<string | undefined> {
  const { downloadAndUnzipVSCode } = await import('@vscode/test-electron');
  fs.mkdirSync(DESKTOP, { recursive: true });
  try {
    return await downloadAndUnzipVSCode(DESKTOP_DOWNLOAD);
  } catch (error) {
    console.warn(`VS Code could not be downloaded: ${getErrorMessage(error)}`);
    return undefined;
  }
}

/** A real workbench for the tests, installed into .cache the first time. */
export async function installTestEditor(): Promise<Editor> {
  const server = { node: path.join(SERVER, 'bin', 'node'), server: SERVER_ENTRY };
  if (fs.existsSync(SERVER_ENTRY)) return server;
  const micromamba = findProgram('micromamba');
  // With no display, code-server is the lighter of the two: the desktop would need a virtual one.
  const desktop = hasDesktop || !micromamba ? await downloadDesktop() : undefined;
  if (desktop) return { desktop };
  if (!micromamba) throw new Error('Install micromamba, so that the editor tests can use code-server instead.');
  const version = `code-server=4.${OLDEST_VS_CODE.split('.')[1]}`;
  execFileSync(micromamba, ['create', '--yes', '--quiet', '--prefix', SERVER, '--channel', 'conda-forge', version], {
    stdio: 'inherit',
  });
  return server;
}
