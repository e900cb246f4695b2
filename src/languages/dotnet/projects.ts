import path from 'node:path';
import { isInside, type Project, type ProjectDetector, quoteArgument } from '../project.ts';

const TEST_PROJECT_PATTERN = /Microsoft\.NET\.Test\.Sdk|IsTestProject|MSTest|xunit|NUnit/i;

const createProject = (directory: string, targets: string[]): Project => ({
  directory,
  ecosystem: 'dotnet',
  steps: targets.map((target) => ({
    kind: 'test',
    command: `dotnet test ${quoteArgument(target)} --no-restore --logger trx`,
  })),
  install: { directory, command: targets.map((target) => `dotnet restore ${quoteArgument(target)}`).join(' && ') },
});

export const dotnetDetector: ProjectDetector = {
  manifestPattern: /\.(slnx?|[cf]sproj)$/,
  detect(source) {
    const solutions = source.paths.filter((file) => /\.slnx?$/.test(file));
    const standaloneTestProjects = source.paths
      .filter((file) => /\.[cf]sproj$/.test(file) && TEST_PROJECT_PATTERN.test(source.getText(file)))
      .filter((file) => !solutions.some((solution) => isInside(file, path.posix.dirname(solution))));
    const solutionsByDirectory = new Map(
      solutions.toReversed().map((file) => [path.posix.dirname(file), path.posix.basename(file)]),
    );
    // A test project is a sibling of the code that it tests, so without a solution it covers the whole repository.
    return [
      ...[...solutionsByDirectory].map(([directory, name]) => createProject(directory, [name])),
      ...(standaloneTestProjects.length ? [createProject('.', standaloneTestProjects)] : []),
    ];
  },
};
