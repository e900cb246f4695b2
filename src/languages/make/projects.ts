import {
  filterOutermost,
  joinPath,
  type Project,
  type ProjectDetector,
  type ProjectStep,
  type SourceTree,
} from '../project.ts';

const MAKEFILE_NAMES = ['GNUmakefile', 'makefile', 'Makefile'];

function detectProject(source: SourceTree, directory: string): Project | undefined {
  const makefile = MAKEFILE_NAMES.map((name) => source.getText(joinPath(directory, name))).join('\n');
  const findSteps = (kind: ProjectStep['kind'], targets: string[]): ProjectStep[] => {
    const target = targets.find((name) => new RegExp(`^([\\w-]+ )*${name}( [\\w-]+)* *:(?!=)`, 'm').test(makefile));
    return target ? [{ kind, command: `make -k ${target}`, prepares: kind === 'build' }] : [];
  };
  const testSteps = findSteps('test', ['test', 'tests', 'check']);
  if (!testSteps.length) return undefined;
  const steps = [...findSteps('build', ['build', 'all']), ...testSteps, ...findSteps('lint', ['lint'])];
  return { directory, ecosystem: 'make', steps };
}

export const makeDetector: ProjectDetector = {
  manifestPattern: /^(GNUm|[Mm])akefile$/,
  detect: (source) =>
    source.findDirectories(makeDetector.manifestPattern).flatMap((directory) => detectProject(source, directory) ?? []),
  // A Makefile beside another project, or under another Makefile, usually runs the same tests again.
  removeRedundant(projects, otherProjects) {
    const testedProjects = otherProjects.filter(({ steps }) => steps.some((step) => step.kind === 'test'));
    const directories = projects
      .map((project) => project.directory)
      .filter((directory) => !testedProjects.some((other) => other.directory === directory));
    const outermost = filterOutermost(directories);
    return projects.filter((project) => outermost.includes(project.directory));
  },
};
