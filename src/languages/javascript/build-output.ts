import { escapeRegExp } from '../../common/text/format.ts';
import { isTestPath } from '../../common/test-paths.ts';
import { joinPath, listProjectFiles, type ProjectStep, type SourceTree } from '../project.ts';
import type { PackageJson } from './package-json.ts';

const MAX_CHECKED_FILES = 1500;
/** Commands that only compile or clean, and so generate no source that a test could import. */
const COMPILER_PATTERN = /^(tsc|tsup|tsdown|rollup|unbuild|microbundle|esbuild|vite build|rimraf|del-cli|rm)( |$)/;
/** A path into an output directory, an import of the package's root, or a way to start the package's program. */
const OUTPUT_USE_PATTERN =
  /['"`/](dist|build|out|lib|esm|cjs|bin)['"`/]|['"]\.\.(\/\.\.)*\/?['"]|child_process|execa|tinyexec|worker_threads/;

/** Whether an entry point of the package is build output. */
export function hasBuiltEntryPoint(
  source: SourceTree,
  directory: string,
  { main, exports, bin }: PackageJson,
): boolean {
  const entryPoints =
    typeof main === 'string' && !exports ? [main] : JSON.stringify([exports, bin]).match(/\.\/[^"*]+\.[cm]?js/g);
  const isTracked = (file: string) =>
    ['', '.js', '/index.js'].some((suffix) => source.has(joinPath(directory, file + suffix)));
  return !!entryPoints?.some((file) => /(^|\/)(dist|build|out)\//.test(file) || !isTracked(file));
}

/** Whether the tests of a standalone package clearly load its sources, so that they need not wait for its build. */
export async function areTestsIndependentOfBuild(
  source: SourceTree,
  directory: string,
  { name }: PackageJson,
  steps: { build: ProjectStep[]; test: ProjectStep[] },
): Promise<boolean> {
  const runsSources = steps.test.every(
    ({ kind, command }) => kind !== 'test' || /^(vitest|jest|bun test)\b/.test(command),
  );
  if (!runsSources || !steps.build.every(({ command }) => COMPILER_PATTERN.test(command))) return false;
  const files = listProjectFiles(source, directory, /\.[cm]?[jt]sx?$/).filter(
    (file) => isTestPath(file) || file.startsWith('src/'),
  );
  if (!files.some(isTestPath) || files.length > MAX_CHECKED_FILES) return false;
  const texts = await source.readFiles(files.map((file) => joinPath(directory, file)));
  const selfImportPattern = new RegExp(
    String.raw`^[^*/\n]*(from |import\(?|require\() *['"]${escapeRegExp(String(name))}['"/]`,
    'm',
  );
  const usesOutput = (text: string, index: number) =>
    selfImportPattern.test(text) || (isTestPath(files[index] ?? '') && OUTPUT_USE_PATTERN.test(text));
  return !texts.some(usesOutput) && !steps.test.some(({ command }) => /\b(dist|build|out|lib)\b/.test(command));
}
