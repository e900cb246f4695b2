import { type ChainLink, isChainRoot, parseCallChain } from '../../../languages/shared/call-chain.ts';
import { isBlock, isCatch, isFunction, isIf, isReturn } from '../../../languages/shared/node-types.ts';
import type { SyntaxNode } from '../../../languages/shared/syntax-tree.ts';
import { isLiteralToken, listTokens } from '../../../languages/shared/tokens.ts';
import { classifyCondition, evaluateConstant, type Expectation, STRENGTH } from './expectation.ts';
import { classifyMatcher } from './matchers.ts';
import type { Variables } from './variables.ts';

export interface Assertion extends Expectation {
  /** The canonical tokens, joined. */
  text: string;
  line: number;
  /** The tokens of the operand that is computed by the code under test. */
  subject: string[];
  /** `subject` and the values of the variables that it depends on. */
  dependencies: string[];
  literals: string[];
  /** A condition or an early return can skip the assertion. */
  isConditional: boolean;
  isAwaited: boolean;
}

const ASSERTION_NAME_PATTERN =
  /^_?([aA]ssert|expect|verify|check|refute)([A-Z_]\w*)?$|^(TEST_|BOOST_)?(ASSERT|EXPECT|CHECK|REQUIRE)|^(deep)?(s|S)trictEqual$|^(deepE|e)qual$|^(String|Collection)Assert$|^(debug|ck)_assert/;
const POSTFIX_NAME_PATTERN = /^([sS]hould([A-Z_]\w*)?|(must|wont)_\w+|expect)$/;
/** By receiver, the methods that are assertions. */
const ASSERTION_METHOD_PATTERN =
  /^(t\.(is|not|true|false|truthy|falsy|ok|notOk|\w*[eE]quals?|same|throws\w*|match|like|regex|snapshot)|pytest\.(raises|warns)|require\.[A-Z]\w*|(self|\$?this)\.(check|verify|expect)\w*)$/;
const FAILURE_CALL_PATTERN =
  /^([tb]\.(Error|Fatal|Fail)\w*|((self|\$this|pytest|assert|Assert)\.)?[fF]ail|flunk|FAIL)$/;
/** Matches the start of an assertion of JUnit, xUnit, NUnit, PHPUnit, Minitest, testify or Unity. */
const EXPECTED_FIRST_PATTERN =
  /^(\S*assert(\w*Equals|Same|_equal)|Assert\.(Are)?Equal|(assert|require)\.Equal|TEST_ASSERT_EQUAL)/;
