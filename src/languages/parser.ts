/** Reads the syntax tree, the imports, the definitions and the tests of a source file in any language. */

import { collectFromLanguages } from './registry.ts';
import { type Definition, listDefinitions } from './shared/definitions.ts';
import type { Grammar, ModuleImport, TestDeclaration } from './shared/grammar.ts';
import type { SyntaxNode } from './shared/syntax-tree.ts';
import { loadGrammar, parseText } from './shared/tree-sitter.ts';

const GRAMMARS = collectFromLanguages((language) => language.grammar);

export const findGrammar = (file: string): Grammar | undefined =>
  GRAMMARS.find(({ filePattern }) => filePattern.test(file));

export const isSourceFile = (file: string): boolean => findGrammar(file) !== undefined;

/** Loads the grammars that `parseSource` needs for `files`. */
export async function loadGrammars(files: string[]): Promise<void> {
  const names = new Set(files.flatMap((file) => findGrammar(file)?.getGrammarName(file) ?? []));
  await Promise.all([...names].map(loadGrammar));
}

/**
 * Returns the syntax tree of `text`, or undefined if `file` has no grammar or `text` exceeds a limit. Call
 * `loadGrammars` first.
 */
export function parseSource(file: string, text: string): SyntaxNode | undefined {
  const name = findGrammar(file)?.getGrammarName(file);
  return name === undefined ? undefined : parseText(name, text);
}

export async function parseFile(file: string, text: string): Promise<SyntaxNode | undefined> {
  await loadGrammars([file]);
  return parseSource(file, text);
}

/** Returns the imports in the subtree `root` of `file`, including those inside functions. */
export function listImports(file: string, root: SyntaxNode | undefined): ModuleImport[] {
  const grammar = findGrammar(file);
  return (root?.getDescendants() ?? []).flatMap(
    (node) => grammar?.parseImports?.(node).map((parsed) => ({ ...parsed, line: node.line })) ?? [],
  );
}

/** Returns the outermost tests in `root`, the syntax tree of `file`. */
export function listTestDeclarations(file: string, root: SyntaxNode | undefined): TestDeclaration[] {
  const grammar = findGrammar(file);
  const declarations: TestDeclaration[] = [];
  root?.getDescendants((node) => {
    const declaration = node.isNamed ? grammar?.parseTest?.(node) : undefined;
    if (declaration) declarations.push(declaration);
    return !!declaration;
  });
  return declarations;
}

export const readImports = async (file: string, text: string): Promise<ModuleImport[]> =>
  listImports(file, await parseFile(file, text));

export const readTestDeclarations = async (file: string, text: string): Promise<TestDeclaration[]> =>
  listTestDeclarations(file, await parseFile(file, text));

/** Returns the top-level definitions of `text` and the members of its classes, in source order. */
export async function readDefinitions(file: string, text: string): Promise<Definition[]> {
  const root = await parseFile(file, text);
  return root ? listDefinitions(root) : [];
}
