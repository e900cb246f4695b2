import path from 'node:path';
import type { ShellRunOptions, Shell } from '../../sandbox/shell.ts';
import { isInside, type Project } from '../../languages/project.ts';
import { isTestData } from '../../common/test-paths.ts';
import type { CommandRunner } from './command-runner.ts';

/**
 * Formats the changed files. Skips those that were unformatted at the base, whose reformatting would obscure the fix.
 */
export async function formatChange(
  shell: Shell,
  commandRunner: CommandRunner,
  tree: string,
  projects: Project[],
  options: ShellRunOptions,
): Promise<string> {
  const { stage } = shell;
  const { trees } = stage;
  const findFormatterProject = (file: string) =>
    projects.findLast(({ directory, formatter }) => isInside(file, directory) && formatter?.files.test(file));
  const changes = (await trees.listChanges(tree)).filter(
    ({ path: file, status }) => status !== 'deleted' && findFormatterProject(file) && !isTestData(file),
  );

  const formatFiles = async (from: string, files: string[]) => {
    if (!files.length) return from;
    await commandRunner.reset(from);
    for (const project of new Set(files.flatMap((file) => findFormatterProject(file) ?? []))) {
      const projectFiles = files
        .filter((file) => findFormatterProject(file) === project)
        .map((file) => `./${path.posix.relative(project.directory, file)}`);
      await shell.run([...(project.formatter?.command ?? []), ...projectFiles], { ...options, cwd: project.directory });
    }
    // Take only `files`, because a formatter may follow imports into other files.
    return trees.copyPaths(from, await stage.snapshot(), files);
  };

  const modified = changes.filter(({ status }) => status === 'modified').map((change) => change.path);
  const unformattedAtBase = (await trees.listChanges(await formatFiles(trees.baseTree, modified))).map(
    (change) => change.path,
  );
  return formatFiles(
    tree,
    changes.map((change) => change.path).filter((file) => !unformattedAtBase.includes(file)),
  );
}
