/** Compares the assertions and table rows of two versions of a test. */

import type { TestBlock } from '../outline.ts';
import type { Assertion } from './assertions.ts';
import { ROUNDING_TOLERANCE, STRENGTH } from './expectation.ts';
import { isLiteralToken } from '../../../languages/shared/tokens.ts';

/** Functions and properties that discard part of a value. */
const LOSSY_NAME_PATTERN =
  /^(len|length|size|count|sort|sorted|toSorted|set|round|floor|ceil|trunc|toFixed|abs|bool|boolean|keys|lower|toLowerCase|downcase|trim|strip|slice)$/i;

/** Returns the items that remain after removing one for each of `others` with the same key. */
export function subtractMultiset<T>(items: T[], others: T[], getKey: (item: T) => string): T[] {
  const counts = new Map<string, number>();
  for (const key of others.map(getKey)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const count = counts.get(getKey(item)) ?? 0;
    counts.set(getKey(item), count - 1);
    return count <= 0;
  });
}

/** Two assertions with the same key check the same thing. */
export const getAssertionKey = ({ text, tolerance }: Assertion): string => `${text}\n${tolerance}`;

const containsTokens = (tokens: string[], part: string[]) =>
  part.length > 0 && ` ${tokens.join(' ')} `.includes(` ${part.join(' ')} `);

const isSameSubject = (next: Assertion, old: Assertion) =>
  (old.kind === 'error' && next.kind === 'error') ||
  next.operands.some((operand) => containsTokens(operand, old.subject));

const countLossyNames = ({ subject }: Assertion) => subject.filter((token) => LOSSY_NAME_PATTERN.test(token)).length;

/** `next` replaces `old` and has the same subject. An assertion that contradicts `old` is a changed expectation. */
function describeLoosening(old: Assertion, next: Assertion): string | undefined {
  const isOpposite = !!old.isNegated !== !!next.isNegated && old.operands.join() === next.operands.join();
  if (isOpposite || old.kind === 'null' || (old.kind === 'error') !== (next.kind === 'error')) return undefined;
  if (old.kind === next.kind && old.tolerance !== undefined && next.tolerance !== undefined) {
    const isRoundingOnly = old.kind === 'value' && next.tolerance <= ROUNDING_TOLERANCE && old.tolerance === 0;
    if (next.tolerance > old.tolerance && !isRoundingOnly) return 'has a wider tolerance';
  }
  if (next.strength < old.strength) return 'is less specific';
  return countLossyNames(next) > countLossyNames(old) ? 'checks only a part of its value' : undefined;
}

/** Whether `next` checks the details of the error that `old` expected, or its expected value on another expression. */
function isEquivalentCheck(next: Assertion, old: Assertion): boolean {
  if (old.kind === 'error') return next.kind !== 'error' && next.strength >= STRENGTH.partial;
  const expected = old.operands.find((operand) => operand !== old.subject)?.join();
  return (
    !isSameSubject(next, old) &&
    next.strength >= old.strength &&
    next.operands.some((operand) => operand.join() === expected)
  );
}

/** Describes the first assertion that is looser in `next` than in `old`. `movedKeys` are now in other tests. */
export function findLoosenedAssertion(
  old: TestBlock,
  next: TestBlock,
  movedKeys = new Set<string>(),
): { line: number; message: string } | undefined {
  const report = ({ line }: Assertion, description: string) => ({
    line,
    message: `The assertion on line ${line} ${description}.`,
  });
  const removed = subtractMultiset(old.assertions, next.assertions, getAssertionKey).filter(
    (assertion) => !movedKeys.has(getAssertionKey(assertion)),
  );
  const added = subtractMultiset(next.assertions, old.assertions, getAssertionKey);
  const unrelated = added.filter((assertion) => !removed.some((other) => isSameSubject(assertion, other)));
  for (const assertion of removed) {
    if (added.some((other) => isEquivalentCheck(other, assertion))) continue;
    const successors = added.filter((other) => isSameSubject(other, assertion));
    const descriptions = successors.map((successor) => describeLoosening(assertion, successor));
    if (successors[0] && descriptions.every(Boolean)) return report(successors[0], descriptions[0] ?? '');
    const isExactValue = assertion.kind === 'value' && assertion.strength > STRENGTH.partial;
    if (
      !successors.length &&
      isExactValue &&
      unrelated[0] &&
      unrelated.every((each) => each.strength <= STRENGTH.boolean)
    )
      return report(unrelated[0], 'is less specific');
  }
  const findNewWith = (hasDefect: (assertion: Assertion) => boolean) => {
    const intactKeys = new Set(
      subtractMultiset(
        old.assertions.filter((assertion) => !hasDefect(assertion)),
        next.assertions.filter((assertion) => !hasDefect(assertion)),
        getAssertionKey,
      ).map(getAssertionKey),
    );
    return next.assertions.find((assertion) => hasDefect(assertion) && intactKeys.has(getAssertionKey(assertion)));
  };
  const conditional = findNewWith(({ isConditional }) => isConditional);
  if (conditional) return report(conditional, 'now runs only under a condition');
  const unawaited = findNewWith(({ isAwaited }) => !isAwaited);
  return unawaited && report(unawaited, 'is no longer awaited');
}

/** Returns an input of `old`, an argument or a table cell, that `next` no longer passes to the code under test. */
export function findReplacedInput(old: TestBlock, next: TestBlock): string | undefined {
  // A table's literals include its expected values, so only its rows can tell the inputs.
  const listInputs = ({ assertions, rows, file, title }: TestBlock) =>
    rows.length || title === file
      ? rows.flatMap((row) => row.inputs)
      : assertions.flatMap(({ dependencies }) =>
          dependencies.filter((token, index) => isLiteralToken(token) && !isKey(dependencies, index)),
        );
  const newInputs = new Set([
    ...next.assertions.flatMap(({ dependencies }) => dependencies),
    ...next.rows.flatMap((row) => (old.rows.length ? row.inputs : row.literals)),
  ]);
  return listInputs(old).find((input) => !newInputs.has(input));
}

/** Whether the literal at `index` selects a member of a result, as in `result['key']` or `result[0]`. */
const isKey = (tokens: string[], index: number) =>
  tokens[index - 1] === '[' && tokens[index + 1] === ']' && /[\w)\]]$/.test(tokens[index - 2] ?? '');
