import type { ProofWarning } from '../../../journal/schema/proof.ts';
import { isBlock, isCatch, isIf, isTernary } from '../../../languages/shared/node-types.ts';
import type { SyntaxNode } from '../../../languages/shared/syntax-tree.ts';
import { formatLiteral, isLiteralToken, listTokens } from '../../../languages/shared/tokens.ts';
import { listModifiedEdits, type TestEdits } from '../test-edits.ts';
import { type CodeChange, type DeclarationEdit, getCanonicalText, listAddedNodes } from './code-change.ts';

const TRIVIAL_LITERAL_PATTERN = /^([01]|'.?|true|false|null|nil|none|undefined|nullptr)$/i;
const CASE_TYPE_PATTERN =
  /^(switch_(case|section|block_statement_group|rule)|case_(statement|clause)|expression_case|match_arm|when(_entry)?)$/;
const CATCH_ALL_PATTERN =
  /^(catch( \( (\w+|\.\.\.) \))?|except :?|rescue( => \w+)?)$|\b((Base)?Exception|Throwable|StandardError)\b/;
/** Statements, in canonical form, that discard an error outside of a handler. */
const DISCARDING_STATEMENT_PATTERN =
  /\. catch \( \( [\w ]*\) => (\{ \}|null|undefined) \)$|^with .*\bsuppress \( (Base)?Exception \)|^(_ = )?recover \( \)$|^_ = err$|^if \( err != nil \) \{ (return nil )?\}$|^let _ = .* \)$|\. ok \( \)$|rescue nil$/;

/** Whether a handler is empty, or catches every error and only returns a constant. */
function isSwallowingHandler(node: SyntaxNode): boolean {
  if (!isCatch(node)) return false;
  const body = node.children.find(isBlock);
  const tokens = body ? listTokens(body).filter((token) => !/^([(){}[\]]|pass|then)$/.test(token)) : [];
  const isConstantExit = tokens.every((token) => isLiteralToken(token) || /^(return|continue|next|-)$/.test(token));
  return !tokens.length || (isConstantExit && CATCH_ALL_PATTERN.test(listTokens(node, isBlock).join(' ')));
}

function findSwallowedErrors(path: string, edit: DeclarationEdit): ProofWarning[] {
  const isDiscarding = (node: SyntaxNode) =>
    isSwallowingHandler(node) ||
    (isBlock(node.parent) && node.end - node.start < 2000 && DISCARDING_STATEMENT_PATTERN.test(getCanonicalText(node)));
  const countIn = (node: SyntaxNode | undefined) => node?.getDescendants().filter(isDiscarding).length ?? 0;
  if (countIn(edit.new.node) <= countIn(edit.old?.node)) return [];
  const message = 'This discards an error without handling or reporting it.';
  return listAddedNodes(edit, isDiscarding).map(({ line }) => ({ kind: 'swallowed-error', message, path, line }));
}

/** Returns the tokens of the condition of a branch, and of the code that runs if it holds. */
function splitBranch(node: SyntaxNode): [condition: string[], result: string[]] {
  const [first, second] = node.namedChildren;
  // Python's conditional expression has its result first and no field names.
  const isReversed = isTernary(node) && !node.getField('condition');
  const condition = node.getField('condition') ?? (isReversed ? second : first);
  const results = node.namedChildren.filter((child) => child !== condition);
  const tokens = (isIf(node) || isTernary(node) ? results.slice(0, 1) : results).flatMap((child) => listTokens(child));
  return [condition ? listTokens(condition) : [], tokens];
}

/** Finds a new branch that compares with an input of the change's tests and yields a constant. */
function findSharedLiterals(path: string, edit: DeclarationEdit, testInputs: Set<string>): ProofWarning[] {
  const oldTokens = new Set(edit.old && listTokens(edit.old.node));
  const isBranch = (node: SyntaxNode) => isIf(node) || isTernary(node) || CASE_TYPE_PATTERN.test(node.type);
  return listAddedNodes(edit, isBranch).flatMap((node) => {
    const [condition, result] = splitBranch(node);
    const input = condition.find((token) => testInputs.has(token) && !oldTokens.has(token));
    const isConstant =
      result.some(isLiteralToken) &&
      result.every((token) => isLiteralToken(token) || /^(\W+|return|then|to_string|into)$/.test(token));
    if (!input || !isConstant || condition.some((token) => /^[<>]=?$/.test(token))) return [];
    const message = `This returns a constant for ${formatLiteral(input)}, an input of the test, so other inputs may still be wrong.`;
    return [{ kind: 'shared-literal', message, path, line: node.line }];
  });
}

/** Returns the warnings that the source of the fix and of its tests shows. */
export function findCodeWarnings(changes: CodeChange[], testEdits: TestEdits): ProofWarning[] {
  const testInputs = new Set(
    listModifiedEdits(testEdits)
      .flatMap((edit) => edit.new ?? [])
      .flatMap(({ assertions, rows }) => [
        ...assertions.flatMap(({ dependencies }) => dependencies),
        ...rows.flatMap(({ inputs }) => inputs),
      ])
      .filter((token) => isLiteralToken(token) && !TRIVIAL_LITERAL_PATTERN.test(token)),
  );
  return changes.flatMap(({ path, edits }) =>
    edits.flatMap((edit) => [...findSwallowedErrors(path, edit), ...findSharedLiterals(path, edit, testInputs)]),
  );
}
