import path from 'node:path';
import {
  filterOutermost,
  isInside,
  joinPath,
  type Project,
  type ProjectDetector,
  type SourceTree,
} from '../project.ts';

/** Relative to the project. It is not `build`, which the project may track or its scripts may delete. */
export const BUILD_DIRECTORY = 'cmake-build-fixproof';
export const BUILD_COMMAND = `cmake --build ${BUILD_DIRECTORY} --config Debug`;
export const CTEST_COMMAND = `ctest --test-dir ${BUILD_DIRECTORY} -C Debug`;

const TEST_DECLARATION_PATTERN = /^[ \t]*(enable_testing\s*\(|include\s*\(\s*CTest\b)/im;
/** Captures the name of an option that enables the ordinary tests, such as `FOO_BUILD_TESTS`. */
const TEST_OPTION_PATTERN =
  /^[ \t]*\w*option\s*\(\s*((?:[a-z\d]+_)?(?:(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?|\w+_(?:BUILD|ENABLE|WITH)_?(?:UNIT_?)?TEST(?:S|ING)?)\s/gim;
const VENDORED_DIRECTORY_PATTERN = /(^|\/)(deps|extern(als?)?|3rd-?party|thirdparty|vendored|contrib)\//i;
const DOWNLOAD_PATTERN = /FetchContent_|CPMAddPackage|ExternalProject_Add/i;

function createProject(source: SourceTree, directory: string): Project[] {
  const scripts = source.paths.filter(
    (file) => isInside(file, directory) && cmakeDetector.manifestPattern.test(path.posix.basename(file)),
  );
  const allText = scripts.map((file) => source.getText(file)).join('\n');
  const rootText = source.getText(joinPath(directory, 'CMakeLists.txt'));
  if (!TEST_DECLARATION_PATTERN.test(allText) || !/^[ \t]*project\s*\(/im.test(rootText)) return [];
  const options = [...rootText.matchAll(TEST_OPTION_PATTERN)].map(([, name]) => `-D${name}=ON`);
  const configureCommand = [`cmake -S . -B ${BUILD_DIRECTORY}`, ...new Set(options)].join(' ');
  return [
    {
      directory,
      ecosystem: 'cmake',
      steps: [
        { kind: 'build', command: configureCommand, prepares: true, once: true },
        // One step, so that a selection builds only its targets, and no test runs an executable of another tree.
        { kind: 'test', command: `${BUILD_COMMAND} && ${CTEST_COMMAND}` },
      ],
      install: DOWNLOAD_PATTERN.test(allText) ? { directory, command: configureCommand } : undefined,
    },
  ];
}

export const cmakeDetector: ProjectDetector = {
  manifestPattern: /^CMakeLists\.txt$|\.cmake$/,
  detect(source) {
    const projects = source
      .findDirectories(/^CMakeLists\.txt$/)
      .filter((directory) => !VENDORED_DIRECTORY_PATTERN.test(directory))
      .flatMap((directory) => createProject(source, directory));
    const outermost = filterOutermost(projects.map((project) => project.directory));
    return projects.filter((project) => outermost.includes(project.directory));
  },
};
