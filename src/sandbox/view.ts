import path from 'node:path';
import { getHomePath } from '../common/files/home.ts';
import { getHomeDirectories, tryRealPath, tryReadText } from '../common/files/paths.ts';
import { platform } from '../common/platform.ts';

type PathAccess = 'hidden' | 'read' | 'write';

export interface SandboxRule {
  /** The path as given, which may traverse symlinks. */
  named: string;
  real: string;
  access: PathAccess;
}

/** What a command can access. A path that no rule covers is hidden. If several rules cover it, the last one applies. */
export interface SandboxView {
  rules: SandboxRule[];
  network: boolean;
  /** The user that the command appears to run as, on Linux. */
  userId?: number;
}

const splitOnWhitespace = (text: string) => text.trim().split(/\s+/);

const SYSTEM_PATHS = splitOnWhitespace(
  platform.isMacOS
    ? `/usr /bin /sbin /etc /opt /Library /Applications /nix/store /var/select
       /System/Library /System/Cryptexes /System/Volumes/Preboot /System/iOSSupport
       /var/db/timezone /var/db/dyld /var/db/xcode_select_link /var/db/DarwinDirectory`
    : `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf /opt /sys /snap /var/cache/fontconfig
       /nix/store /gnu/store /run/current-system /home/linuxbrew/.linuxbrew`,
);

/** Secrets and server data inside the system directories. File modes would not protect them from root. */
const SYSTEM_SECRET_PATHS = splitOnWhitespace(`
  /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/environment /etc/krb5.keytab /etc/ssh /etc/ssl/private
  /etc/pki/tls/private /etc/letsencrypt /etc/kubernetes /etc/rancher /etc/docker /etc/wireguard /etc/NetworkManager
  /etc/apt/auth.conf /etc/apt/auth.conf.d /Library/Keychains /opt/homebrew/var /usr/local/var`);

/** Never hidden, even if they contain the checkout, because commands need the programs in them. */
const ESSENTIAL_PATHS = ['/', '/usr', '/usr/local', '/usr/lib', '/usr/share', '/etc'];

const ACCESS_ORDER: PathAccess[] = ['hidden', 'read', 'write'];

const createRules = (access: PathAccess, paths: string[]): SandboxRule[] =>
  [...new Set(paths)].flatMap((named) => {
    const real = tryRealPath(named);
    return real ? [{ named, real, access }] : [];
  });

/** Sorts shorter paths first, so that the most specific rule takes precedence. */
const sortRules = (rules: SandboxRule[]): SandboxRule[] =>
  rules.toSorted(
    (a, b) => a.real.length - b.real.length || ACCESS_ORDER.indexOf(a.access) - ACCESS_ORDER.indexOf(b.access),
  );

export const coversPath = ({ real }: SandboxRule, file: string): boolean =>
  file.startsWith(real) && (file.length === real.length || file[real.length] === '/' || real === '/');

export const getPathAccess = (rules: SandboxRule[], file: string): PathAccess =>
  rules.findLast((rule) => coversPath(rule, file))?.access ?? 'hidden';

export const getSystemRules = (): SandboxRule[] => sortRules(createRules('read', SYSTEM_PATHS));

/**
 * Makes the system and `toolchains` readable. Hides `secrets` and user data: the home directories, Fixproof's home, and
 * the `repository` directories with their parents.
 */
export function buildMachineRules(repository: string[], toolchains: string[], secrets: string[]): SandboxRule[] {
  const parentDirectories = repository.map((directory) => path.dirname(directory));
  const userRules = createRules('hidden', [
    ...getHomeDirectories(),
    getHomePath(),
    ...repository,
    ...parentDirectories,
  ]).filter(({ real }) => !ESSENTIAL_PATHS.includes(real));
  const tools = createRules('read', toolchains).filter((tool) => !userRules.some(({ real }) => coversPath(tool, real)));
  const system = getSystemRules().filter((rule) => !userRules.some(({ real }) => real === rule.real));
  const rules = sortRules([...system, ...userRules, ...tools, ...createRules('hidden', SYSTEM_SECRET_PATHS)]);
  return rules.concat(createRules('hidden', secrets));
}

/** On Linux, a Unix socket in a read-only directory accepts connections. Hides the sockets listed in /proc/net/unix. */
function hideSockets(machine: SandboxRule[]): SandboxRule[] {
  const sockets = [...(tryReadText('/proc/net/unix') ?? '').matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(
    ([, file = '']) => file,
  );
  return createRules('hidden', sockets).filter(({ real }) => getPathAccess(machine, real) !== 'hidden');
}

export const createSandboxView = (
  machine: SandboxRule[],
  readable: string[],
  writable: string[],
  network: boolean,
): SandboxView => ({
  rules: [
    ...machine,
    ...hideSockets(machine),
    ...sortRules([...createRules('read', readable), ...createRules('write', writable)]),
  ],
  network,
});
