import { type ChainLink, isChainRoot, listArguments, parseCallChain } from './call-chain.ts';
import { findNameNode, listPrecedingAttributes } from './definitions.ts';
import type { TestDeclaration } from './grammar.ts';
import { isBinaryOperation, isCall, isFunction, isInterpolation, isString } from './node-types.ts';
import type { SyntaxNode } from './syntax-tree.ts';
import { getStringValue, listTokens } from './tokens.ts';

const NON_TEST_MEMBER_PATTERN = /^(describe|suite|before|after|use|step|extend|setTimeout|info|mock|test$)/;

/** `isTable` means that the title is a format string, which each row of a table completes. */
function parseTitle(titleNode: SyntaxNode, isTable: boolean): Pick<TestDeclaration, 'title' | 'pattern'> {
  let literal = titleNode;
  while (isBinaryOperation(literal) && literal.children[0]) literal = literal.children[0];
  if (!isString(literal)) return { title: listTokens(titleNode).join(''), pattern: /^(?!)/ };
  const value = getStringValue(literal);
  const title = value.replaceAll('\\\\', '\\');
  const isInterpolated = literal.children.some(isInterpolation);
  const parts = title.split(isTable ? /\$\{.*?}|%[\w#]|\$[\w.]+/ : isInterpolated ? /[$#]\{.*?}/s : /(?!)/);
  const isPrefix = literal !== titleNode;
  if (parts.length === 1 && !isPrefix && !/\\[nutx]/.test(value)) return { title };
  const escapedParts = parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return { title, pattern: new RegExp(`^${escapedParts.join('.*')}${isPrefix ? '' : '$'}`, 's') };
}

/** Whether a call has a title first and a body last, unlike `test.skip(condition, 'reason')`. */
function hasTestArguments(node: SyntaxNode, links: ChainLink[], testArguments: SyntaxNode[]): boolean {
  const hasBody = testArguments.slice(1).some(isFunction) || !!node.getField('block');
  return hasBody || isString(testArguments[0]) || (links.length === 1 && testArguments.length > 1);
}

/** Creates a parser for tests that are calls, such as `it('title', …)` or `test.each(…)('title', …)`. */
export const createCallTestParser =
  (functionPattern: RegExp) =>
  (node: SyntaxNode): TestDeclaration | undefined => {
    if (!isCall(node) || !isChainRoot(node)) return undefined;
    const links = parseCallChain(node);
    const [first, ...modifiers] = links;
    if (!functionPattern.test(first?.name ?? '') || modifiers.some(({ name }) => NON_TEST_MEMBER_PATTERN.test(name)))
      return undefined;
    // In Pest, the modifiers follow the call that has the title.
    const testArguments = listArguments((first?.argumentLists.length ? first : links.at(-1))?.argumentLists.at(-1));
    const [titleNode] = testArguments;
    const block = node.getField('block');
    if (!titleNode) return block && { title: '', pattern: /^(?!)/, titleNode: links[0]?.node ?? node, nodes: [node] };
    if (!hasTestArguments(node, links, testArguments)) return undefined;
    const isTable = modifiers.some(({ name }) => name === 'each' || name === 'for');
    return { ...parseTitle(titleNode, isTable), titleNode, nodes: [node] };
  };

/**
 * Creates a parser for tests that are functions. `isTest` receives the function's name, and the text of its attributes
 * and modifiers.
 */
export const createFunctionTestParser =
  (isTest: (name: string, header: string, node: SyntaxNode) => boolean, { isRedefinable = false } = {}) =>
  (node: SyntaxNode): TestDeclaration | undefined => {
    const titleNode = isFunction(node) ? findNameNode(node) : undefined;
    if (!titleNode) return undefined;
    const declaration = node.parent?.type === 'decorated_definition' ? node.parent : node;
    const nodes = [...listPrecedingAttributes(node), declaration];
    const title = titleNode.text.replaceAll('`', '');
    const header = node.source.slice(nodes[0]?.start, titleNode.start);
    return isTest(title, header, node) ? { title, titleNode, nodes, isRedefinable } : undefined;
  };
