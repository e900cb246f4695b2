import { readlinkSync, statSync } from 'node:fs';
import path from 'node:path';
import { tryOrUndefined } from '../common/files/paths.ts';
import { getPathAccess, coversPath, type SandboxRule, type SandboxView } from './view.ts';

/** Returns each symlink that is traversed when resolving `file`, with its target. */
function listTraversedLinks(file: string): [link: string, target: string][] {
  const parts = file.split('/');
  for (let length = 2; length <= parts.length; length++) {
    const link = parts.slice(0, length).join('/');
    const target = tryOrUndefined(() => readlinkSync(link));
    if (!target) continue;
    return [[link, target], ...listTraversedLinks(path.resolve(path.dirname(link), target, ...parts.slice(length)))];
  }
  return [];
}

const isDirectory = (file: string) => statSync(file, { throwIfNoEntry: false })?.isDirectory();

function buildMountArgs({ real, access }: SandboxRule): string[] {
  if (access === 'write') return ['--bind', real, real];
  if (access === 'read') return ['--ro-bind-try', real, real];
  if (isDirectory(real) === undefined) return [];
  // A hidden file reads as empty, because tools abort on a configuration file that they cannot open.
  return isDirectory(real) ? ['--tmpfs', real] : ['--dev-bind', '/dev/null', real];
}

/**
 * Returns Bubblewrap's arguments for a view. The root starts empty, so it exposes no unlisted directory or host socket.
 */
export function buildBubblewrapArgs({ rules, network, userId }: SandboxView, cwd: string): string[] {
  const needed: SandboxRule[] = [];
  // The command's private /tmp is writable, so a hidden directory under it needs a read-only mount for writes to fail.
  const isInWritableTemp = ({ real }: SandboxRule) =>
    real.startsWith('/tmp/') && isDirectory(real) && !needed.some((rule) => coversPath(rule, real));
  for (const rule of rules)
    if (getPathAccess(needed, rule.real) !== rule.access || isInWritableTemp(rule)) needed.push(rule);
  const links = new Map(
    rules
      .filter(({ named, real, access }) => access !== 'hidden' && named !== real)
      .flatMap(({ named }) => listTraversedLinks(named))
      .filter(([link]) => getPathAccess(needed, link) === 'hidden'),
  );
  const emptied = needed.filter(({ real, access }) => access === 'hidden' && isDirectory(real));
  return [
    // Without `--cap-drop`, a command running as root could undo the mounts.
    ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    network ? ['--share-net'] : [],
    userId ? ['--unshare-user', '--uid', String(userId), '--gid', String(userId)] : [],
    ['--dev', '/dev', '--proc', '/proc', '--tmpfs', '/tmp', '--tmpfs', '/var/tmp'],
    // Root can write kernel parameters without any capability.
    ['--ro-bind', '/proc/sys', '/proc/sys'],
    ...needed.map(buildMountArgs),
    ...[...links].map(([link, target]) => ['--symlink', target, link]),
    ...emptied.map(({ real }) => ['--remount-ro', real]),
    ['--remount-ro', '/', '--chdir', cwd],
  ].flat();
}
