import fs from 'node:fs';
import path from 'node:path';
import { getHomePath } from '../../common/files/home.ts';
import { hashContent } from '../../common/text/format.ts';
import type { Trees } from '../../git/trees.ts';
import { getToolFiles } from '../../languages/instrumentation.ts';
import { listAncestors } from '../../languages/project.ts';
import { collectFromLanguages } from '../../languages/registry.ts';
import type { ShellOptions } from '../../sandbox/shell.ts';
import type { PlannedStep } from '../selection/plan.ts';
import type { CommandResult } from './results.ts';

/** Entries expire because tests also depend on inputs that are not in the key, such as the date. */
const TTL_MS = 24 * 60 * 60 * 1000;
const TOOLCHAIN_EXECUTABLES = collectFromLanguages(({ environment }) => environment?.programs);

const getModifiedTime = (file: string) => {
  try {
    return fs.statSync(file).mtimeMs;
  } catch {
    return 0;
  }
};

/** Caches results of the base by tree, command, toolchains, installed dependencies and sandbox options. */
export class BaselineCache {
  private readonly trees: Pick<Trees, 'root' | 'baseTree'>;
  private readonly directory = getHomePath('baselines');
  private readonly environmentDigest: string;

  constructor(trees: Pick<Trees, 'root' | 'baseTree'>, shellOptions: ShellOptions) {
    this.trees = trees;
    const { PATH = '', JAVA_HOME, TZ, LANG } = process.env;
    const tools = PATH.split(path.delimiter).flatMap((directory) =>
      TOOLCHAIN_EXECUTABLES.map((tool) => getModifiedTime(path.join(directory, tool))),
    );
    const passedVariables = shellOptions.settings.passEnvironment.map((name) => process.env[name]);
    this.environmentDigest = hashContent([
      PATH,
      JAVA_HOME,
      TZ,
      LANG,
      tools,
      passedVariables,
      shellOptions,
      getToolFiles(),
    ]);
  }

  read(step: PlannedStep): CommandResult | undefined {
    const file = this.getCachePath(step);
    try {
      return Date.now() - getModifiedTime(file) < TTL_MS
        ? (JSON.parse(fs.readFileSync(file, 'utf8')) as CommandResult)
        : undefined;
    } catch {
      // Another process is writing the entry.
      return undefined;
    }
  }

  write(step: PlannedStep, { status, tests, output, seconds, log }: CommandResult): void {
    fs.mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    const files = fs.readdirSync(this.directory).map((name) => path.join(this.directory, name));
    for (const file of files) if (Date.now() - getModifiedTime(file) > TTL_MS) fs.rmSync(file, { force: true });
    fs.writeFileSync(this.getCachePath(step), JSON.stringify({ status, tests, output, seconds, log }));
  }

  private getCachePath({ id, project }: PlannedStep): string {
    const { root, baseTree } = this.trees;
    const modifiedTimes = listAncestors(project.directory)
      .map((directory) => path.join(root, directory))
      .flatMap((directory) => collectFromLanguages(({ dependencies }) => dependencies?.listInstallMarkers?.(directory)))
      .map(getModifiedTime);
    return path.join(
      this.directory,
      `${hashContent([root, baseTree, id, project.steps, modifiedTimes, this.environmentDigest])}.json`,
    );
  }
}
