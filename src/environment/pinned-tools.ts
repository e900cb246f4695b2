import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { findInHome, listDirectoryEntries, tryReadText } from '../common/files/paths.ts';
import { parseToml } from '../languages/project.ts';
import { toMapping, toList } from '../languages/shared/ci-jobs.ts';
import { findToolHome } from '../languages/shared/user-settings.ts';

/** A version that a version manager's file selects. */
export interface ToolPin {
  /** The tool's name in mise. */
  tool: string;
  version: string;
  file: string;
  /** The installed version's program directory. Undefined if no version manager has it. */
  programDirectory?: string;
}

type ReadFile = (name: string) => Promise<string> | string;

const TOOLS_BY_VERSION_FILE = {
  '.nvmrc': 'node',
  '.node-version': 'node',
  '.python-version': 'python',
  '.ruby-version': 'ruby',
  '.java-version': 'java',
  '.go-version': 'go',
  '.bun-version': 'bun',
};
const MISE_FILES = ['mise.local.toml', '.mise.local.toml', 'mise.toml', '.mise.toml', '.config/mise.toml'];
const GLOBAL_MISE_FILE = '.config/mise/config.toml';
const ASDF_NAMES: Record<string, string> = { node: 'nodejs', go: 'golang' };

/** The names of the files that can pin a version. */
export const PIN_FILES = [...MISE_FILES, GLOBAL_MISE_FILE, '.tool-versions', ...Object.keys(TOOLS_BY_VERSION_FILE)];

const toMiseName = (name: string) => Object.keys(ASDF_NAMES).find((tool) => ASDF_NAMES[tool] === name) ?? name;

