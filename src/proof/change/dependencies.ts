import { isTestData } from '../../common/test-paths.ts';
import type { Trees } from '../../git/trees.ts';
import { collectFromLanguages } from '../../languages/registry.ts';
import type { FileVersions } from '../../languages/shared/file-versions.ts';

const DECLARATION_RULES = collectFromLanguages(({ dependencies }) => dependencies?.declarations);

/** Returns the dependency declarations that are in the new version of a manifest but not in the old one. */
export function findNewDependencies({ path, old: oldText = '', new: newText = '' }: FileVersions): string[] {
  const rule = DECLARATION_RULES.find(({ filePattern }) => filePattern.test(path));
  if (!rule || isTestData(path)) return [];
  const oldDeclarations = new Set(rule.extract(oldText));
  return rule.extract(newText).filter((declaration) => !oldDeclarations.has(declaration));
}

/** Returns the dependency declarations that `tree` adds to the tree `from`, one on each line. */
export async function listNewDependencies(trees: Trees, tree: string, from = trees.baseTree): Promise<string> {
  const manifests = (await trees.listChanges(tree, from))
    .map(({ path }) => path)
    .filter((path) => DECLARATION_RULES.some(({ filePattern }) => filePattern.test(path)));
  const [oldFiles, newFiles] = await Promise.all([trees.readMany(from, manifests), trees.readMany(tree, manifests)]);
  return manifests
    .flatMap((path) =>
      findNewDependencies({ path, old: oldFiles.get(path)?.toString(), new: newFiles.get(path)?.toString() }),
    )
    .join('\n');
}
