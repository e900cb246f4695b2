import path from 'node:path';
import { findInHome } from '../../common/files/paths.ts';
import { platform } from '../../common/platform.ts';
import {
  filterOutermost,
  isProgramInstalled,
  joinPath,
  listAncestors,
  quoteArgument,
  type ProjectDetector,
} from '../project.ts';
import { readStageFile, type RunnerContext } from '../runner.ts';

/** Maven downloads a test provider only when a test class matches, so this matches every class and no method. */
const NO_TESTS_OPTIONS =
  '"-Dtest=*Test*#fixproofRunsNoTest" -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false';

/** Without these options, a module with failing tests prevents its dependents from running. */
const KEEP_GOING_OPTIONS = '-B --fail-at-end -Dmaven.test.failure.ignore=true';

const WRAPPER_COMMAND = platform.isWindows ? 'mvnw.cmd' : 'sh mvnw';

/** Whether the user has run tests with the Surefire version of `pom`, or with any if it names none. */
function hasUserTestProvider(pom: string): boolean {
  const declared = /maven-surefire-plugin<\/artifactId>\s*<version>(.+?)</.exec(pom)?.[1];
  const property = declared?.match(/^\$\{(.+)}$/)?.[1];
  const version = property ? pom.split(`<${property}>`)[1]?.split('<')[0] : declared;
  const providers = ['junit4', 'junit47', 'junit-platform', 'testng'];
  return providers.some((name) =>
    findInHome(`.m2/repository/org/apache/maven/surefire/surefire-${name}/${version ?? ''}`),
  );
}

/** Resolves every plugin and dependency offline, and compiles nothing. Other failures come from the skipped compilation. */
const createResolutionProbe = (program: string) =>
  `! ${program} --offline -q -B --fail-never -Dmaven.main.skip=true -Dmaven.test.skip=true test 2>&1 | grep -iE 'offline mode|not be resolved|not resolve|MavenWrapper|wget|curl'`;

export const mavenDetector: ProjectDetector = {
  manifestPattern: /^pom\.xml$/,
  detect: (source) =>
    filterOutermost(source.findDirectories(mavenDetector.manifestPattern)).map((directory) => {
      const program = source.has(joinPath(directory, 'mvnw')) && !isProgramInstalled('mvn') ? WRAPPER_COMMAND : 'mvn';
      return {
        directory,
        ecosystem: 'maven',
        steps: [{ kind: 'test', command: `${program} --offline ${KEEP_GOING_OPTIONS} test` }],
        install: {
          directory,
          command: `${program} -q ${KEEP_GOING_OPTIONS} ${NO_TESTS_OPTIONS} test`,
          // The install compiles every module, so it is avoided if the user's repository has what it would download.
          isNeeded: async (_root, runProbe) =>
            platform.isWindows ||
            !hasUserTestProvider(source.getText(joinPath(directory, 'pom.xml'))) ||
            !(await runProbe(createResolutionProbe(program))),
        },
      };
    }),
};

/** Returns the options that build only the modules with `files` and their dependencies, or '' to build all. */
export function createModuleOptions(files: string[], context: RunnerContext): string {
  const readPom = (module: string) => readStageFile(joinPath(context.directory, module, 'pom.xml'), context);
  const listModules = (directory: string) => listAncestors(directory).filter((ancestor) => readPom(ancestor));
  // Maven fails if it is given a module that only an inactive profile lists.
  const isInReactor = (module: string): boolean => {
    const parent = listModules(path.posix.dirname(module))[0] ?? '.';
    const pom = readPom(parent).replace(/<!--[^]*?-->|<profiles>[^]*<\/profiles>/g, '');
    return (
      pom.includes(`<module>${path.posix.relative(parent, module)}</module>`) && (parent === '.' || isInReactor(parent))
    );
  };
  const modules = [...new Set(files.map((file) => listModules(path.posix.dirname(file))[0] ?? '.'))];
  return modules.every(isInReactor) ? ` --projects ${quoteArgument(modules.join(','))} --also-make` : '';
}
