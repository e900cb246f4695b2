import type { ProjectStep } from '../project.ts';
import { applyTextEdits, type SyntaxNode } from './syntax-tree.ts';
import { loadGrammar, parseText } from './tree-sitter.ts';

/** Nodes that join commands. The grammar may nest a list in a pipeline or a redirection that binds more tightly. */
const CHAIN_TYPE_PATTERN = /^(program|list|pipeline|redirected_statement)$/;
const CONTROL_FLOW_TYPE_PATTERN =
  /^(\|\||&|(if|for|c_style_for|while|case|compound)_statement|function_definition|heredoc_redirect)$/;
const EXIT_STATUS_PATTERN = /^trap\s|\$[?!]/;
/** A command that changes the shell's state for the commands that follow. */
const STATE_CHANGE_PATTERN = /^((cd|export|set|unset|source|\.|pushd|ulimit|umask)\s|\w+=("[^"]*"|\$\(.*\)|\S*)$)/;
const NO_OP_PATTERN =
  /^(true|:|exit \d+|(echo|printf|date|pwd|ls|cat|clear|which|uname|whoami|sleep)( [^>|]*)?|env|\S+ --version|(node|npm|yarn|pnpm) -v)$/;

/** Must finish before `splitCommandChain` or `parseSteps` is called. */
export const loadShellGrammar = (): Promise<void> => loadGrammar('bash');

/** Returns the commands and operators of a script, in source order. */
const listChainParts = (node: SyntaxNode): SyntaxNode[] =>
  CHAIN_TYPE_PATTERN.test(node.type) ? node.children.flatMap(listChainParts) : [node];

/** Returns the text that `tokens` span, without the comments and line continuations between them. */
function joinContinuedLines(script: string, tokens: SyntaxNode[]): string {
  const [first] = tokens;
  if (!first) return '';
  const edits = tokens.slice(1).flatMap(({ start }, index) => {
    const gapStart = tokens[index]?.end ?? start;
    const gap = script.slice(gapStart, start);
    return gap.includes('\n') ? { start: gapStart, end: start, text: /^\\\r?\n$/.test(gap) ? '' : ' ' } : [];
  });
  return applyTextEdits(script.slice(0, tokens.at(-1)?.end), edits).slice(first.start);
}

/** Returns undefined if `script` has control flow or cannot be parsed. */
function listCommands(script: string): string[] | undefined {
  // An expression of a CI system is not shell syntax, so it is parsed as a word of the same length.
  const root = parseText(
    'bash',
    script.replace(/\$\{\{[^{}\n]*}}/g, (expression) => '_'.repeat(expression.length)),
  );
  if (!root || root.getDescendants().some(({ type, isMissing }) => isMissing || type === 'ERROR')) return undefined;
  const parts = listChainParts(root).filter(({ isComment }) => !isComment);
  if (parts.some(({ type }) => CONTROL_FLOW_TYPE_PATTERN.test(type))) return undefined;
  const statementStarts = new Set(root.children.map(({ start }) => start));
  const commands: SyntaxNode[][] = [];
  for (const part of parts) {
    const isSeparator = part.type === '&&' || part.type === ';';
    if (isSeparator || statementStarts.has(part.start)) commands.push([]);
    // Only the words of a simple command can be joined. In a subshell, a line break separates commands.
    if (!isSeparator) commands.at(-1)?.push(...(part.type === 'command' ? part.children : [part]));
  }
  return commands.map((tokens) => joinContinuedLines(script, tokens)).filter(Boolean);
}

/**
 * Splits `a && b; c` into commands that each run alone, so that one failure does not hide the results of the rest.
 * A script whose commands depend on one another in any other way is returned whole.
 */
export function splitCommandChain(script: string): string[] {
  const commands = listCommands(script);
  if (!commands || commands.some((command) => EXIT_STATUS_PATTERN.test(command))) return [script.trim()];
  return commands.flatMap((command, index) => {
    if (STATE_CHANGE_PATTERN.test(command) || NO_OP_PATTERN.test(command)) return [];
    const stateChanges = commands.slice(0, index).filter((earlier) => STATE_CHANGE_PATTERN.test(earlier));
    return [[...stateChanges, command].join(' && ')];
  });
}

const createProgramPattern = (names: string) =>
  new RegExp(String.raw`(^|&& )(\w+=\S* |cross-env |npx |(pnpm|yarn)( exec)? |python3? -m )*(\S*/)?(${names})(\s|$)`);

// A script of one language may call the tools of any other, so these two lists are shared.
const LINTER_PATTERN = createProgramPattern(
  'eslint|tslint|jshint|jscs|xo|standard|semistandard|ts-standard|prettier|biome|oxlint|stylelint|markdownlint(-cli2)?|' +
    'remark|publint|attw|knip|cspell|lockfile-lint|vue-tsc|flow|ruff|flake8|pylint|mypy|black|isort|golangci-lint|' +
    'npm audit|tsc .*--noEmit|go vet|cargo (clippy|fmt)',
);
const BUILD_TOOL_PATTERN = createProgramPattern(
  'tsc|tsup|tsdown|tshy|babel|rollup|webpack|esbuild|swc|unbuild|microbundle|vite build|rimraf|del|del-cli|rm|mkdir|mkdirp|cp|shx|' +
    'mv|ln|touch|chmod|cmake|node-gyp|prisma generate|(npm|pnpm|yarn|bun) (install|ci|i)',
);

/** Returns `lint` or `build` if `command` runs a known linter or build tool. */
export function classifyCommand(command: string): ProjectStep['kind'] | undefined {
  if (/\|\||(?<![&<>])&(?![&>])/.test(command)) return undefined;
  if (LINTER_PATTERN.test(command)) return 'lint';
  return BUILD_TOOL_PATTERN.test(command) ? 'build' : undefined;
}

/** Returns one step per command of `script`. The commands of a test script are classified individually. */
export function parseSteps(scriptKind: ProjectStep['kind'], script: string): ProjectStep[] {
  return splitCommandChain(script).map((command) => {
    const kind = (scriptKind === 'test' && classifyCommand(command)) || scriptKind;
    return { kind, command, prepares: kind === 'build' };
  });
}
