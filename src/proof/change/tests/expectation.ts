/** Classifies what a condition or a comparison requires of a value. All functions take canonical tokens. */

import {
  isLiteralToken,
  isStringToken,
  listTopLevelIndexes,
  splitTokens,
  unwrapTokens,
} from '../../../languages/shared/tokens.ts';

/** How much an assertion constrains its subject. Alternatives and wildcards give values in between. */
export const STRENGTH = { vacuous: 0, existence: 1, boolean: 2, partial: 3, exact: 4 };

export interface Expectation {
  /** `upper` and `lower` are bounds on a number. `null` is equality with the language's null value. */
  kind: 'value' | 'null' | 'error' | 'upper' | 'lower';
  strength: number;
  /** The actual and the expected value, in the order of the source. */
  operands: string[][];
  /** The permitted difference, or the bound. A larger number accepts more values, so a lower bound is negated. */
  tolerance?: number;
  isNegated?: boolean;
}

/** Returns the value of a numeric literal, or of a variable that is initialized with one. */
export type NumberResolver = (tokens: string[] | undefined) => number | undefined;

const NULL_PATTERN = /^(null|nil|none|undefined|nullptr)$/i;
const BOOLEAN_PATTERN = /^(true|false)$/i;
const WILDCARD_PATTERN = /^(any|anything|ANY|Anything|(object|array|string)(Containing|Matching))$/;
const COMPARISON_PATTERN = /^([=!]==?|[<>]=?|is|in|instanceof|=~|-eq|-ne|=)$/;
/** The default relative tolerance of `pytest.approx`. */
export const ROUNDING_TOLERANCE = 1e-6;

const isSingleToken = (tokens: string[], pattern: RegExp) => tokens.length === 1 && pattern.test(tokens[0] ?? '');

/** Returns the value of a condition that is a literal. */
export function evaluateConstant(condition: string[]): boolean | undefined {
  const [token = '', ...rest] = unwrapTokens(condition);
  if (rest.length || !isLiteralToken(token)) return undefined;
  return isStringToken(token) ? token.length > 1 : !/^(false|0)$/i.test(token) && !NULL_PATTERN.test(token);
}

/** Returns the largest of the arguments `rel`, `abs`, `delta`, `rtol` and `atol` in `tokens`. */
export function findNamedTolerance(tokens: string[], resolveNumber: NumberResolver): number | undefined {
  const values = tokens.flatMap((token, index) =>
    /^((rel|abs)(_tol)?|delta|[ra]tol|epsilon)$/.test(token) && /^[=:]$/.test(tokens[index + 1] ?? '')
      ? (resolveNumber(tokens.slice(index + 2, index + 3)) ?? [])
      : [],
  );
  return values.length ? Math.max(...values) : undefined;
}

export function classifyEquality(operands: string[][], isNegated: boolean, resolveNumber: NumberResolver): Expectation {
  const create = (strength: number, kind: Expectation['kind'] = 'value') => ({ kind, strength, operands, isNegated });
  const [left = [], right] = operands;
  const isLiteral = (tokens: string[]) => tokens.length === 1 && tokens.every(isLiteralToken);
  if (right && (operands.every(isLiteral) || (!isNegated && left.join() === right.join())))
    return create(left.includes('(') ? STRENGTH.existence : STRENGTH.vacuous);
  if (operands.some((operand) => isSingleToken(operand, NULL_PATTERN)))
    return isNegated ? create(STRENGTH.existence) : create(STRENGTH.exact, 'null');
  if (operands.some(([first, second]) => first === 'typeof' || (first === 'type' && second === '(')))
    return create(STRENGTH.existence);
  if (isNegated || operands.some((operand) => isSingleToken(operand, BOOLEAN_PATTERN))) return create(STRENGTH.boolean);
  const tokens = operands.flat();
  const wildcardCount = tokens.filter((token) => WILDCARD_PATTERN.test(token)).length;
  const tolerance = tokens.includes('approx') ? (findNamedTolerance(tokens, resolveNumber) ?? ROUNDING_TOLERANCE) : 0;
  return { ...create(STRENGTH.partial + 1 / (1 + wildcardCount)), tolerance };
}

