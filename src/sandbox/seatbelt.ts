import { lstatSync, statSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { listDirectoryEntries, tryOrUndefined, tryRealPath } from '../common/files/paths.ts';
import type { SandboxView } from './view.ts';
import { platform } from '../common/platform.ts';

const formatFilters = (kind: string, values: string) => values.replace(/\S+/g, (value) => `(${kind} "${value}")`);

/**
 * The permissions that ordinary programs need. Excludes the keychain, the pasteboard, preferences, Launch Services, and
 * the sysctl that exposes another process's environment. Listening cannot be limited to "localhost", which does not
 * match the address of a dual-stack socket.
 */
const BASE_PROFILE = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow process-info* (target same-sandbox))
(allow signal (target same-sandbox))
(allow ipc-posix-shm ipc-posix-sem pseudo-tty)
(allow file-read-metadata file-test-existence)
(allow sysctl-read
  ${formatFilters('sysctl-name-prefix', 'hw. machdep. vm.loadavg net.routetable. sysctl.proc_ security.mac.lockdown_mode')}
  ${formatFilters('sysctl-name-prefix', 'kern.os kern.max kern.proc.pid. kern.proc.pgrp. kern.tcsm_ kern.boottime')}
  ${formatFilters('sysctl-name', 'kern.argmax kern.hostname kern.ngroups kern.secure_kernel kern.usrstack64 kern.version')})
(allow sysctl-write ${formatFilters('sysctl-name', 'kern.grade_cputype kern.tcsm_enable')})
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control"))
(allow file-read* ${formatFilters('literal', '/ /dev/random /dev/urandom /dev/autofs_nowait')})
(allow file-read* file-write* file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind (local ip "*:*"))
(allow network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const NETWORK_PROFILE = `(allow network-outbound (remote ip "*:*"))
(allow network-outbound (remote unix-socket (literal "/private/var/run/mDNSResponder")))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow file-read* (literal "/private/var/run/resolv.conf"))
(allow mach-lookup
  (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd"))`;

/** `mktemp` ignores TMPDIR and uses the user's temporary directory. Its names end in a dot and a random suffix. */
const MKTEMP_NAME_SOURCE = `[^/]+\\.${'[A-Za-z0-9]'.repeat(6)}+`;

/** macOS cannot mount a private /tmp, so commands share it. `buildSeatbeltArgs` denies the entries that others made. */
const TEMPORARY_FILES_PROFILE = `(allow file-read* file-write*
  (regex #"^/private/tmp/.")
  (regex #"^/private/var/folders/[^/]+/[^/]+/T/${MKTEMP_NAME_SOURCE}(/|$)"))`;

/** Returns the entries that `TEMPORARY_FILES_PROFILE` would expose and that are older than this process. */
function listEarlierTemporaryFiles(): string[] {
  const listEntries = (directory: string, namePattern: RegExp) =>
    listDirectoryEntries(directory)
      .filter(({ name }) => namePattern.test(name))
      .map(({ name }) => path.join(tryRealPath(directory) ?? directory, name));
  const entries = [...listEntries('/tmp', /./), ...listEntries(os.tmpdir(), new RegExp(`^${MKTEMP_NAME_SOURCE}$`))];
  return entries.filter((file) => (tryOrUndefined(() => lstatSync(file).birthtimeMs) ?? 0) < performance.timeOrigin);
}

const RULE_FORMATTERS = {
  // A hidden file must also seem absent: Cargo, for one, stops on a configuration file that it sees but cannot read.
  hidden: (pathFilter: string) => `(deny file-read-data file-read-xattr file-map-executable file-write* ${pathFilter})
(deny file-read-metadata file-test-existence (require-all ${pathFilter} (vnode-type REGULAR-FILE)))`,
  read: (pathFilter: string) => `(allow file-read-data file-read-xattr file-map-executable ${pathFilter})
(allow file-read-metadata file-test-existence ${pathFilter})`,
  write: (pathFilter: string) => `${RULE_FORMATTERS.read(pathFilter)}
(allow file-write* ${pathFilter})
(with-filter (vnode-type SOCKET)
  (allow network-bind (local unix-socket ${pathFilter}))
  (allow network-outbound (remote unix-socket ${pathFilter})))`,
};

/**
 * Returns the arguments of macOS's sandbox-exec for a view. Paths are passed as parameters, so they cannot inject
 * policy.
 */
export function buildSeatbeltArgs({ rules: viewRules, network }: SandboxView): string[] {
  const temporaryRules = (platform.isMacOS ? listEarlierTemporaryFiles() : []).map((real) => ({
    real,
    access: 'hidden' as const,
  }));
  const rules = [...temporaryRules, ...viewRules];
  const pathRules = rules.map(({ access, real }, index) => {
    const pathFilter = `(subpath (param "P${index}"))`;
    const isSocket = access === 'read' && tryOrUndefined(() => statSync(real).isSocket());
    return isSocket
      ? `(allow network-outbound (remote unix-socket ${pathFilter}))`
      : RULE_FORMATTERS[access](pathFilter);
  });
  // Otherwise a command could replace a writable directory with a symlink, and the next command could write to its
  // target.
  const unlinkDenials = rules.flatMap(({ access }, index) =>
    access === 'write' ? `(deny file-write-unlink (literal (param "P${index}")))` : [],
  );
  const profile = [
    BASE_PROFILE,
    TEMPORARY_FILES_PROFILE,
    ...(network ? [NETWORK_PROFILE] : []),
    ...pathRules,
    ...unlinkDenials,
  ].join('\n');
  return ['-p', profile, ...rules.map(({ real }, index) => `-DP${index}=${real}`)];
}
