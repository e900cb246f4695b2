/**
 * Every rule that classifies a path as test code. There are three strictness levels, because a wrong answer costs
 * something different in each use:
 *
 * - `isTestPath` decides which files a proof moves between trees, so it must not match product code.
 * - `isLikelyTestPath` only lowers the rank of a file. The locator's weights are fitted to it.
 * - `isInTestDirectory` and `hasTestFileName` exempt a path from a guardrail.
 */

const createDirectoryPattern = (names: string[], flags = '') => new RegExp(`(?:^|/)(?:${names.join('|')})/`, flags);

/** Directory names that mean tests at every level. */
const COMMON_DIRECTORY_NAMES = ['tests', 'specs?', 'e2e', 'test[-_]?data', '__(?:tests|mocks|fixtures|snapshots)__'];

const TEST_DIRECTORY_PATTERN = createDirectoryPattern(
  [
    ...COMMON_DIRECTORY_NAMES,
    'test|__test__|cypress|test[-_](?:d|files|fixtures|support|utils?|helpers?)',
    String.raw`(?:unit|integration)[-_]?tests?|[^/]+\.(?:Unit|Integration)?Tests?`,
  ],
  'i',
);
const TEST_ROOT_PATTERN = /^(testing|fixtures)\//i;
const TEST_SOURCE_SET_PATTERN = /(^|\/)src\/(\w+Test|it|testFixtures)\//;
const TEST_FILE_PATTERN =
  /(^|\/)(tests?\.([cm]?[jt]sx?|py|rs|sh|c)|test[-_][^/]*\.([cm]?[jt]sx?|py|rb|sh|c|cc|cpp)|conftest\.py|(setupTests|(jest|vitest)\.setup)\.\w+|[^/]+([._-](test|spec)(-d)?\.([cm]?[jt]sx?|py|go|rb|sh|c|cc|cpp|exs)|_tests?\.(rs|py)|Tests?\.(java|kt|cs|php|swift)|\.(snap|bats)))$/;

/** Files whose only purpose is to configure a test runner. */
export const RUNNER_CONFIGURATION_PATTERN =
  /(^|\/)(\.mocharc(\.\w+)?|mocha\.opts|(jest|vitest|ava|playwright)(\.[\w-]+)?\.(config|workspace)\.\w+|karma\.conf\.\w+|jasmine\.json|\.taprc|\.?pytest\.(ini|toml)|\.(nyc|c8)rc(\.\w+)?|\.coveragerc|junit-platform\.properties|testng\.xml|[^/]*\.runsettings|phpunit\.xml(\.dist)?|\.rspec)$/;

const DATA_DIRECTORY_PATTERN = /(^|\/)(_*fixtures?_*|testdata|test[-_](data|files|fixtures)|resources)\//;

const hasTestAncestor = (path: string) => TEST_DIRECTORY_PATTERN.test(path) || TEST_ROOT_PATTERN.test(path);

/** Whether `path` is a test, or a snapshot, fixture or configuration file of the tests. */
export function isTestPath(path: string): boolean {
  if (/(^|\/)src\/main\//.test(path) && !hasTestAncestor(path.slice(0, path.indexOf('src/main/')))) return false;
  // Go compiles every other file into the package, whatever the name of its directory.
  if (path.endsWith('.go')) return path.endsWith('_test.go') || /(^|\/)(testdata|tests?)\//.test(path);
  return (
    hasTestAncestor(path) ||
    [TEST_SOURCE_SET_PATTERN, TEST_FILE_PATTERN, RUNNER_CONFIGURATION_PATTERN].some((pattern) => pattern.test(path))
  );
}

/** Whether `path` is input data for tests, even if it looks like a test or a project manifest. */
export const isTestData = (path: string): boolean => DATA_DIRECTORY_PATTERN.test(path) && isTestPath(path);

const LIKELY_TEST_PATTERNS = [
  createDirectoryPattern(
    [
      ...COMMON_DIRECTORY_NAMES,
      String.raw`__\w*(?:tests?|mocks|fixtures|snapshots)__|fixtures|[\w-]+[-_.]tests?|unittests?|testsuite`,
    ],
    'i',
  ),
  // A deeper directory named `test` often contains test utilities that are part of the product.
  /^(?:(?:packages|crates|modules|libs|apps)\/[^/]+\/)?(?:test|testing|t)\/|(?:^|\/)src\/(?:test|\w+Test)\//,
  /(?:^|\/)test\/.*\.(?:[cm]?[jt]sx?|c|cc|cpp|rb|exs|dart|sh)$/,
  /(?:^|\/)(?:test[_-][^/]*|conftest\.py|tests\.\w+)$|[._-](?:tests?|spec|unittest)\.\w+$|[a-z]Tests?\.\w+$/,
];

/** Whether `path` probably belongs to the tests, in any language. */
export const isLikelyTestPath = (path: string): boolean => LIKELY_TEST_PATTERNS.some((pattern) => pattern.test(path));

const EXEMPT_DIRECTORY_PATTERN = createDirectoryPattern([
  ...COMMON_DIRECTORY_NAMES,
  'test|cypress|testing|test[-_]?(?:files|certs|keys|resources|assets|suites?|cases)|_*fixtures?_*',
  '[^/]+[-_.]tests?|[^/]*(?:unit|integration|android)tests?',
]);

/** Whether `lowerCasePath` is under a directory of tests or of their resources. */
export const isInTestDirectory = (lowerCasePath: string): boolean => EXEMPT_DIRECTORY_PATTERN.test(lowerCasePath);

/** Whether the base name `lowerCaseName` has a test prefix or suffix, with any extension. */
export const hasTestFileName = (lowerCaseName: string): boolean =>
  /^test_|[._-](test|spec)\.[^.]+$/.test(lowerCaseName);

/** Whether `lowerCasePath` is under a directory of sample data for tests. */
export const isInFixtureDirectory = (lowerCasePath: string): boolean =>
  isInTestDirectory(lowerCasePath) && /^[^.].*(fixtures?_*|testdata)\//.test(lowerCasePath);

/** Removes the test prefix or suffix from `stem`, a file name without its extension. */
export const removeTestAffix = (stem: string): string =>
  stem.replace(/^tests?(?:[_-]|$)|[._-](?:tests?|spec)$|Tests?$/, '');
