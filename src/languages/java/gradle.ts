import { platform } from '../../common/platform.ts';
import { filterOutermost, joinPath, listProjectFiles, type ProjectDetector, type SourceTree } from '../project.ts';

const WRAPPER_COMMAND = platform.isWindows ? 'gradlew.bat' : 'sh gradlew';

/** A build without such sources, such as the Android packaging of a C++ library, has no tests to run. */
const hasJvmSources = (source: SourceTree, directory: string) =>
  listProjectFiles(source, directory, /\.(java|kt|groovy|scala|clj)$/).length > 0;

export const gradleDetector: ProjectDetector = {
  manifestPattern: /^(build|settings)\.gradle(\.kts)?$/,
  detect: (source) =>
    filterOutermost(source.findDirectories(gradleDetector.manifestPattern))
      .filter((directory) => hasJvmSources(source, directory))
      .map((directory) => {
        const program = source.has(joinPath(directory, 'gradlew')) ? WRAPPER_COMMAND : 'gradle';
        const gradle = `${program} --no-daemon --console=plain --continue`;
        return {
          directory,
          ecosystem: 'gradle',
          steps: [{ kind: 'test', command: `${gradle} --offline test` }],
          // Only the test task downloads the test runtime classpath. Versions without dry runs compile the tests instead.
          install: { directory, command: `${gradle} test --test-dry-run || ${gradle} testClasses` },
        };
      }),
  // A Gradle build beside a Maven build usually runs the same tests again.
  removeRedundant: (projects, otherProjects) =>
    projects.filter(
      ({ directory }) => !otherProjects.some((other) => other.ecosystem === 'maven' && other.directory === directory),
    ),
};
