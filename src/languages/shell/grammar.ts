import { createImport, type Grammar, type TestDeclaration } from '../shared/grammar.ts';
import type { SyntaxNode } from '../shared/syntax-tree.ts';
import { getStringValue } from '../shared/tokens.ts';

const getCommandName = (node: SyntaxNode) => (node.type === 'command' ? node.getField('name')?.text : undefined);

/** The grammar reads Bats's `@test "title" { … }` as a sequence of commands, the last of which is `}`. */
function parseBatsTest(node: SyntaxNode): TestDeclaration | undefined {
  const titleNode = getCommandName(node) === '@test' ? node.getField('argument') : undefined;
  if (!titleNode) return undefined;
  const nodes = [node];
  for (let next = node.nextSibling; next && getCommandName(next) !== '}'; next = next.nextSibling) nodes.push(next);
  return { title: getStringValue(titleNode), titleNode, nodes };
}

export const shellGrammar: Grammar = {
  filePattern: /\.(sh|bats)$/,
  getGrammarName: () => 'bash',
  parseImports(node) {
    const specifier = /^(source|\.|load)$/.test(getCommandName(node) ?? '') && node.getField('argument');
    return specifier ? createImport(getStringValue(specifier)) : [];
  },
  parseTest: parseBatsTest,
  runnerDetectionPattern: /\bBATS_(TEST_\w+|VERSION)\b/,
  suppressionPattern: /#\s*shellcheck disable/,
  syntaxCheckCommand: ['bash', '-n'],
};