/** Classifies `left < right` if `isLess`, and otherwise `left > right`. */
export function classifyBound(
  [left = [], right = []]: string[][],
  { isLess, isInclusive }: { isLess: boolean; isInclusive: boolean },
  resolveNumber: NumberResolver,
): Expectation {
  const isReversed = resolveNumber(right) === undefined && resolveNumber(left) !== undefined;
  const isUpper = isLess !== isReversed;
  const bound = resolveNumber(isReversed ? left : right);
  // An inclusive bound accepts one more value than the exclusive bound with the same number.
  const margin = isInclusive ? Math.max(Math.abs(bound ?? 0), 1) * Number.EPSILON * 2 : 0;
  return {
    kind: isUpper ? 'upper' : 'lower',
    strength: STRENGTH.partial,
    operands: [left, right],
    tolerance: bound === undefined ? undefined : (isUpper ? bound : -bound) + margin,
  };
}

function classifyComparison(tokens: string[], index: number, isNegated: boolean, resolve: NumberResolver): Expectation {
  const operator = tokens[index] ?? '';
  const [isNotIn, isIsNot] = [tokens[index - 1] === 'not', operator === 'is' && tokens[index + 1] === 'not'];
  const operands = [tokens.slice(0, isNotIn ? index - 1 : index), tokens.slice(index + (isIsNot ? 2 : 1))];
  if (/^[<>]/.test(operator)) {
    const bound = { isLess: operator.startsWith('<') !== isNegated, isInclusive: operator.endsWith('=') !== isNegated };
    return classifyBound(operands, bound, resolve);
  }
  if (operator === 'instanceof') return { kind: 'value', strength: STRENGTH.existence, operands };
  if (operator === 'in' || operator === '=~')
    return { kind: 'value', strength: STRENGTH.partial, operands, isNegated: isNotIn !== isNegated };
  return classifyEquality(operands, (isIsNot || /^!|-ne/.test(operator)) !== isNegated, resolve);
}

/** Classifies a condition without operators, by the name of the function that it calls last. */
function classifyPredicate(tokens: string[], isNegated: boolean, resolveNumber: NumberResolver): Expectation {
  const constant = evaluateConstant(tokens);
  if (constant !== undefined)
    return { kind: 'value', strength: constant === isNegated ? STRENGTH.exact : STRENGTH.vacuous, operands: [] };
  const callIndex = tokens.at(-1) === ')' ? (listTopLevelIndexes(tokens).at(-2) ?? 0) : 0;
  const name = tokens[callIndex - 1] ?? '';
  const callArguments = splitTokens(tokens.slice(callIndex + 1, -1), ',');
  const operands = callArguments.length > 1 ? callArguments : [tokens.slice(0, callIndex - 2), ...callArguments];
  if (/equal|^eq|^Is$/i.test(name)) return classifyEquality(operands.slice(0, 2), isNegated, resolveNumber);
  if (name.endsWith('close')) {
    const tolerance = findNamedTolerance(tokens, resolveNumber) ?? ROUNDING_TOLERANCE;
    return { kind: 'value', strength: STRENGTH.exact, operands: operands.slice(0, 2), tolerance };
  }
  if (/contain|include|(start|end)s?_?with|prefix|suffix|match|^test$|search/i.test(name))
    return { kind: 'value', strength: STRENGTH.partial, operands, isNegated };
  if (/isinstance|isArray|is_a|kind_of/.test(name)) return { kind: 'value', strength: STRENGTH.existence, operands };
  return { kind: 'value', strength: STRENGTH.boolean, operands: [tokens], isNegated };
}

/** Returns one expectation for each conjunct of a condition that must be true, or false if `isNegated`. */
export function classifyCondition(condition: string[], isNegated: boolean, resolve: NumberResolver): Expectation[] {
  const tokens = unwrapTokens(condition);
  for (const operators of [
    ['||', 'or'],
    ['&&', 'and'],
  ]) {
    const operands = splitTokens(tokens, ...operators);
    if (operands.length < 2) continue;
    const parts = operands.flatMap((operand) => classifyCondition(operand, isNegated, resolve));
    if (operators.includes('&&') !== isNegated) return parts;
    // Each alternative accepts more values than the weakest one alone.
    const strength = Math.min(...parts.map((part) => part.strength)) * 0.9;
    return [{ kind: 'value', strength, operands: parts.flatMap((part) => part.operands) }];
  }
  const index = listTopLevelIndexes(tokens).find((position) => COMPARISON_PATTERN.test(tokens[position] ?? ''));
  if (index) return [classifyComparison(tokens, index, isNegated, resolve)];
  if (tokens[0] === '!' || tokens[0] === 'not') return classifyCondition(tokens.slice(1), !isNegated, resolve);
  return [classifyPredicate(tokens, isNegated, resolve)];
}
