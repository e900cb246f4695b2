import fs from 'node:fs';
import path from 'node:path';
import { stringify } from 'smol-toml';
import { findInHome, tryReadText } from '../../common/files/paths.ts';
import { parseToml } from '../project.ts';

/** Returns the value of the environment variable `name`, or else the first of `homePaths` that exists. */
export const findToolHome = (name: string, ...homePaths: string[]): string | undefined =>
  process.env[name] || findInHome(...homePaths);

/** Returns `relativePath` under `directory` if it exists. */
export function findSubdirectory(directory: string | undefined, relativePath = ''): string | undefined {
  const subdirectory = directory && path.join(directory, relativePath);
  return subdirectory && fs.existsSync(subdirectory) ? subdirectory : undefined;
}

/** Returns '' if `file` is undefined or unreadable. */
export const readSettingsFile = (file: string | undefined): string => (file && tryReadText(file)) || '';

export const removeUrlCredentials = (text: string): string => text.replace(/(:\/\/)[^\s/"'<]*@/g, '$1');

/** Keeps the section headers and the keys that match `keyPattern`. Other keys and comments may contain secrets. */
export function filterIniKeys(text: string, keyPattern: RegExp): string {
  const entries = text.replace(/^\uFEFF/, '').split(/\r?\n(?![ \t]+[\w+]+:\/\/)/);
  const allowed = entries.filter(
    (entry) => /^\[\w+\]$/.test(entry) || keyPattern.test(entry.split('=')[0]?.trim() ?? ''),
  );
  return removeUrlCredentials(allowed.map((entry) => `${entry}\n`).join(''));
}

/** Keeps the top-level `keys` of a TOML document, without credentials at any depth. */
export function filterTomlKeys(text: string, keys: string[]): string {
  if (!text) return '';
  const entries = Object.entries(parseToml(text)).filter(([key]) => keys.includes(key));
  const json = JSON.stringify(Object.fromEntries(entries), (key, value: unknown) =>
    /token|credential|secret|password/.test(key) ? undefined : value,
  );
  return removeUrlCredentials(stringify(JSON.parse(json)));
}
