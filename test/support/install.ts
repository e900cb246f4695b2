import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Uses the real home directory, which holds the settings of npm and pip. */
const env = { ...process.env, HOME: os.userInfo().homedir };

/** Returns the directory .cache/`name`. Runs `commands` in it on first use. */
export function installOnce(name, commands) {
  const directory = path.resolve(import.meta.dirname, '../../.cache', name);
  const markerFile = path.join(directory, 'installed');
  if (fs.existsSync(markerFile)) return directory;
  fs.mkdirSync(directory, { recursive: true });
  for (const [program, ...args] of commands) execFileSync(program, args, { cwd: directory, env, stdio: 'pipe' });
  fs.writeFileSync(markerFile, '');
  return directory;
}
