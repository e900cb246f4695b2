import { toSingleLine } from '../../common/text/format.ts';
import {
  isArgumentList,
  isBinaryOperation,
  isIdentifier,
  isInterpolation,
  isNumber,
  isParenthesized,
  isString,
  isTernary,
} from './node-types.ts';
import { applyTextEdits, type SyntaxNode } from './syntax-tree.ts';

const OPENING_BRACKETS = new Set(['(', '[', '{']);
const CLOSING_BRACKETS = new Set([')', ']', '}']);

/** Returns the text between the delimiters of a string literal. Only escaped quotes are unescaped. */
export function getStringValue({ text }: SyntaxNode): string {
  const [opening = '', quote = ''] = /^[a-z@$#]*("""|'''|["'`])/i.exec(text) ?? [];
  return quote ? text.slice(opening.length, text.lastIndexOf(quote)).replace(/\\(['"`])/g, '$1') : text;
}

/** A string token is its value after one single quote. */
export const isStringToken = (token: string): boolean => token.length > 0 && token[0] === "'";

export const formatLiteral = (token: string): string =>
  isStringToken(token) ? JSON.stringify(toSingleLine(token.slice(1), 60)) : token;

export const isLiteralToken = (token: string): boolean =>
  isStringToken(token) || /^(\.?\d|(true|false|null|nil|none|undefined|nullptr)$)/i.test(token);

/**
 * Returns the tokens of `root` in a canonical form that no formatter changes. It has no comments, semicolons, trailing
 * commas or redundant parentheses, and has brackets around every operation, argument list and Python block.
 */
export function listTokens(root: SyntaxNode, isExcluded?: (node: SyntaxNode) => boolean): string[] {
  const tokens: string[] = [];
  const append = (token: string) => {
    if (CLOSING_BRACKETS.has(token) && tokens.at(-1) === ',') tokens.pop();
    if (token !== ';' && token.trim()) tokens.push(token);
  };
  const appendInBrackets = (node: SyntaxNode) => {
    append('(');
    appendNode(node);
    append(')');
  };
  const appendNode = (node: SyntaxNode): void => {
    const { type, children } = node;
    if (node.isComment || node.isMissing || type === 'line_continuation' || isExcluded?.(node)) return;
    if (isString(node)) {
      append(`'${getStringValue(node)}`);
      return children.filter(isInterpolation).forEach((child) => appendInBrackets(child.namedChildren[0] ?? child));
    }
    if (type === 'concatenated_string') return append(`'${node.namedChildren.map(getStringValue).join('')}`);
    if (isNumber(node)) return append(node.text.toLowerCase());
    if (isParenthesized(node)) return node.namedChildren.forEach(appendNode);
    const hasBrackets = OPENING_BRACKETS.has(children[0]?.type ?? '');
    const isList = isArgumentList(node) || type === 'block' || node.field === 'parameter';
    const needsBrackets = isBinaryOperation(node) || isTernary(node) || (isList && !hasBrackets);
    if (needsBrackets) append('(');
    if (!children.length || isIdentifier(node) || type === 'regex') append(node.text);
    else children.forEach(appendNode);
    if (needsBrackets) append(')');
  };
  appendNode(root);
  return tokens;
}

/** Returns the indexes of the tokens that are outside all brackets, and of the outermost brackets. */
export function listTopLevelIndexes(tokens: string[]): number[] {
  let depth = 0;
  return [...tokens.keys()].filter((index) => {
    const token = tokens[index] ?? '';
    if (CLOSING_BRACKETS.has(token)) return --depth === 0;
    return (OPENING_BRACKETS.has(token) ? depth++ : depth) === 0;
  });
}

/** Splits `tokens` at each of `separators` that is outside all brackets. */
export function splitTokens(tokens: string[], ...separators: string[]): string[][] {
  const indexes = listTopLevelIndexes(tokens).filter((index) => separators.includes(tokens[index] ?? ''));
  return [-1, ...indexes].map((index, position) => tokens.slice(index + 1, indexes[position]));
}

/** Removes the parentheses that enclose all of `tokens`. */
export function unwrapTokens(tokens: string[]): string[] {
  const isWrapped = tokens[0] === '(' && listTopLevelIndexes(tokens)[1] === tokens.length - 1;
  return isWrapped ? unwrapTokens(tokens.slice(1, -1)) : tokens;
}

export const listComments = (root: SyntaxNode): SyntaxNode[] =>
  root.getDescendants(({ parent }) => !!parent?.isComment).filter(({ isComment }) => isComment);

/** Returns the source of the file `root` without its comments. Line numbers are preserved. */
export const removeComments = (root: SyntaxNode): string =>
  applyTextEdits(
    root.source,
    listComments(root).map(({ start, end, text }) => ({ start, end, text: text.replace(/[^\n]/g, '') })),
  );

/** Returns the distinct identifiers and keywords in `text`, including those in strings and comments. */
export const listWords = (text: string): Set<string> => new Set(text.match(/[\p{L}_][\p{L}\p{N}_]*/gu));
