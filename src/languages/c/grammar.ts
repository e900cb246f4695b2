import { listArguments } from '../shared/call-chain.ts';
import { findNameNode } from '../shared/definitions.ts';
import { createImport, type Grammar, type TestDeclaration } from '../shared/grammar.ts';
import { isString } from '../shared/node-types.ts';
import type { SyntaxNode } from '../shared/syntax-tree.ts';
import { getStringValue } from '../shared/tokens.ts';

/** Parses Catch2's and doctest's `TEST_CASE("title") { … }`, which the grammar reads as a call and a block. */
function parseTestCase(node: SyntaxNode): TestDeclaration | undefined {
  const [call, body] = [node.children[0], node.nextSibling];
  if (body?.type !== 'compound_statement' || !/^(TEST_CASE|SCENARIO)/.test(call?.text ?? '')) return undefined;
  const titleNode = listArguments(call?.getField('arguments')).find(isString);
  return titleNode && { title: getStringValue(titleNode), titleNode, nodes: [node, body] };
}

/** Parses a macro such as GoogleTest's `TEST(Suite, Name)`, or a function that has a test's name or is registered. */
function parseTestFunction(node: SyntaxNode): TestDeclaration | undefined {
  const name = findNameNode(node);
  if (!name) return undefined;
  const isMacro = /^((TYPED_|START_)?TEST(_[FP])?|BOOST_\w+_TEST_CASE)$/.test(name.text);
  const titleNode = isMacro ? name.parent?.getField('parameters')?.namedChildren.at(-1) : name;
  const isTest = isMacro || /^test_|^test[A-Z]/.test(name.text) || node.source.includes(`RUN_TEST(${name.text})`);
  return isTest && titleNode ? { title: titleNode.text, titleNode, nodes: [node] } : undefined;
}

/** The C++ grammar also parses C. */
export const cGrammar: Grammar = {
  filePattern: /\.(c|cc|cpp|cxx|h|hh|hpp)$/,
  getGrammarName: () => 'cpp',
  parseImports: (node) =>
    node.type === 'preproc_include' ? createImport(node.getField('path')?.text.slice(1, -1)) : [],
  parseTest(node) {
    if (node.type === 'expression_statement') return parseTestCase(node);
    return node.type === 'function_definition' ? parseTestFunction(node) : undefined;
  },
  runnerDetectionPattern: /getenv\("(GTEST_|CTEST_)|\btesting::UnitTest::GetInstance/,
  suppressionPattern: /NOLINT|^#\s*pragma .*(diagnostic ignored|warning\s*\(\s*disable)/,
};
