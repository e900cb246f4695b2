import path from 'node:path';
import { joinPath, listAncestors, quoteArgument } from '../project.ts';
import { readStageFile, type RunnerContext } from '../runner.ts';

/** Returns the options that select the targets with the tests of `file`, a path relative to its package. */
function getTargetOptions(file: string, manifest: string, hasLibraryFile: boolean): string {
  // A manifest may declare test targets with other names, which include any file as a module.
  if (/^\[\[test]]|^autotests/m.test(manifest)) return '--tests';
  const testName = /^tests\/([\w-]+)(\.rs|\/main\.rs)$/.exec(file)?.[1];
  if (testName) return `--test ${testName}`;
  if (!file.startsWith('src/')) return '--tests';
  return hasLibraryFile || /^\[lib]/m.test(manifest) ? '--lib --bins' : '--bins';
}

/** Returns the options of `cargo test` that compile only the package and the targets that contain `files`. */
export function createTargetOptions(files: string[], context: RunnerContext): string {
  const trackedFiles = new Set(context.paths);
  const findPackage = (file: string) =>
    listAncestors(path.posix.dirname(file)).find((ancestor) => trackedFiles.has(joinPath(ancestor, 'Cargo.toml')));
  const [directory = '.', ...otherDirectories] = new Set(files.map(findPackage));
  const manifestPath = joinPath(directory, 'Cargo.toml');
  const manifest = readStageFile(manifestPath, context);
  // Each set of packages enables other features, and would compile the dependencies again.
  if (otherDirectories.length || !/^\[package]/m.test(manifest)) return '--workspace --tests';
  const hasLibraryFile = trackedFiles.has(joinPath(directory, 'src/lib.rs'));
  const options = new Set(
    files.map((file) => getTargetOptions(path.posix.relative(directory, file), manifest, hasLibraryFile)),
  );
  // Unlike a package name, a manifest cannot be confused with a registry package.
  const manifestOption = `--manifest-path ${quoteArgument(path.posix.relative(context.directory, manifestPath))}`;
  return [manifestOption, ...(options.has('--tests') ? ['--tests'] : options)].join(' ');
}
