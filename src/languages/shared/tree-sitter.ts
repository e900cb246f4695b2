/** Loads tree-sitter's runtime and grammars on first use, and copies its trees out of WebAssembly. */

import { createRequire } from 'node:module';
import path from 'node:path';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { memoizeAsync } from '../../common/memoize.ts';
import { SyntaxNode } from './syntax-tree.ts';

/** A longer text is not parsed. */
const MAX_SOURCE_LENGTH = 2_000_000;
/** Deeper nodes become leaves, so that recursion over a tree cannot overflow the stack. */
const MAX_TREE_DEPTH = 300;
/** Error recovery takes quadratic time on some input. */
const PARSE_TIMEOUT_MS = 10_000;

const requireModule = createRequire(path.join(import.meta.dirname, 'tree-sitter.js'));

/** The bundle has its own copy of each file, in `dist/grammars`. */
function resolveRuntimeFile(name: string): string {
  if (path.basename(import.meta.dirname) !== 'shared') return path.join(import.meta.dirname, 'grammars', name);
  const isKotlin = name === 'tree-sitter-kotlin.wasm';
  return requireModule.resolve(
    `${isKotlin ? '@tree-sitter-grammars/tree-sitter-kotlin' : '@vscode/tree-sitter-wasm/wasm'}/${name}`,
  );
}

const loadRuntime = memoizeAsync(async () => {
  const runtime = requireModule(resolveRuntimeFile('tree-sitter.js')) as typeof TreeSitter;
  await runtime.Parser.init({ locateFile: resolveRuntimeFile });
  return runtime;
});

const parsers = new Map<string, TreeSitter.Parser>();
/** Grammars load one at a time, because the runtime's dynamic linker is not re-entrant. */
let lastLoad: Promise<unknown> = Promise.resolve();

export async function loadGrammar(name: string): Promise<void> {
  const createParser = async () => {
    if (parsers.has(name)) return;
    const { Language, Parser } = await loadRuntime();
    const language = await Language.load(resolveRuntimeFile(`tree-sitter-${name}.wasm`));
    parsers.set(name, new Parser().setLanguage(language));
  };
  await (lastLoad = lastLoad.then(createParser, createParser));
}

function copyTree(tree: TreeSitter.Tree, source: string): SyntaxNode {
  const cursor = tree.walk();
  const lineEnds = [...source.matchAll(/\n/g)].map(({ index }) => index);
  // Nodes start and end in source order, so the line index only increases.
  let lineIndex = 0;
  const advanceToLine = (offset: number) => {
    while ((lineEnds[lineIndex] ?? Infinity) < offset) lineIndex++;
    return lineIndex + 1;
  };
  const copyNode = (parent: SyntaxNode | undefined, depth: number): SyntaxNode => {
    const node = new SyntaxNode(source, parent);
    node.type = cursor.nodeType;
    node.field = cursor.currentFieldName ?? undefined;
    node.isNamed = cursor.nodeIsNamed;
    node.start = cursor.startIndex;
    node.end = cursor.endIndex;
    node.isMissing = node.start === node.end && cursor.nodeIsMissing;
    node.line = advanceToLine(node.start);
    if (depth < MAX_TREE_DEPTH && cursor.gotoFirstChild()) {
      do copyNode(node, depth + 1);
      while (cursor.gotoNextSibling());
      cursor.gotoParent();
    }
    node.endLine = advanceToLine(node.end - 1);
    return node;
  };
  try {
    return copyNode(undefined, 0);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** Returns undefined if `text` exceeds a limit. Throws if `loadGrammar(name)` has not finished. */
export function parseText(name: string, text: string): SyntaxNode | undefined {
  if (text.length > MAX_SOURCE_LENGTH) return undefined;
  const parser = parsers.get(name);
  if (!parser) throw new Error(`The grammar "${name}" is not loaded.`);
  const deadline = performance.now() + PARSE_TIMEOUT_MS;
  parser.reset();
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  return tree ? copyTree(tree, text) : undefined;
}
