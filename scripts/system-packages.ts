import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export function findProgram(...names: string[]): string | undefined {
  const directories = (process.env.PATH ?? '').split(path.delimiter);
  const suffixes = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return names
    .flatMap((name) =>
      directories.flatMap((directory) => suffixes.map((suffix) => path.join(directory, name + suffix))),
    )
    .find((file) => fs.existsSync(file));
}

/** Takes `{package: program}`. Only root installs; anyone else is given the command. */
export function installSystemPackages(programsByPackage: Record<string, string>): void {
  const missing = Object.keys(programsByPackage).filter((name) => !findProgram(programsByPackage[name] as string));
  if (!missing.length) return;
  if (process.getuid?.() !== 0 || !findProgram('apt-get')) {
    const installer = { darwin: 'brew install', win32: 'winget install' }[process.platform as string];
    return console.warn(
      `Some programs are missing. Install them with: ${installer ?? 'sudo apt-get install'} ${missing.join(' ')}`,
    );
  }
  const options = { stdio: 'inherit', env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } } as const;
  execFileSync('apt-get', ['update', '-qq'], options);
  execFileSync('apt-get', ['install', '-qq', '--yes', '--no-install-recommends', ...missing], options);
}

/** What a run itself needs. */
export const RUN_PACKAGES = { git: 'git', ...(process.platform === 'linux' && { bubblewrap: 'bwrap' }) };
