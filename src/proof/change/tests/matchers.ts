/** Classifies a call of an assertion library by the words in its names, which all libraries share. */

import { type ChainLink, listArguments, parseCallChain } from '../../../languages/shared/call-chain.ts';
import { isCall, isFunction, isIdentifier } from '../../../languages/shared/node-types.ts';
import { listTokens, splitTokens } from '../../../languages/shared/tokens.ts';
import {
  classifyBound,
  classifyCondition,
  classifyEquality,
  type Expectation,
  findNamedTolerance,
  type NumberResolver,
  ROUNDING_TOLERANCE,
  STRENGTH,
} from './expectation.ts';

const GENERIC_ERROR_PATTERN = /^((Base)?Exception|(Standard)?Error|Throwable)(\.class|::class)?$/;

/** Replaces the matcher argument of RSpec's `to(eq(1))` or Hamcrest's `assertThat(a, is(1))` with its own links. */
function expandMatcherArguments(links: ChainLink[]): { name: string; operands: string[][]; callbackCount: number }[] {
  return links.flatMap(({ name, argumentLists: [list] }) => {
    const nodes = listArguments(list);
    const matcherIndex = /^(to|not_to|to_not|is|not)$/.test(name) ? 0 : /That$|_THAT$/.test(name) ? 1 : -1;
    const matcher = name === 'is' && links.length > 1 ? undefined : nodes[matcherIndex];
    if (matcher && (isCall(matcher) || (isIdentifier(matcher) && matcherIndex === 0 && name !== 'is'))) {
      const operands = nodes.slice(0, matcherIndex).map((node) => listTokens(node));
      const prefix = name === 'is' ? '' : name;
      return [{ name: prefix, operands, callbackCount: 0 }, ...expandMatcherArguments(parseCallChain(matcher))];
    }
    // The arguments of a Rust macro are unparsed tokens.
    const operands =
      list?.type === 'token_tree'
        ? splitTokens(listTokens(list).slice(1, -1), ',')
        : nodes.map((node) => listTokens(node));
    return [{ name, operands, callbackCount: nodes.filter(isFunction).length }];
  });
}

function getApproximateTolerance(words: string, operands: string[][], resolve: NumberResolver): number | undefined {
  const namedTolerance = findNamedTolerance(operands.flat(), resolve);
  if (namedTolerance !== undefined) return namedTolerance;
  const argument = resolve(operands[/ within .*of /.test(words) ? 1 : 2]?.filter((token) => /^\.?\d/.test(token)));
  const value = argument ?? resolve(operands[2]);
  // Jest and unittest take a number of decimal digits.
  if (/ to be close to /.test(words) && !words.includes(' approximately ')) return 0.5 * 10 ** -(value ?? 2);
  if (/ almost /.test(words)) return 0.5 * 10 ** -(value ?? 7);
  return value ?? ROUNDING_TOLERANCE;
}

/** `receiver` is the subject of a postfix assertion such as `value.should.equal(1)`, and otherwise empty. */
export function classifyMatcher(links: ChainLink[], receiver: string[], resolve: NumberResolver): Expectation[] {
  const calls = expandMatcherArguments(links);
  const names = calls.flatMap(({ name }) => name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? []);
  const words = ` ${names.join(' ').toLowerCase()} `;
  const hasWord = (alternatives: string) => new RegExp(` (${alternatives}) `).test(words);
  const allOperands = [receiver, ...calls.flatMap((call) => call.operands)].filter((tokens) => tokens.length);
  // Go's assertion libraries take the test's handle first.
  const operands = /^(t|\w\.T\(\))$/.test(allOperands[0]?.join('') ?? '') ? allOperands.slice(1) : allOperands;
  const [subject = [], expected] = operands;
  const isNegated = hasWord('not|no|ne|never|refute|wont');
  const create = (strength: number, tolerance?: number): Expectation[] => [
    { kind: 'value', strength, operands: operands.slice(0, 2), tolerance, isNegated },
  ];

  if (hasWord('throws?|thrown|raises?|rejects|rejected|exception|panics|warns')) {
    if (isNegated) return create(STRENGTH.existence);
    const callbackCount = calls.reduce((sum, call) => sum + call.callbackCount, 0);
    const specificCount = operands.filter((tokens) => !GENERIC_ERROR_PATTERN.test(tokens.join(''))).length;
    const detailCount = specificCount - Math.min(1, callbackCount);
    return [{ kind: 'error', strength: STRENGTH.exact - 1 / (1 + detailCount), operands }];
  }
  if (hasWord('close|almost|near|delta|epsilon|within|approx|approximately|allclose'))
    return create(STRENGTH.exact, getApproximateTolerance(words, operands, resolve));
  if (hasWord('greater|above|gt|ge|gte|least|less|below|lt|le|lte|most') && expected) {
    const bound = { isLess: hasWord('less|below|lt|le|lte|most'), isInclusive: hasWord('equal|[gl]t?e|least|most') };
    return [classifyBound([subject, expected], bound, resolve)];
  }
  if (hasWord('snapshot|exactly') || (hasWord('called') && hasWord('with'))) return create(STRENGTH.exact);
  if (hasWord('length|len|size|count') && expected && !hasWord('equal'))
    return [classifyEquality([[...subject, '.', 'length'], expected], isNegated, resolve)];
  if (hasWord('contains?|includes?|match|matches|regexp?|starts|ends|in|property|subset|substr|times|once'))
    return create(STRENGTH.partial);
  if (hasWord('equals?|eq|eql|streq|same|ne') && expected) {
    const tolerance = findNamedTolerance(operands.flat(), resolve) ?? resolve(operands[2]);
    const equality = classifyEquality([subject, expected], isNegated, resolve);
    return [{ ...equality, tolerance: tolerance ?? equality.tolerance }];
  }
  if (hasWord('null|nil|none|undefined')) return [classifyEquality([subject, ['null']], isNegated, resolve)];
  if (hasWord('defined|exists?|instance|instanceof|type|kind|present|be an?')) return create(STRENGTH.existence);
  if (hasWord('empty')) return create(isNegated ? STRENGTH.boolean : STRENGTH.exact);
  if (hasWord('called')) return create(isNegated ? STRENGTH.exact : STRENGTH.boolean);
  // Without a matcher, `expect(a)` checks nothing. After a receiver, as in SuperTest, `a` is the expected value.
  if (words === ' expect ') return create(receiver.length ? STRENGTH.exact : STRENGTH.vacuous);
  const isBare = /^ ((test|boost) )?(assert|require|check|refute)( that)? $/.test(words);
  if (isBare || hasWord('true|truthy|ok|false|falsy|falsey'))
    return classifyCondition(subject, hasWord('false|falsy|falsey') !== isNegated, resolve);
  if (hasWord('be|is|not') && expected) return [classifyEquality([subject, expected], isNegated, resolve)];
  // An unknown matcher or a helper is assumed to be exact, so that replacing an assertion with it is not reported.
  return create(STRENGTH.exact);
}
