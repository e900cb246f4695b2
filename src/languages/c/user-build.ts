import fs from 'node:fs';
import path from 'node:path';
import { isWithin, listDirectoryEntries, tryOrUndefined, tryReadText } from '../../common/files/paths.ts';
import { isLikelyTestPath } from '../../common/test-paths.ts';

/** A CMake build directory and the project directory that it was configured for, both absolute. */
export interface BuildLocation {
  buildDirectory: string;
  sourceDirectory: string;
}

/** The switches and compiler flags of a cache. Other entries may hold paths or secrets. */
const SETTING_PATTERN =
  /^(\w+:BOOL=\w*|CMAKE_BUILD_TYPE:STRING=\w*|CMAKE_(C|CXX)_STANDARD:\w+=\d+|CMAKE_(C|CXX)_FLAGS:STRING=(-[Wfg][\w=,+-]* ?|-O\w ?)*)$/gm;
const FRAMEWORK_PATH_PATTERN = /gtest|gmock|googletest|catch|doctest|unity/i;

const readCache = (buildDirectory: string) => tryReadText(path.join(buildDirectory, 'CMakeCache.txt')) ?? '';

const getModificationTime = (file: string) => tryOrUndefined(() => fs.statSync(file).mtimeMs) ?? Infinity;

/** Returns the most recently configured build directory of the project in `sourceDirectory`, up to two levels deep. */
export function findUserBuild(sourceDirectory: string): BuildLocation | undefined {
  const listDirectories = (parent: string) =>
    listDirectoryEntries(parent).flatMap((entry) => (entry.isDirectory() ? path.join(parent, entry.name) : []));
  const children = listDirectories(sourceDirectory).filter((child) => /build|^out$/i.test(path.basename(child)));
  const getCacheTime = (directory: string) => getModificationTime(path.join(directory, 'CMakeCache.txt'));
  const [buildDirectory] = [...children, ...children.flatMap(listDirectories)]
    .filter((directory) => readCache(directory).includes(`CMAKE_HOME_DIRECTORY:INTERNAL=${sourceDirectory}\n`))
    .sort((a, b) => getCacheTime(b) - getCacheTime(a));
  return buildDirectory ? { buildDirectory, sourceDirectory } : undefined;
}

/** Returns an initial CMakeCache.txt with the settings of `build`, which decide what is compiled and how. */
export const extractSettings = (build: BuildLocation): string =>
  (readCache(build.buildDirectory).match(SETTING_PATTERN) ?? []).map((line) => `${line}\n`).join('');

/** Whether `objectFile` is what the stage's sources would compile to, given the same flags. */
function isReusable(objectFile: string, source: BuildLocation, target: BuildLocation): boolean {
  // The file is a Make rule: the object, then every file that the compiler read.
  const rule = tryReadText(`${objectFile}.d`)?.replaceAll('\\\n', ' ') ?? '';
  const inputs = rule
    .trim()
    .split(/(?<!\\)\s+/)
    .slice(1)
    .map((input) => input.replaceAll('\\ ', ' '));
  const builtTime = getModificationTime(objectFile);
  const isValid = (input: string) => {
    if (!path.isAbsolute(input) || getModificationTime(input) > builtTime) return false;
    // A generated file does not exist on the stage yet, so it cannot be compared.
    if (isWithin(source.buildDirectory, input)) return false;
    if (!isWithin(source.sourceDirectory, input)) return true;
    const file = path.relative(source.sourceDirectory, input);
    const content = fs.readFileSync(input);
    // A test that locates its data by `__FILE__` would read the checkout's.
    const mayLocateData = isLikelyTestPath(file) && !FRAMEWORK_PATH_PATTERN.test(file) && content.includes('__FILE__');
    return !mayLocateData && content.equals(fs.readFileSync(path.join(target.sourceDirectory, file)));
  };
  return builtTime < Infinity && inputs.length > 0 && !!tryOrUndefined(() => inputs.every(isValid));
}

/** Copies the reusable objects of one target, with the files from which Make decides to compile them again. */
function copyTargetObjects(flagsFile: string, source: BuildLocation, target: BuildLocation): void {
  const toTargetPath = (file: string) => path.join(target.buildDirectory, path.relative(source.buildDirectory, file));
  const copyRelocated = (file: string) => {
    const parts = fs.readFileSync(file, 'utf8').split(source.buildDirectory);
    const relocated = parts.map((part) => part.replaceAll(source.sourceDirectory, () => target.sourceDirectory));
    fs.mkdirSync(path.dirname(toTargetPath(file)), { recursive: true });
    fs.writeFileSync(toTargetPath(file), relocated.join(target.buildDirectory));
  };
  const definitions = fs.readFileSync(flagsFile, 'utf8').match(/^\w+_(DEFINES|FLAGS) = .*/gm) ?? [];
  // A path in a definition is compiled into the objects.
  if (definitions.some((line) => line.includes(source.sourceDirectory))) return;
  const directory = path.dirname(flagsFile);
  const objectFiles = fs
    .globSync('**/*.o', { cwd: directory })
    .map((file) => path.join(directory, file))
    .filter((file) => getModificationTime(file) >= getModificationTime(flagsFile) && isReusable(file, source, target));
  if (!objectFiles.length) return;
  // CMake rewrites flags.make only if the stage's flags differ, which then makes the objects older than it.
  for (const file of [flagsFile, path.join(directory, 'compiler_depend.ts')]) copyRelocated(file);
  for (const file of objectFiles) {
    copyRelocated(`${file}.d`);
    fs.copyFileSync(file, toTargetPath(file), fs.constants.COPYFILE_FICLONE);
  }
}

/** Copies the object files of a Makefile build whose inputs are identical on the stage. Programs are linked again. */
export function copyObjects(source: BuildLocation, target: BuildLocation): void {
  // Make escapes other characters in paths.
  if (![source, target].every(({ buildDirectory }) => /^[\w./@+-]+$/.test(buildDirectory))) return;
  for (const flagsFile of fs.globSync('**/CMakeFiles/*.dir/flags.make', { cwd: source.buildDirectory }))
    tryOrUndefined(() => copyTargetObjects(path.join(source.buildDirectory, flagsFile), source, target));
}
