import fs from 'node:fs';
import path from 'node:path';
import { isSymlinkFreePath } from '../../common/files/paths.ts';
import { removeRecursively } from '../../common/files/remove.ts';
import { readGitBytes } from '../../git/command.ts';
import { collectFromLanguages } from '../../languages/registry.ts';
import { getShellPath } from '../../stage/shell-path.ts';
import type { Stage } from '../../stage/stage.ts';

/** Entries with these names survive a switch of trees, because their tools detect stale contents. */
const RETAINED_NAMES = new Set([
  '.git',
  ...collectFromLanguages(({ dependencies }) => dependencies?.incrementalDirectories),
]);
/** Entries of the commands' home directory that hold only the caches of build tools. */
const HOME_CACHE_PATTERN = /^(\.(cache|cargo|dotnet|gradle|m2|npm|nuget)|go|Library|AppData)$/;
/** Lists an untracked directory as one entry. With no exclude option, ignored files are listed too. */
const LIST_UNTRACKED_ARGS = ['ls-files', '-z', '--others', '--directory'];

const parseEntries = (output: Buffer) =>
  output
    .toString()
    .split('\0')
    .filter((entry) => entry && !RETAINED_NAMES.has(path.posix.basename(entry)));

/** Returns the untracked files and directories of the checkout at `root`, other than dependencies and build caches. */
export const listUntrackedPaths = async (root: string): Promise<string[]> =>
  parseEntries(await readGitBytes(root, LIST_UNTRACKED_ARGS));

/** Removes what commands wrote to a stage and its home directory, including ignored files, so that each tree starts from the same state. */
export class Leftovers {
  private readonly stage: Stage;

  /** The untracked entries before the first command. Undefined if none has run since the last removal. */
  private initialEntries?: Set<string>;
  private initialHomeEntries?: Set<string>;

  constructor(stage: Stage) {
    this.stage = stage;
  }

  /** Call before running commands whose output must not outlive the current tree. */
  async startTracking(): Promise<void> {
    this.initialEntries ??= new Set(await this.listEntries());
    this.initialHomeEntries ??= new Set(this.listHomeEntries());
  }

  async remove(): Promise<void> {
    const { initialEntries, stage } = this;
    if (!initialEntries) return;
    for (const entry of await this.listEntries()) {
      if (!initialEntries.has(entry) && isSymlinkFreePath(stage.root, path.dirname(entry)))
        await removeRecursively(path.join(stage.root, entry.replace(/\/$/, '')));
    }
    for (const entry of this.listHomeEntries())
      if (!this.initialHomeEntries?.has(entry)) await removeRecursively(entry);
    this.initialEntries = this.initialHomeEntries = undefined;
  }

  private listHomeEntries(): string[] {
    const homeDirectory = getShellPath(this.stage, 'home');
    return fs
      .readdirSync(homeDirectory)
      .filter((name) => !HOME_CACHE_PATTERN.test(name))
      .map((name) => path.join(homeDirectory, name));
  }

  private async listEntries(): Promise<string[]> {
    return parseEntries(await this.stage.runGit(LIST_UNTRACKED_ARGS));
  }
}
