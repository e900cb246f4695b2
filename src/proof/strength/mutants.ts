import { toSingleLine } from '../../common/text/format.ts';
import { removeParentheses } from '../../languages/shared/call-chain.ts';
import {
  isAssignment,
  isBinaryOperation,
  isBlock,
  isCall,
  isIf,
  isNumber,
  isReturn,
  isTernary,
} from '../../languages/shared/node-types.ts';
import { applyTextEdits, type SyntaxNode } from '../../languages/shared/syntax-tree.ts';
import { listTokens } from '../../languages/shared/tokens.ts';
import {
  type CodeChange,
  containsFunction,
  type DeclarationEdit,
  getCanonicalText,
  listAddedNodes,
} from '../change/fix/code-change.ts';

/** A version of a changed file with one deliberate error in its new code. */
export interface Mutant {
  path: string;
  line: number;
  /** The declaration that contains the error. */
  edit: DeclarationEdit;
  /** Completes the sentence "The tests still pass if …". */
  description: string;
  createText(): string;
}

interface Mutation {
  node: SyntaxNode;
  replacement: string;
  description: string;
}

const BOUNDARY_OPERATORS: Record<string, string> = { '<': '<=', '<=': '<', '>': '>=', '>=': '>' };
const UNTYPED_NULLS: [RegExp, string][] = [
  [/\.[cm]?[jt]sx?$|\.php$/, 'null'],
  [/\.py$/, 'None'],
  [/\.rb$/, 'nil'],
];
/** Calls whose effect tests do not usually observe. */
const UNOBSERVED_CALL_PATTERN =
  /\b(log|logger|logging|console|debug|trace|warn|warnings|print\w*|free|close|release\w*|(un)?lock|assert\w*)\b/i;

const quoteCode = ({ text }: SyntaxNode) => `\`${toSingleLine(text, 60)}\``;

function getCondition(node: SyntaxNode): SyntaxNode | undefined {
  if (!isIf(node) && !isTernary(node)) return undefined;
  const condition = node.getField('condition') ?? node.namedChildren[1];
  return condition && !condition.type.startsWith('let_') ? removeParentheses(condition) : undefined;
}

const isCondition = (node: SyntaxNode) =>
  node
    .getAncestors()
    .slice(0, 3)
    .some((owner) => getCondition(owner) === node);

/** The original condition stays in the code, because some compilers reject an unused variable. */
function forceCondition(path: string, node: SyntaxNode): Mutation[] {
  const [forceTrue, forceFalse] = path.endsWith('.py')
    ? ['or True', 'and False']
    : /\.[ch]$/.test(path)
      ? ['|| 1', '&& 0']
      : ['|| true', '&& false'];
  return [
    { node, replacement: `(${node.text}) ${forceTrue}`, description: `${quoteCode(node)} is always true` },
    { node, replacement: `(${node.text}) ${forceFalse}`, description: `${quoteCode(node)} is always false` },
  ];
}

/** Omits a comparison with a named limit, whose exact boundary is arbitrary, and a clamp, where it has no effect. */
function shiftBoundary(node: SyntaxNode): Mutation[] {
  const [left, operator, right] = node.children;
  const replacement = BOUNDARY_OPERATORS[operator?.type ?? ''];
  if (!left || !operator || !right || !replacement || /[A-Z]{3}/.test(node.text)) return [];
  const owner = node.getAncestors().find((ancestor) => getCondition(ancestor) === node);
  const branchText = ` ${owner ? listTokens(owner, (child) => child === node).join(' ') : ''} `;
  if ([left, right].every((operand) => branchText.includes(` ${listTokens(operand).join(' ')} `))) return [];
  return [
    { node: operator, replacement, description: `\`${operator.text}\` is \`${replacement}\` in ${quoteCode(node)}` },
  ];
}

function replaceReturnedValue(path: string, statement: SyntaxNode): Mutation[] {
  const [value] = statement.namedChildren;
  const node = value?.type.endsWith('_list') ? value.namedChildren[0] : value;
  if (!node || /^(null|nil|None|undefined)$/.test(node.text)) return [];
  const opposite = { true: 'false', false: 'true', True: 'False', False: 'True' }[node.text];
  const replacement =
    isNumber(node) && /^\d+$/.test(node.text)
      ? String(Number(node.text) + 1)
      : (opposite ?? UNTYPED_NULLS.find(([pattern]) => pattern.test(path))?.[1]);
  return replacement
    ? [{ node, replacement, description: `this returns \`${replacement}\` instead of ${quoteCode(node)}` }]
    : [];
}

function isRemovableStatement(node: SyntaxNode): boolean {
  // The last expression of a Rust block is its value, and removing it does not compile.
  const isBlockValue = node.parent?.type === 'block' && node.nextSibling?.type === '}' && !node.text.endsWith(';');
  if (!isBlock(node.parent) || isBlockValue || containsFunction(node)) return false;
  const expression = node.type === 'expression_statement' ? node.namedChildren[0] : node;
  const isUpdate = isAssignment(expression) && /^(assignment_(expression|statement))$/.test(expression?.type ?? '');
  const isEffect =
    isCall(expression) || isUpdate || /^(throw|raise|await|augmented|update|inc|dec)(_|$)/.test(expression?.type ?? '');
  return isEffect && !UNOBSERVED_CALL_PATTERN.test(node.text.split('(')[0] ?? '');
}

/** Returns the mutants of the new code in `change`. Each list has one kind: conditions, boundaries, values, statements. */
function listMutantsByKind({ path, oldRoot, newRoot, edits }: CodeChange): Mutant[][] {
  const removeStatement = (node: SyntaxNode) => [
    {
      node,
      replacement: path.endsWith('.py') ? 'pass' : node.text.endsWith(';') ? '{}' : '',
      description: `${quoteCode(node)} is removed`,
    },
  ];
  const operators: [(node: SyntaxNode) => boolean, (node: SyntaxNode) => Mutation[]][] = [
    [isCondition, (node) => forceCondition(path, node)],
    [isBinaryOperation, shiftBoundary],
    [isReturn, (node) => replaceReturnedValue(path, node)],
    [isRemovableStatement, removeStatement],
  ];
  // Code that the change only moves, for example into a new function, is not new.
  const oldText = oldRoot ? ` ${getCanonicalText(oldRoot)} ` : '';
  const isNew = (edit: DeclarationEdit, node: SyntaxNode) =>
    !!edit.old || !oldText.includes(` ${getCanonicalText(node)} `);
  return operators.map(([isSelected, mutate]) =>
    edits.flatMap((edit) =>
      listAddedNodes(edit, isSelected)
        .filter((node) => isNew(edit, node))
        .flatMap(mutate)
        .map(({ node: { start, end, line }, replacement, description }) => ({
          path,
          line,
          edit,
          description,
          createText: () => applyTextEdits(newRoot.source, [{ start, end, text: replacement }]),
        })),
    ),
  );
}

/** Returns all mutants, ordered so that any prefix covers as many files and kinds as possible. */
export function listMutants(changes: CodeChange[]): Mutant[] {
  return changes
    .flatMap(listMutantsByKind)
    .flatMap((mutants) => mutants.map((mutant, rank) => ({ mutant, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ mutant }) => mutant);
}
