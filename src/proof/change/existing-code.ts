import { extendsExistingFunction } from './fix/code-change.ts';
import type { Trees } from '../../git/trees.ts';
import { isTestPath } from '../../common/test-paths.ts';
import type { FileChange } from '../../git/diff/hunks.ts';

/** With no ticket to classify it, a change that modifies existing code is evaluated as a bug fix. */
export async function changesExistingCode(trees: Trees, tree: string, changes: FileChange[]): Promise<boolean> {
  const codeChanges = changes.filter(({ path }) => !isTestPath(path) && !/\.(md|rst|txt|json|toml|xml)$/.test(path));
  const modifiedPaths = codeChanges.filter(({ status }) => status === 'modified').map(({ path }) => path);
  return codeChanges.some(({ deletions }) => deletions > 0) || extendsExistingFunction(trees, tree, modifiedPaths);
}
