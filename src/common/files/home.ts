import fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { platform } from '../platform.ts';

/** Resolves `segments` against the directory of Fixproof's runs, stages and caches. */
export function getHomePath(...segments: string[]): string {
  return path.resolve(process.env.FIXPROOF_HOME || path.join(platform.getStateDirectory(), 'fixproof'), ...segments);
}

/**
 * Resolves `segments` against the stages directory. By default it avoids two things that make projects' tests fail: a
 * dot directory such as `.local`, below which web servers and globs ignore every file, and a space, as in
 * `Application Support`, which breaks scripts that do not quote their paths.
 */
export function getStagesPath(...segments: string[]): string {
  const isUnsuitable = !process.env.FIXPROOF_HOME && /^\.[^.]|^[^.].* /.test(path.relative(homedir(), getHomePath()));
  return path.join(isUnsuitable ? path.join(homedir(), 'fixproof-stages') : getHomePath('stages'), ...segments);
}

/** Creates a directory in `parent`, and deletes those that are older than `retentionDays`. */
export function createTimestampedDirectory(parent: string, retentionDays: number): string {
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  for (const name of fs.readdirSync(parent)) {
    const isExpired = Date.now() - Number.parseInt(name, 10) > retentionDays * 24 * 3600_000;
    if (isExpired) fs.rmSync(path.join(parent, name), { recursive: true, force: true });
  }
  return fs.mkdtempSync(path.join(parent, `${Date.now()}-`));
}

export function getUserSettingsPath(): string {
  const directory = process.env.XDG_CONFIG_HOME || process.env.APPDATA || path.join(homedir(), '.config');
  return process.env.FIXPROOF_CONFIG || path.join(directory, 'fixproof', 'config.yaml');
}
