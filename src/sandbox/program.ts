import path from 'node:path';
import { tryRealPath } from '../common/files/paths.ts';
import { buildBubblewrapArgs } from './bubblewrap.ts';
import { getSearchPath } from './search-path.ts';
import { buildSeatbeltArgs } from './seatbelt.ts';
import type { SandboxView } from './view.ts';
import { platform } from '../common/platform.ts';

/** Returns an absolute path, because a command's PATH starts with directories that commands can write to. */
export const findSandboxProgram = (): string | undefined =>
  platform.isMacOS
    ? tryRealPath('/usr/bin/sandbox-exec')
    : getSearchPath()
        .map((directory) => path.join(directory, 'bwrap'))
        .find(tryRealPath);

/** Returns the sandbox program's arguments for running `argv` with `view`. */
export function buildSandboxArgs(argv: string[], view: SandboxView, cwd: string): string[] {
  return [...(platform.isMacOS ? buildSeatbeltArgs(view) : buildBubblewrapArgs(view, cwd)), '--', ...argv];
}
