import { flattenDeclarations, listDeclarations, listPrecedingAttributes } from '../shared/definitions.ts';
import type { SyntaxNode } from '../shared/syntax-tree.ts';

/** The key of the file's `//!` comment, which belongs to no item. */
const MODULE_KEY = '';

interface DocComment {
  /** The index of its first line, or of the item if it has no doc comment. */
  start: number;
  lineIndexes: number[];
}

/** Returns the doc comment of each item, keyed by the names of the enclosing `impl` or `mod` and of the item. */
function indexDocComments(root: SyntaxNode | undefined): Map<string, DocComment> {
  if (!root) return new Map();
  const moduleLines = root.children
    .filter((node) => node.isComment && node.text.startsWith('//!'))
    .map(({ line }) => line - 1);
  const comments = new Map([[MODULE_KEY, { start: moduleLines[0] ?? 0, lineIndexes: moduleLines }]]);
  for (const { name, parentName = '', node } of flattenDeclarations(listDeclarations(root))) {
    const key = `${parentName} ${node.type} ${name}`;
    if (!name || comments.has(key)) continue;
    const lineIndexes = listPrecedingAttributes(node)
      .filter(({ type }) => type === 'line_comment')
      .map(({ line }) => line - 1);
    comments.set(key, { start: lineIndexes[0] ?? node.line - 1, lineIndexes });
  }
  return comments;
}

const extractExamples = (commentLines: string[]) =>
  commentLines
    .join('\n')
    .split(/^\s*\/\/[/!] *```/m)
    .filter((_, index) => index % 2)
    .join();

/** Returns `text` with the doc comments of `otherText`, for the items that both have and whose examples differ. */
export function replaceExamples(
  text: string,
  otherText: string,
  parse: (text: string) => SyntaxNode | undefined,
): string {
  const [lines, otherLines] = [text.split('\n'), otherText.split('\n')];
  const otherComments = indexDocComments(parse(otherText));
  const replacements = [...indexDocComments(parse(text))].flatMap(([key, comment]) => {
    const oldLines = comment.lineIndexes.map((index) => lines[index] ?? '');
    const newLines = otherComments.get(key)?.lineIndexes.map((index) => otherLines[index] ?? '');
    return newLines && extractExamples(newLines) !== extractExamples(oldLines) ? [{ ...comment, newLines }] : [];
  });
  const lineGroups = lines.map((line) => [line]);
  for (const index of replacements.flatMap(({ lineIndexes }) => lineIndexes)) lineGroups[index] = [];
  for (const { start, newLines } of replacements.toReversed()) lineGroups[start]?.unshift(...newLines);
  return lineGroups.flat().join('\n');
}
