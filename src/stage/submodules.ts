import fs from 'node:fs';
import path from 'node:path';
import { tryGit } from '../git/command.ts';
import { hashContent } from '../common/text/format.ts';
import { Checkout } from './checkout.ts';
import { type TreeEntry, parseTreeEntries, SUBMODULE_MODE, listPathPrefixes } from '../git/objects.ts';
import type { Trees } from '../git/trees.ts';

interface Submodule {
  /** Relative to the root of the top-level repository. */
  path: string;
  commit: string;
  /** The variables that let a private repository read the submodule's objects. */
  env: NodeJS.ProcessEnv;
  files: string[];
}

/** Returns the submodules that are checked out and have the recorded commit. Nested ones follow their parent. */
async function findNestedSubmodules(
  trees: Trees,
  prefix: string,
  entries: ReadonlyMap<string, TreeEntry>,
): Promise<Submodule[]> {
  const links = [...entries].filter(([, { mode }]) => mode === SUBMODULE_MODE);
  const found = links.map(async ([name, { id: commit }]) => {
    const directory = path.join(trees.root, prefix + name);
    if (!fs.existsSync(path.join(directory, '.git'))) return [];
    const args = ['rev-parse', '--path-format=absolute', '--git-path', 'objects', `${commit}^{tree}`];
    const { exitCode, stdout } = await tryGit(directory, args);
    if (exitCode !== 0) return [];
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(stdout.toString().split('\n')[0]) };
    const inner = parseTreeEntries(await trees.runGit(['ls-tree', '-r', '-z', '--full-tree', commit], { env }));
    const files = [...inner]
      .filter(([, { mode }]) => mode !== SUBMODULE_MODE)
      .map(([file]) => `${prefix}${name}/${file}`);
    return [
      { path: prefix + name, commit, env, files },
      ...(await findNestedSubmodules(trees, `${prefix}${name}/`, inner)),
    ];
  });
  return (await Promise.all(found)).flat();
}

export async function findSubmodules(trees: Trees, tree: string): Promise<Submodule[]> {
  return fs.existsSync(path.join(trees.root, '.gitmodules'))
    ? findNestedSubmodules(trees, '', await trees.readEntries(tree))
    : [];
}

/** Checks out the submodules on a stage, so that tests can use them. The `withheld` files are left empty. */
export async function restoreSubmodules(
  { trees, root, directory }: { trees: Trees; root: string; directory: string },
  tree: string,
  withheld: string[],
): Promise<void> {
  for (const { path: submodulePath, commit, env } of await findSubmodules(trees, tree)) {
    const submoduleRoot = path.join(root, submodulePath);
    // A command may have replaced the submodule's directory, or an ancestor, with a symlink.
    for (const ancestor of listPathPrefixes(submodulePath).map((name) => path.join(root, name))) {
      if (fs.lstatSync(ancestor, { throwIfNoEntry: false })?.isDirectory() === false) fs.rmSync(ancestor);
    }
    fs.mkdirSync(submoduleRoot, { recursive: true });
    const checkout = new Checkout(
      trees.gitDir,
      submoduleRoot,
      path.join(directory, `index-${hashContent(submodulePath)}`),
      env,
    );
    await checkout.reset(
      commit,
      withheld.flatMap((file) => (file.startsWith(`${submodulePath}/`) ? file.slice(submodulePath.length + 1) : [])),
    );
    await checkout.clean([]);
  }
}
