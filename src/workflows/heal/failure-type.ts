import type { HealFailureType } from '../../journal/schema/heal.ts';

/** The first matching pattern determines the type. */
const FAILURE_PATTERNS: [HealFailureType, RegExp][] = [
  [
    'indentation',
    /\b(IndentationError|TabError|E1[0-3]\d|W191)\b|unexpected indent|unindent does not|expected (an indented|indentation)/i,
  ],
  [
    'syntax',
    /SyntaxError|syntax error|invalid[- ]syntax|Parsing error|\bE999\b|\bTS1\d{3}\b|\bCS100\d\b|unclosed delimiter|error: '.' expected|: expected '.+', found/,
  ],
  [
    'import',
    /ModuleNotFoundError|ImportError|MODULE_NOT_FOUND|Cannot find (module|package)|unresolved import|no required module provides|is not in std|\bTS230[57]\b|\bCS0246\b|package \S+ does not exist|Failed to (resolve import|load url)/,
  ],
  [
    'type',
    /\bTypeError\b|\bTS\d{4,5}\b|mismatched types|incompatible (\w+ )?types?|cannot use .+ as .+ value|\bCS(0029|0266|1503)\b|\[(arg-type|assignment|return-value|attr-defined)\]/i,
  ],
];

const LINTER_PATTERN = /\b(lint\w*|eslint|ruff|flake8|prettier|biome|clippy|rustfmt|gofmt|black|format)\b/i;

/** Classifies a failure by its `message`. `name` is the test, command or job that failed. */
export function classifyFailure(
  kind: 'test' | 'lint' | 'build' | 'job',
  name: string,
  message: string,
): HealFailureType {
  // An assertion's expected value can contain any error text.
  if (kind === 'test' && /^\W*AssertionError/.test(message)) return 'logic';
  // Node reports a missing export as a SyntaxError.
  if (message.includes('does not provide an export named')) return 'import';
  const [type] = FAILURE_PATTERNS.find(([, pattern]) => pattern.test(message)) ?? [];
  if (type) return type;
  if (kind === 'lint' || (kind === 'job' && LINTER_PATTERN.test(name))) return 'lint';
  return kind === 'build' ? 'type' : 'logic';
}
