import { isArgumentList, isCall, isIdentifier, isMemberAccess, isParenthesized } from './node-types.ts';
import type { SyntaxNode } from './syntax-tree.ts';

/** One name in a chain of calls and member accesses, such as `expect`, `not` or `toBe` in `expect(a).not.toBe(b)`. */
export interface ChainLink {
  /** Empty for a receiver that is not a name. */
  name: string;
  node: SyntaxNode;
  /** One list for each call of the name, so `each(a)(b)` has two. */
  argumentLists: SyntaxNode[];
}

const isChainNode = (node: SyntaxNode | undefined) => isCall(node) || isMemberAccess(node);

/** Whether `node` is a call or member access that is not the receiver of another. */
export const isChainRoot = (node: SyntaxNode): boolean => isChainNode(node) && !isChainNode(node.parent);

export function parseCallChain(root: SyntaxNode): ChainLink[] {
  const links: ChainLink[] = [];
  const appendLinks = (node: SyntaxNode): void => {
    if (isChainNode(node)) node.namedChildren.forEach(appendLinks);
    else if (isIdentifier(node)) links.push({ name: node.text, node, argumentLists: [] });
    else if (isArgumentList(node) || node.field === 'arguments') links.at(-1)?.argumentLists.push(node);
    else if (!links.length) links.push({ name: '', node, argumentLists: [] });
  };
  appendLinks(root);
  return links;
}

/** Returns the expressions in `argumentList`, without the wrapper nodes of some grammars. */
export const listArguments = (argumentList: SyntaxNode | undefined): SyntaxNode[] =>
  argumentList?.namedChildren.map((node) => (/^(value_)?argument$/.test(node.type) && node.children.at(-1)) || node) ??
  [];

export function removeParentheses(node: SyntaxNode): SyntaxNode {
  const inner = isParenthesized(node) ? node.namedChildren.at(-1) : undefined;
  return inner ? removeParentheses(inner) : node;
}
