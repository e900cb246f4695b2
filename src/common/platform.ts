// The differences between operating systems. Nothing else reads `process.platform`, so tests can switch them here.
import { homedir } from 'node:os';
import path from 'node:path';

function describePlatform(name: NodeJS.Platform) {
  const [isWindows, isMacOS] = [name === 'win32', name === 'darwin'];
  return {
    isWindows,
    isMacOS,
    isLinux: name === 'linux',

    /** The directory in which applications keep their state. */
    getStateDirectory(): string {
      if (isWindows) return process.env.LOCALAPPDATA ?? path.join(homedir(), 'AppData', 'Local');
      if (isMacOS) return path.join(homedir(), 'Library', 'Application Support');
      return process.env.XDG_STATE_HOME || path.join(homedir(), '.local', 'state');
    },

    /** Quotes `argument` for the platform's shell. `cmd.exe` cannot quote `"` or `%`, so they are removed. */
    quoteArgument(argument: string): string {
      if (/^[\w./=:,@+-]+$/.test(argument)) return argument;
      return isWindows ? `"${argument.replace(/["%]/g, '')}"` : `'${argument.replaceAll("'", "'\\''")}'`;
    },
  };
}

export const platform = describePlatform(process.platform);

/** For tests: makes `platform` describe `name`. Constants that modules have already derived from it do not change. */
export function switchPlatform(name: NodeJS.Platform): void {
  Object.assign(platform, describePlatform(name));
}