const listLines = (text: string) =>
  text
    .split(/\r\n?|\n/)
    .map((line) => line.replace(/#.*/, '').trim())
    .filter(Boolean);

function parsePinFile(file: string, text: string): [tool: string, version: string][] {
  if (file.endsWith('.toml')) {
    return Object.entries(toMapping(toMapping(parseToml(text)).tools)).flatMap(([tool, value]) => {
      const [first] = toList(value);
      const version = toMapping(first).version ?? first;
      return typeof version === 'string' ? [[toMiseName(tool), version]] : [];
    });
  }
  const lines = listLines(text).map((line) => line.split(/\s+/));
  if (file === '.tool-versions') return lines.map(([tool = '', version = '']) => [toMiseName(tool), version]);
  const tool = TOOLS_BY_VERSION_FILE[file as keyof typeof TOOLS_BY_VERSION_FILE];
  return lines.slice(0, 1).map(([version = '']) => [tool, version]);
}

const findNvmHome = () => findToolHome('NVM_DIR', '.nvm', '.config/nvm');

/** Returns the directories whose entries are the installed versions of `tool`. */
function listVersionDirectories(tool: string): string[] {
  const candidates: Record<string, [home: string | undefined, subdirectory: string][]> = {
    node: [
      [findNvmHome(), 'versions/node'],
      [findToolHome('FNM_DIR', '.local/share/fnm', 'Library/Application Support/fnm', '.fnm'), 'node-versions'],
      [findToolHome('NODENV_ROOT', '.nodenv'), 'versions'],
      [findToolHome('VOLTA_HOME', '.volta'), 'tools/image/node'],
      [process.env.NVM_HOME, ''],
    ],
    python: [[findToolHome('PYENV_ROOT', '.pyenv'), 'versions']],
    ruby: [
      [findToolHome('RBENV_ROOT', '.rbenv'), 'versions'],
      [findInHome('.rubies'), ''],
    ],
    java: [[findToolHome('SDKMAN_DIR', '.sdkman'), 'candidates/java']],
  };
  return [
    [findToolHome('MISE_DATA_DIR', '.local/share/mise'), `installs/${tool.replace(/[:/]/g, '-')}`],
    [findToolHome('ASDF_DATA_DIR', '.asdf'), `installs/${ASDF_NAMES[tool] ?? tool}`],
    ...(Object.hasOwn(candidates, tool) ? (candidates[tool] ?? []) : []),
  ].flatMap(([home, subdirectory = '']) => (home ? path.join(home, subdirectory) : []));
}

/** Follows nvm's aliases, such as `lts/*` and `default`. */
function resolveNvmAlias(version: string, depth = 0): string {
  const home = findNvmHome();
  const isAlias = home && depth < 4 && /^(lts\/)?[\w*-]+$/.test(version);
  const target = isAlias && tryReadText(path.join(home, 'alias', version))?.trim();
  return target ? resolveNvmAlias(target, depth + 1) : version;
}

const removeVersionPrefix = (version: string) => version.replace(/^(v|ruby-)(?=\d)/, '');

/** Finds the highest installed version of `tool` that starts with `requested`. */
function findProgramDirectory(tool: string, requested: string): string | undefined {
  const version = removeVersionPrefix(tool === 'node' ? resolveNvmAlias(requested) : requested).replace(/\.x$/, '');
  const matches = (name: string) =>
    name === version || name.startsWith(`${version}.`) || (/^(latest|node|stable)$/.test(version) && /^\d/.test(name));
  const [installation] = listVersionDirectories(tool)
    .flatMap((parent) =>
      listDirectoryEntries(parent).map(({ name }) => ({ parent, name, number: removeVersionPrefix(name) })),
    )
    .filter(({ number }) => matches(number))
    .sort((a, b) => b.number.localeCompare(a.number, 'en', { numeric: true }));
  if (!installation) return undefined;
  return ['bin', 'installation/bin', 'go/bin', '.']
    .map((subdirectory) => path.join(installation.parent, installation.name, subdirectory))
    .find((directory) => fs.existsSync(directory));
}

/** Returns the pins of one directory, whose files `readFile` reads. */
export async function readToolPins(readFile: ReadFile): Promise<ToolPin[]> {
  const texts = await Promise.all(PIN_FILES.map(async (file) => (await readFile(file)).replace(/^\uFEFF/, '')));
  return PIN_FILES.flatMap((file, index) =>
    parsePinFile(file, texts[index] ?? '')
      // mise installs Rust through rustup, which reads the repository's own file.
      .filter(([tool, version]) => version && version !== 'system' && tool !== 'rust' && !tool.includes('..'))
      .map(([tool, version]) => ({ tool, version, file, programDirectory: findProgramDirectory(tool, version) })),
  );
}

/** Returns the pins in the parents of `checkoutRoot` and in the home directory, nearest first. */
export async function readUserPins(checkoutRoot: string): Promise<ToolPin[]> {
  const directories = new Set<string>();
  for (let directory = checkoutRoot; path.dirname(directory) !== directory;)
    directories.add((directory = path.dirname(directory)));
  directories.add(os.homedir());
  const pinLists = [...directories].map((directory) =>
    readToolPins((name) => tryReadText(path.join(directory, name)) ?? ''),
  );
  return (await Promise.all(pinLists)).flat();
}

/** Returns the first of `pins` for each tool. */
export const selectPins = (pins: ToolPin[]): ToolPin[] =>
  pins.filter((pin) => pins.find(({ tool }) => tool === pin.tool) === pin);

/** Returns the directory of nvm's default version, for a process that was not started from a shell that loads nvm. */
export const findDefaultNodeDirectory = (): string | undefined => findProgramDirectory('node', 'default');

/** Returns the toolchain that `rustup override` set for `checkoutRoot`, which would not apply to a stage. */
export function findRustupOverride(checkoutRoot: string): string | undefined {
  const home = findToolHome('RUSTUP_HOME', '.rustup');
  const settings = parseToml((home && tryReadText(path.join(home, 'settings.toml'))) ?? '');
  const toolchain = toMapping(toMapping(settings).overrides)[checkoutRoot];
  return typeof toolchain === 'string' ? toolchain : undefined;
}
