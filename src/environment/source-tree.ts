import path from 'node:path';
import type { Trees } from '../git/trees.ts';
import type { SourceTree } from '../languages/project.ts';
import { isTestData } from '../common/test-paths.ts';

const EXCLUDED_DIRECTORY_PATTERN =
  /(^|\/)(node_modules|vendor|third[-_]party|\.?venv|site-packages|templates?|_*fixtures?_*|\.[^/]+)\//;

export const decodeSource = (bytes: Buffer | undefined): string =>
  bytes
    ?.toString()
    .replace(/^\uFEFF/, '')
    .replaceAll('\r\n', '\n') ?? '';

/** A tree's file list, with its manifests read in one call. */
export async function openSourceTree(trees: Trees, tree: string, manifests: RegExp[]): Promise<SourceTree> {
  const allPaths = await trees.listFiles(tree);
  const pathSet = new Set(allPaths);
  const paths = allPaths.filter((file) => !EXCLUDED_DIRECTORY_PATTERN.test(file) && !isTestData(file));
  const manifestPaths = paths.filter((file) => manifests.some((name) => name.test(path.posix.basename(file))));
  const contents = await trees.readMany(tree, manifestPaths);
  return {
    paths,
    allPaths,
    has: (file) => pathSet.has(file),
    getText: (file) => decodeSource(contents.get(file)),
    readFiles: async (files) => [...(await trees.readMany(tree, files)).values()].map(decodeSource),
    findDirectories(name) {
      const directories = manifestPaths
        .filter((file) => name.test(path.posix.basename(file)))
        .map((file) => path.posix.dirname(file));
      return [...new Set(directories)].sort((a, b) => (a === '.' ? -1 : b === '.' ? 1 : a < b ? -1 : 1));
    },
  };
}
