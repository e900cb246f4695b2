import { listTestDeclarations, parseSource } from '../../languages/parser.ts';
import type { TestDeclaration } from '../../languages/shared/grammar.ts';
import { findNameNode } from '../../languages/shared/definitions.ts';
import { isBlock, isClass } from '../../languages/shared/node-types.ts';
import type { SyntaxNode } from '../../languages/shared/syntax-tree.ts';
import { isStringToken, listTokens } from '../../languages/shared/tokens.ts';
import { type Assertion, findAssertions } from './tests/assertions.ts';
import { findTableRows, listIteratedNames, type TableRow } from './tests/table-rows.ts';
import { Variables } from './tests/variables.ts';

/** The source of one test declaration. It may produce several tests at run time. */
export interface TestBlock {
  file: string;
  title: string;
  /** Matches the titles of a test whose title is computed at run time. */
  pattern?: RegExp;
  line: number;
  /** The canonical tokens, without the title. */
  tokens: string[];
  /** The canonical text of each statement, without the blocks that it contains. */
  statements: string[];
  assertions: Assertion[];
  rows: TableRow[];
  /** Whether any statement or attribute disables the test. */
  skips: boolean;
  /** The line of a later definition with the same name, which replaces this test. */
  shadowedAtLine?: number;
}

interface TestFileOutline {
  blocks: TestBlock[];
  /** Everything outside the tests: imports, hooks and helpers. */
  rest: TestBlock;
}

/** Applies to statements, in which tokens are separated by spaces and every string is `'`. */
const SKIP_PATTERN =
  /\bx(it|test|describe|specify) \(|\. (skip|todo|failing|fails|fixme|Skip|SkipNow|Skipf|skipTest|xfail|markTest(Skipped|Incomplete))\b(?! :)|\b(skip|todo) : (true|')|@ (\w+ \. )*(skip|expectedFailure|Disabled|Ignore)|\[ (ignore|Ignore)\b|\bSkip = |^(skip|pending)( \( '|$)|\b(GTEST_SKIP|TEST_IGNORE)/;
const SUITE_PATTERN = /^(describe|context|suite) \( '/;

function listStatements(nodes: SyntaxNode[], isExcluded: (node: SyntaxNode) => boolean): string[][] {
  return nodes
    .filter((node) => node.isNamed && !isBlock(node) && node.parent && (isBlock(node.parent) || !node.parent.parent))
    .map((statement) => listTokens(statement, (node) => isBlock(node) || isExcluded(node)))
    .filter((tokens) => tokens.length && tokens.join() !== 'await');
}

/** Returns, for each test that a later function or class of the same name replaces, the line of that definition. */
function findShadowedTests(declarations: TestDeclaration[]): Map<TestDeclaration, number> {
  const shadowed = new Map<TestDeclaration, number>();
  const lastNodes = new Map<SyntaxNode | undefined, Map<string | undefined, SyntaxNode>>();
  for (const declaration of declarations.filter(({ isRedefinable }) => isRedefinable).toReversed()) {
    const { titleNode, nodes } = declaration;
    // Ruby reopens a class, so only Python's class replaces an earlier one.
    const enclosingClass = titleNode.getAncestors().find((node) => isClass(node) && node.type === 'class_definition');
    const definitions = [
      [declaration.title, nodes.at(-1)] as const,
      [findNameNode(enclosingClass)?.text, enclosingClass] as const,
    ];
    for (const [name, node] of definitions) {
      if (!node) continue;
      const scope = lastNodes.get(node.parent) ?? new Map<string | undefined, SyntaxNode>();
      const lastNode = scope.get(name) ?? node;
      lastNodes.set(node.parent, scope.set(name, lastNode));
      if (lastNode !== node) shadowed.set(declaration, lastNode.line);
    }
  }
  return shadowed;
}

/** Splits `text`, the source of the test file `file`, into its tests and the remaining code. */
export function parseOutline(file: string, text: string): TestFileOutline {
  const root = text ? parseSource(file, text) : undefined;
  const declarations = listTestDeclarations(file, root);
  const testNodes = new Set(declarations.flatMap(({ nodes }) => nodes));
  const otherNodes = root?.getDescendants((node) => testNodes.has(node)) ?? [];
  const fileVariables = new Variables(otherNodes);
  const iteratedNames = listIteratedNames(root?.getDescendants() ?? []);
  const shadowed = findShadowedTests(declarations);

  const analyzeNodes = (roots: SyntaxNode[], nodes: SyntaxNode[], excludedNodes: Set<SyntaxNode>) => {
    const isExcluded = (node: SyntaxNode) => excludedNodes.has(node);
    const statements = listStatements(
      nodes.filter((node) => !roots.includes(node)),
      isExcluded,
    );
    const headers = roots.map((each) => listTokens(each, (node) => isBlock(node) || isExcluded(node)));
    const isSkip = (tokens: string[]) =>
      SKIP_PATTERN.test(tokens.map((token) => (isStringToken(token) ? "'" : token)).join(' '));
    return {
      tokens: roots.flatMap((each) => listTokens(each, isExcluded)),
      statements: statements.map((tokens) => tokens.join(' ')).filter((statement) => !SUITE_PATTERN.test(statement)),
      assertions: findAssertions(file, roots, new Variables(nodes, fileVariables), excludedNodes),
      rows: findTableRows(nodes, iteratedNames),
      skips: [...headers, ...statements].some(isSkip),
    };
  };
  const blocks = declarations.map((declaration): TestBlock => {
    const { title, pattern, titleNode, nodes } = declaration;
    const descendants = nodes.flatMap((node) => node.getDescendants());
    const analysis = analyzeNodes(nodes, descendants, new Set([titleNode]));
    return {
      ...analysis,
      file,
      title,
      pattern,
      line: (nodes.find((node) => node.type.includes('call')) ?? titleNode).line,
      skips: analysis.skips || title.startsWith('DISABLED_'),
      shadowedAtLine: shadowed.get(declaration),
    };
  });
  return { blocks, rest: { file, title: file, line: 1, ...analyzeNodes(root ? [root] : [], otherNodes, testNodes) } };
}

/** Whether `block` is the source of `test`, a test that a runner reported. */
export function declaresTest(
  block: Pick<TestBlock, 'file' | 'title' | 'pattern'>,
  test: { file?: string; name: string; title: string },
): boolean {
  if (test.file !== block.file) return false;
  if (block.pattern) return block.pattern.test(test.title);
  return test.title === block.title || ` > ${test.name}`.includes(` > ${block.title} > `);
}
