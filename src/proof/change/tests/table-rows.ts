import { listArguments, parseCallChain } from '../../../languages/shared/call-chain.ts';
import { isBlock, isCall, isCollection, isFunction, isLoop, isString } from '../../../languages/shared/node-types.ts';
import type { SyntaxNode } from '../../../languages/shared/syntax-tree.ts';
import { isLiteralToken, listTokens, listWords } from '../../../languages/shared/tokens.ts';
import { parseAssignment } from './variables.ts';

/** One case of a table-driven test. */
export interface TableRow {
  text: string;
  literals: string[];
  /** The literals outside the row's name and its expected value. */
  inputs: string[];
}

const ITERATOR_PATTERN = /^(each|for|forEach|each_pair|parametrize)$/;
const ROW_ATTRIBUTE_PATTERN = /^(InlineData|TestCase|DataRow|TestWith|test_case|case)$/;
const NON_INPUT_KEY_PATTERN = /^'?(want|expect|out|result|err|name|desc|title|label|id$|message)/i;

/** In Java and C#, an array creation contains a type and an initializer, and only the initializer is a list. */
const isList = (node: SyntaxNode) =>
  node.type === 'element_value_array_initializer' || (isCollection(node) && !node.getField('type'));

/** Returns the cells of `row`, each with its key if it has one. */
function listCells(row: SyntaxNode): { key?: string; value: SyntaxNode }[] {
  const unwrapValue = (node: SyntaxNode): SyntaxNode => {
    const inner = /element|^pair$|^composite_literal$|^field_initializer$/.test(node.type) && node.namedChildren.at(-1);
    return inner ? unwrapValue(inner) : node;
  };
  const value = unwrapValue(row);
  const hasCells = isCollection(value) || /argument_list|^arguments$|^token_tree$/.test(value.type);
  const cells = isCall(value) ? listArguments(value.getField('arguments')) : hasCells ? value.namedChildren : [value];
  return cells.map((cell) => {
    const [key, separator] = listTokens(cell);
    return { key: /^(:|=>?)$/.test(separator ?? '') ? key : undefined, value: unwrapValue(cell) };
  });
}

function parseRow(row: SyntaxNode): TableRow {
  const cells = listCells(row);
  const isInput = ({ key, value }: (typeof cells)[number], index: number) => {
    if (cells.length > 1 && index === cells.length - 1) return false;
    if (key) return !NON_INPUT_KEY_PATTERN.test(key);
    const isName = index === 0 && cells.length > 2 && isString(value);
    return !isName && (cells.length < 4 || index < cells.length - 2);
  };
  const tokens = listTokens(row);
  return {
    text: tokens.join(' '),
    literals: tokens.filter(isLiteralToken),
    inputs: cells.filter(isInput).flatMap(({ value }) => listTokens(value).filter(isLiteralToken)),
  };
}

/** Whether `node` is in the header of a loop, or is the table of a call such as `each` or `parametrize`. */
function isIterated(node: SyntaxNode): boolean {
  for (const ancestor of node.getAncestors()) {
    if (isBlock(ancestor) || isFunction(ancestor) || isList(ancestor)) return false;
    if (isLoop(ancestor) || /^(element_value_pair|annotation)$/.test(ancestor.type)) return true;
    if (isCall(ancestor)) return parseCallChain(ancestor).some(({ name }) => ITERATOR_PATTERN.test(name));
  }
  return false;
}

/** Returns the names of the variables that any of `nodes` iterates over. */
export const listIteratedNames = (nodes: SyntaxNode[]): Set<string> =>
  listWords(
    nodes
      .filter((node) => /^(identifier|constant|variable_name)$/.test(node.type) && isIterated(node))
      .map(({ text }) => text)
      .join(),
  );

function isTable(collection: SyntaxNode, iteratedNames: Set<string>): boolean {
  if (isIterated(collection)) return true;
  for (const ancestor of collection.getAncestors()) {
    if (isList(ancestor) || isCall(ancestor)) return false;
    const names = parseAssignment(ancestor)?.names;
    if (names) return names.some((name) => iteratedNames.has(name.replace('$', '')));
    if (isFunction(ancestor)) return /provide|cases/i.test(ancestor.getField('name')?.text ?? '');
  }
  return false;
}

/** Returns the rows of the tables among `nodes`, and the rows that are attributes of a test. */
export function findTableRows(nodes: SyntaxNode[], iteratedNames: Set<string>): TableRow[] {
  return nodes.flatMap((node) => {
    if (node.type === 'attribute' && ROW_ATTRIBUTE_PATTERN.test(node.children[0]?.text ?? ''))
      return node.namedChildren.slice(1).map(parseRow);
    return isList(node) && node.type !== 'object' && isTable(node, iteratedNames)
      ? node.namedChildren.map(parseRow)
      : [];
  });
}
