import type { Trees } from '../../../git/trees.ts';
import { findGrammar, isSourceFile, listImports, loadGrammars, parseSource } from '../../../languages/parser.ts';
import { type Declaration, listDeclarations } from '../../../languages/shared/definitions.ts';
import type { FileVersions } from '../../../languages/shared/file-versions.ts';
import { isFunction } from '../../../languages/shared/node-types.ts';
import type { SyntaxNode } from '../../../languages/shared/syntax-tree.ts';
import { listTokens } from '../../../languages/shared/tokens.ts';

/** A statement at the top level of a file or class that the change adds or modifies. */
export interface DeclarationEdit {
  old?: Declaration;
  new: Declaration;
  /** The offset in the old text at which an added declaration belongs. */
  oldOffset: number;
  /** It only imports a module. */
  isImport: boolean;
}

/** The change to the product code of one source file. It excludes tests that are embedded in the file. */
export interface CodeChange {
  path: string;
  /** Undefined if the change adds the file. */
  oldRoot?: SyntaxNode;
  newRoot: SyntaxNode;
  /** A class that exists in both versions is represented by the edits of its members. */
  edits: DeclarationEdit[];
}

export const getCanonicalText = (node: SyntaxNode): string => listTokens(node).join(' ');

export const containsFunction = (node: SyntaxNode): boolean => node.getDescendants().some(isFunction);

function listProductDeclarations(path: string, root: SyntaxNode | undefined): Declaration[] {
  const testStarts = new Set(
    root &&
      findGrammar(path)
        ?.listTestRanges?.(root)
        .map(({ start }) => start),
  );
  return root ? listDeclarations(root).filter(({ start }) => !testStarts.has(start)) : [];
}

function compareDeclarations(
  path: string,
  [oldDeclarations, newDeclarations]: [Declaration[], Declaration[]],
  endOffset: number,
): DeclarationEdit[] {
  const getImportKey = ({ node }: Declaration) =>
    containsFunction(node)
      ? ''
      : listImports(path, node)
          .map(({ specifier }) => specifier)
          .join();
  const getNameKey = (declaration: Declaration) => {
    const { name, parentName, node } = declaration;
    const trait = node.getField('trait')?.text ?? '';
    return name ? `${parentName} ${trait} ${node.type === 'impl_item'} ${name}` : getImportKey(declaration);
  };
  const matches = new Map<Declaration, Declaration>();
  const unchanged = new Set<Declaration>();
  const unmatched = new Set(oldDeclarations);
  const getText = ({ node }: Declaration) => getCanonicalText(node);
  // An export list has no name, and is matched by its first tokens.
  const getPrefix = ({ name, node }: Declaration) => (name ? '' : listTokens(node).slice(0, 2).join());
  for (const getKey of [({ node }: Declaration) => node.text, getText, getNameKey, getPrefix]) {
    const candidates = Map.groupBy(unmatched, getKey);
    candidates.delete('');
    for (const next of newDeclarations.filter((declaration) => !matches.has(declaration))) {
      const old = getKey === getPrefix && getImportKey(next) ? undefined : candidates.get(getKey(next))?.shift();
      if (!old) continue;
      matches.set(next, old);
      unmatched.delete(old);
      if (getKey !== getNameKey && getKey !== getPrefix) unchanged.add(next);
    }
  }
  let oldOffset = oldDeclarations[0]?.start ?? endOffset;
  return newDeclarations.flatMap((next): DeclarationEdit[] => {
    const old = matches.get(next);
    if (old) oldOffset = old.node.end;
    if (unchanged.has(next)) return [];
    if (!old?.body || !next.body || !containsFunction(next.node))
      return [{ old, new: next, oldOffset, isImport: getImportKey(next) !== '' }];
    const bodyEnd = old.body.end - (old.body.text.endsWith('}') ? 1 : 0);
    return compareDeclarations(path, [old.members, next.members], bodyEnd);
  });
}

/** Returns undefined if `file` is deleted or has no syntax tree. Call `loadGrammars` first. */
export function parseCodeChange({ path, old: oldText, new: newText }: FileVersions): CodeChange | undefined {
  const [oldRoot, newRoot] = [oldText, newText].map((text) =>
    text === undefined ? undefined : parseSource(path, text),
  );
  if (!newRoot?.source) return undefined;
  const declarations: [Declaration[], Declaration[]] = [
    listProductDeclarations(path, oldRoot),
    listProductDeclarations(path, newRoot),
  ];
  return { path, oldRoot, newRoot, edits: compareDeclarations(path, declarations, oldText?.length ?? 0) };
}

/** Returns the nodes of `edit` that `isSelected` accepts and for which the old version has no node with that key. */
export function listAddedNodes(
  edit: DeclarationEdit,
  isSelected: (node: SyntaxNode) => boolean,
  getKey = getCanonicalText,
): SyntaxNode[] {
  const oldKeys = new Set(edit.old?.node.getDescendants().filter(isSelected).map(getKey));
  return edit.new.node.getDescendants().filter((node) => isSelected(node) && !oldKeys.has(getKey(node)));
}

/** Whether the change from the base to `tree` adds a statement to a function that exists in one of `paths`. */
export async function extendsExistingFunction(trees: Trees, tree: string, paths: string[]): Promise<boolean> {
  await loadGrammars(paths);
  for (const path of paths.filter(isSourceFile)) {
    const [old, next] = await Promise.all(
      [trees.baseTree, tree].map(async (version) => (await trees.read(version, path))?.toString()),
    );
    const edits = parseCodeChange({ path, old, new: next })?.edits ?? [];
    if (edits.some((edit) => edit.old?.kind === 'function')) return true;
  }
  return false;
}
