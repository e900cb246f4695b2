import fs from 'node:fs';
import path from 'node:path';
import { tryReadText } from '../common/files/paths.ts';
import { runProcess } from '../common/process.ts';
import type { Trees } from '../git/trees.ts';
import { joinPath, listAncestors } from '../languages/project.ts';
import type { Variables } from '../sandbox/command-environment.ts';
import { getSearchPath } from '../sandbox/search-path.ts';
import {
  findDefaultNodeDirectory,
  findRustupOverride,
  PIN_FILES,
  readToolPins,
  readUserPins,
  selectPins,
  type ToolPin,
} from './pinned-tools.ts';

const MAX_PINNED_DIRECTORIES = 50;
const VERSION_TIMEOUT_MS = 5000;

/** The installed tool versions that the repository and the user have pinned. */
export interface ToolSelection {
  /** Every program directory that a command may get. */
  programDirectories: string[];
  /** Returns the pins that apply in `directory`, relative to the repository root. */
  getPins(directory: string): ToolPin[];
  /** Returns the variables of a command in `directory`, among them the user's `PATH` with the pinned tools. */
  getVariables(directory: string): Variables;
}

/** The root's files may also be untracked, such as a `mise.local.toml`. */
export async function selectTools(trees: Trees): Promise<ToolSelection> {
  const files = await trees.listFiles(trees.baseTree);
  const pinFiles = files.filter((file) => PIN_FILES.includes(path.posix.basename(file)));
  const directories = [...new Set(['.', ...pinFiles.map((file) => path.posix.dirname(file))])].slice(
    0,
    MAX_PINNED_DIRECTORIES,
  );
  const contents = await trees.readMany(trees.baseTree, pinFiles);
  const readPins = async (directory: string) => {
    const pins = await readToolPins(
      (name) =>
        contents.get(joinPath(directory, name))?.toString() ??
        (directory === '.' ? tryReadText(path.join(trees.root, name)) : undefined) ??
        '',
    );
    return [directory, pins] as const;
  };
  const pinsByDirectory = new Map(await Promise.all(directories.map(readPins)));
  const userPins = await readUserPins(trees.root);
  const defaultNode = findDefaultNodeDirectory();
  const rustToolchain = process.env.RUSTUP_TOOLCHAIN ?? findRustupOverride(trees.root);
  const getPins = (directory: string) =>
    selectPins(listAncestors(directory).flatMap((ancestor) => pinsByDirectory.get(ancestor) ?? []));
  const listDirectories = (pins: ToolPin[]) => pins.flatMap(({ programDirectory }) => programDirectory ?? []);
  const userDirectories = listDirectories(selectPins(userPins));
  return {
    programDirectories: [
      ...listDirectories([...pinsByDirectory.values()].flat()),
      ...userDirectories,
      ...(defaultNode ? [defaultNode] : []),
    ],
    getPins,
    getVariables(directory) {
      const searchPath = getSearchPath();
      const pins = getPins(directory);
      const javaDirectory = pins.find(({ tool }) => tool === 'java')?.programDirectory;
      // An activated virtualenv or conda environment has the packages, so it precedes a pinned interpreter.
      const isActivated = (entry: string) =>
        fs.existsSync(path.join(entry, '../pyvenv.cfg')) || path.dirname(entry) === process.env.CONDA_PREFIX;
      // The shims of mise and asdf cannot read the user's settings in the sandbox, so their selection precedes them.
      const shimIndex = searchPath.findIndex((entry) => /(mise|asdf)[\\/]shims/.test(entry));
      const entries = [
        ...searchPath.filter(isActivated),
        ...listDirectories(pins),
        ...searchPath.toSpliced(shimIndex < 0 ? searchPath.length : shimIndex, 0, ...userDirectories),
        ...(defaultNode ? [defaultNode] : []),
      ];
      return {
        PATH: [...new Set(entries)].join(path.delimiter),
        ...(javaDirectory && { JAVA_HOME: path.dirname(javaDirectory) }),
        ...(rustToolchain && { RUSTUP_TOOLCHAIN: rustToolchain }),
      };
    },
  };
}

/** Returns a message for each of `pins` that is not installed, unless the program on PATH has that version. */
export async function describeMissingTools(pins: ToolPin[]): Promise<string[]> {
  const candidates = pins.filter(
    ({ tool, version, programDirectory }) =>
      !programDirectory && /^(node|ruby|bun)$/.test(tool) && /^v?\d/.test(version),
  );
  const messages = candidates.map(async ({ tool, version, file }) => {
    const result = await runProcess(tool, ['--version'], {
      cwd: path.parse(process.cwd()).root,
      timeoutMs: VERSION_TIMEOUT_MS,
    }).catch(() => undefined);
    const actual = /\d+\.\d+\.\d+/.exec(result?.stdout.toString() ?? '')?.[0];
    // Only a different major or minor version is likely to matter.
    const expected = /\d+(\.\d+)?/.exec(version)?.[0];
    if (actual?.startsWith(`${tool === 'node' ? expected?.split('.')[0] : expected}.`)) return [];
    return `${file} pins ${tool} ${version}, which is not installed${actual ? `, so the tests run on ${actual}` : ''}. Install it with your version manager.`;
  });
  return (await Promise.all(messages)).flat();
}
