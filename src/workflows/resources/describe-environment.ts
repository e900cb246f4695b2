import { toSingleLine } from '../../common/text/format.ts';
import { formatCommand } from '../../environment/projects.ts';
import type { Policy } from '../../guard/patterns.ts';
import { isInside, type Project } from '../../languages/project.ts';
import { isWithheld } from '../../sandbox/sanitized-repository.ts';

const MAX_TEST_COMMANDS = 3;

interface EnvironmentInputs {
  projects: Project[];
  /** The files that the model is likely to change. */
  paths: string[];
  trackedPaths: string[];
  policy: Policy;
}

/** Returns the test commands of the innermost project of each of `paths`. */
function listTestCommands(projects: Project[], paths: string[]): string[] {
  const tested = projects.filter(({ steps }) => steps.some(({ kind }) => kind === 'test'));
  const commands = paths.flatMap((file) => {
    const enclosing = tested.filter(({ directory }) => isInside(file, directory));
    const depth = Math.max(...enclosing.map(({ directory }) => directory.length));
    return enclosing
      .filter(({ directory }) => directory.length === depth)
      .flatMap(({ directory, steps }) =>
        steps.filter(({ kind }) => kind === 'test').map(({ command }) => formatCommand(directory, command)),
      );
  });
  return [...new Set(commands)].slice(0, MAX_TEST_COMMANDS);
}

/** Tells a model what it would otherwise spend a request to discover. */
export function describeEnvironment({ projects, paths, trackedPaths, policy }: EnvironmentInputs): string {
  const lists = {
    Tests: listTestCommands(projects, paths),
    'Withheld as secret': trackedPaths.filter((file) => isWithheld(file, policy)),
  };
  return Object.entries(lists)
    .flatMap(([label, items]) => (items.length ? `${label}: ${toSingleLine(items.join('; '), 240)}` : []))
    .join('\n');
}