const CONSTRUCTED_VALUE_PATTERN =
  /^(new|vec|[[{]|Some|Ok|Err|Decimal|Fraction|Path|date(time)?|timedelta|(List|Set|Map|Arrays|Optional) \.|\w+Of) |^[A-Z]\w* (\.|::) [A-Z]\w*$/;
const EXPECTED_NAME_PATTERN = /^\$?(expect|want)/i;
/** Matches the header of a handler that catches a failed assertion. */
const CATCH_ALL_PATTERN = /^(catch(\(\w+(:\w+)?\))?|except:?|rescue)$|Assertion|Throwable|\b(Base)?Exception\b/;

function findAssertionIndexes(links: ChainLink[], isRust: boolean): number[] {
  const isStart = ({ name }: ChainLink, index: number) => {
    if (ASSERTION_METHOD_PATTERN.test(`${links[index - 1]?.name}.${name}`)) return index === 1;
    if (index === 0) return ASSERTION_NAME_PATTERN.test(name) && links.some((link) => link.argumentLists.length);
    // In Rust, `expect` unwraps a result.
    return name.startsWith('assert')
      ? !links[0]?.name.startsWith('Assert')
      : POSTFIX_NAME_PATTERN.test(name) && !isRust;
  };
  return [...links.keys()].filter((index) => isStart(links[index] as ChainLink, index));
}

const getCondition = (node: SyntaxNode) => listTokens(node.getField('condition') ?? node);
const isInverted = (node: SyntaxNode) => node.type.startsWith('unless');
const isElseBranch = (node: SyntaxNode) => node.field === 'alternative' || node.previousSibling?.type === 'else';

function isExit(statement: SyntaxNode | undefined): boolean {
  if (isBlock(statement) || statement?.type === 'expression_statement')
    return statement?.namedChildren.some(isExit) ?? false;
  return isReturn(statement) || /^(continue|break|next)(_statement|_expression)?$/.test(statement?.type ?? '');
}

/** Returns the operand that the code under test computes, given `operands` with the likely one first. */
function selectSubject(operands: string[][]): string[] {
  const computed = operands.filter(
    (tokens) =>
      !EXPECTED_NAME_PATTERN.test(tokens.at(-1) ?? '') &&
      tokens.some((token, index) => /^[\p{L}_$@]/u.test(token) && !isLiteralToken(token) && tokens[index + 1] !== ':'),
  );
  return (
    computed.find((tokens) => !CONSTRUCTED_VALUE_PATTERN.test(tokens.join(' '))) ?? computed[0] ?? operands[0] ?? []
  );
}

/** Collects the assertions that can make a test fail. It omits those that are vacuous, unreachable or caught. */
class AssertionCollector {
  readonly assertions: Assertion[] = [];
  private readonly variables: Variables;
  private readonly excludedNodes: Set<SyntaxNode>;
  private readonly isRust: boolean;

  constructor(file: string, variables: Variables, excludedNodes: Set<SyntaxNode>) {
    this.variables = variables;
    this.excludedNodes = excludedNodes;
    this.isRust = file.endsWith('.rs');
  }

  visitSequence(nodes: SyntaxNode[], isConditional: boolean): void {
    for (const node of nodes) {
      const previousCount = this.assertions.length;
      this.visitNode(node, isConditional);
      if (!isBlock(node.parent)) continue;
      const statement = node.type === 'expression_statement' ? (node.children[0] ?? node) : node;
      if (isExit(statement)) return;
      if (!isIf(statement) || this.assertions.length > previousCount || !statement.namedChildren.some(isExit)) continue;
      const constant = evaluateConstant(getCondition(statement));
      if (constant === !isInverted(statement)) return;
      isConditional ||= constant === undefined;
    }
  }

  private visitNode(node: SyntaxNode, isConditional: boolean): void {
    if (!node.children.length || this.excludedNodes.has(node)) return;
    if (isIf(node)) return this.visitIf(node, isConditional);
    const { resolveNumber } = this.variables;
    if (/^(assert_statement|test_command)$/.test(node.type)) {
      const condition = listTokens(node.namedChildren[0] ?? node);
      return this.addAssertions(node, classifyCondition(condition, false, resolveNumber), isConditional);
    }
    const links = isChainRoot(node) ? parseCallChain(node) : [];
    if (FAILURE_CALL_PATTERN.test(links.map(({ name }) => name).join('.')))
      return this.addAssertions(node, this.classifyFailureCall(node), false);
    const indexes = findAssertionIndexes(links, this.isRust);
    for (const [position, index] of indexes.entries()) {
      const { name, node: nameNode } = links[index] as ChainLink;
      const isPostfix = index > 0 && POSTFIX_NAME_PATTERN.test(name);
      const receiver = isPostfix ? listTokens(node, ({ start }) => start >= nameNode.start - 1) : [];
      const expectations = classifyMatcher(links.slice(index, indexes[position + 1]), receiver, resolveNumber);
      this.addAssertions(node, expectations, isConditional);
    }
    // In the arguments of an assertion, only a callback can contain further assertions.
    const callbacks: SyntaxNode[] = [];
    if (indexes.length)
      node.getDescendants((child) => (isFunction(child) || isBlock(child)) && !!callbacks.push(child));
    const isCaught = node.children.some((child) => this.discardsFailures(child));
    const previousCount = this.assertions.length;
    this.visitSequence(indexes.length ? callbacks : node.children, isConditional);
    // `try { …; fail() } catch {}` asserts an error, so an assertion without operands is kept.
    if (isCaught)
      this.assertions.push(...this.assertions.splice(previousCount).filter((each) => !each.operands.length));
  }

  private visitIf(node: SyntaxNode, isConditional: boolean): void {
    const constant = evaluateConstant(getCondition(node));
    for (const child of node.children) {
      const isBranch = child.field !== 'condition' && child.field !== 'initializer';
      const isTaken = constant === (isElseBranch(child) === isInverted(node));
      if (!isBranch || isTaken) this.visitNode(child, isConditional);
      else if (constant === undefined) this.visitNode(child, true);
    }
  }

  private discardsFailures(handler: SyntaxNode): boolean {
    if (!isCatch(handler)) return false;
    const header = listTokens(handler, isBlock).join(' ');
    return (
      (CATCH_ALL_PATTERN.test(header) || CATCH_ALL_PATTERN.test(header.replaceAll(' ', ''))) &&
      !listTokens(handler.namedChildren.at(-1) ?? handler).some((token) =>
        /^(throw|raise|done|reject)$|assert|expect\b|fail/i.test(token),
      )
    );
  }

  /** A call such as Go's `t.Errorf` asserts the negation of the condition that guards it. */
  private classifyFailureCall(call: SyntaxNode): Expectation[] {
    const branch = [call, ...call.getAncestors()].find(({ parent }) => isIf(parent) || isFunction(parent));
    const guard = branch?.parent;
    if (!branch || !guard || !isIf(guard)) return [{ kind: 'error', strength: STRENGTH.partial, operands: [] }];
    return classifyCondition(
      getCondition(guard),
      isElseBranch(branch) === isInverted(guard),
      this.variables.resolveNumber,
    );
  }

  private addAssertions(node: SyntaxNode, expectations: Expectation[], isConditional: boolean): void {
    const isAwaited = node
      .getAncestors()
      .some((ancestor) => ancestor.type === 'await_expression' || isReturn(ancestor));
    for (const expectation of expectations.filter(({ strength }) => strength > STRENGTH.vacuous)) {
      const { kind, operands, isNegated } = expectation;
      // An expected value that the same call computes agrees with any result.
      const [left, right] = operands.map((tokens) => this.variables.resolveTokens(tokens).join(' '));
      const isCircular = kind === 'value' && !isNegated && left === right && !!left?.includes('(');
      const strength = isCircular ? Math.min(STRENGTH.existence, expectation.strength) : expectation.strength;
      const subject = selectSubject(EXPECTED_FIRST_PATTERN.test(node.text) ? operands.toReversed() : operands);
      this.assertions.push({
        ...expectation,
        strength,
        text: [kind, strength, !!isNegated, ...operands.map((tokens) => tokens.join(' '))].join('\n'),
        line: node.line,
        subject,
        dependencies: this.variables.expandTokens(subject),
        literals: operands.flat().filter(isLiteralToken),
        isConditional,
        isAwaited: isAwaited || !/\b(rejects|resolves)\b/.test(node.text),
      });
    }
  }
}

/** Returns the effective assertions in `nodes`, outside of `excludedNodes`. */
export function findAssertions(
  file: string,
  nodes: SyntaxNode[],
  variables: Variables,
  excludedNodes = new Set<SyntaxNode>(),
): Assertion[] {
  const collector = new AssertionCollector(file, variables, excludedNodes);
  for (const node of nodes) collector.visitSequence([node], false);
  return collector.assertions;
}
