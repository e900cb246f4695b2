/** Finds a syntax error that a change introduces in a source file, a data file or a notebook. */

import os from 'node:os';
import { runProcess } from '../common/process.ts';
import { isTestData, isTestPath } from '../common/test-paths.ts';
import { findGrammar, parseFile } from './parser.ts';
import { findDataError, isDataFile, type SyntaxProblem } from './shared/data-syntax.ts';
import type { FileVersions } from './shared/file-versions.ts';
import type { SyntaxNode } from './shared/syntax-tree.ts';

const CHECK_TIMEOUT_MS = 10_000;
/** Matches the placeholders of a file that is a template for source or data. */
const TEMPLATE_PATTERN = /(?<!\$)\{\{|\{%|<%/;

/** Python's grammar accepts an empty block, and statements of one block at different indentations. */
function findIndentationError(nodes: SyntaxNode[]): SyntaxNode | undefined {
  const getIndent = ({ source, start }: SyntaxNode) => source.slice(source.lastIndexOf('\n', start - 1) + 1, start);
  for (const block of nodes.filter(({ type }) => type === 'block' || type === 'module')) {
    if (block.type === 'block' && !block.namedChildren.length) return block;
    const statements = block.namedChildren.filter((node) => node.start === 0 || /^[ \t]*$/.test(getIndent(node)));
    const expectedIndent = block.type === 'module' || !statements[0] ? '' : getIndent(statements[0]);
    const misaligned = statements.find((node) => node.start > 0 && getIndent(node) !== expectedIndent);
    if (misaligned) return misaligned;
  }
  return undefined;
}

async function findTreeProblem(file: string, text: string) {
  const nodes = (await parseFile(file, text))?.getDescendants() ?? [];
  const error = nodes.find(({ type, isMissing }) => isMissing || type === 'ERROR');
  const node = error ?? (file.endsWith('.py') ? findIndentationError(nodes) : undefined);
  const countTokens = (pattern: RegExp) =>
    nodes.filter(({ type, isNamed, isMissing }) => !isNamed && !isMissing && pattern.test(type)).length;
  const isUnbalanced = [
    [/\($/, /^\)$/],
    [/^(#|\?)?\[$/, /^]$/],
    [/\{$/, /^}$/],
  ].some(([opening, closing]) => countTokens(opening as RegExp) !== countTokens(closing as RegExp));
  const cause = node?.isMissing ? `"${node.type}" is missing` : error ? 'invalid syntax' : 'invalid indentation';
  return {
    problem: node && { line: node.line, message: isUnbalanced && !node.isMissing ? 'unbalanced brackets' : cause },
    isUnbalanced,
    // The branches of a preprocessor conditional can each open a bracket that is closed once.
    hasPreprocessorBranches: /^\s*#\s*(else|elif)/m.test(text) && /\.(c|h)\w{0,2}$/.test(file),
    hasJsx: nodes.some(({ type }) => type.startsWith('jsx_')),
  };
}

/** Whether `command`, which parses its standard input without executing it, accepts `text`. */
async function isAcceptedBy([program = '', ...args]: string[], text: string): Promise<boolean> {
  const { PATH, HOME, SYSTEMROOT } = process.env;
  const options = { input: text, cwd: os.tmpdir(), env: { PATH, HOME, SYSTEMROOT }, timeoutMs: CHECK_TIMEOUT_MS };
  return runProcess(program, args, options).then(
    ({ exitCode }) => exitCode === 0,
    () => false,
  );
}

/**
 * A grammar can lag behind its language, so tree-sitter's error needs a confirmation: by the language's own parser if
 * that is installed and accepts `oldText`, and otherwise by unbalanced brackets.
 */
async function findSourceError(file: string, oldText: string, newText: string): Promise<SyntaxProblem | undefined> {
  const next = await findTreeProblem(file, newText);
  if (!next.problem) return undefined;
  const command = findGrammar(file)?.syntaxCheckCommand;
  if (command && (await isAcceptedBy(command, newText))) return undefined;
  if (command && !next.hasJsx && (await isAcceptedBy(command, oldText))) return next.problem;
  const old = await findTreeProblem(file, oldText);
  return next.isUnbalanced && !old.isUnbalanced && !next.hasPreprocessorBranches ? next.problem : undefined;
}

/** Returns the source of each code cell of a Python notebook, without IPython's magic and shell commands. */
function listPythonCells(text: string): string[] {
  const { cells, metadata } = JSON.parse(text) as {
    cells: { cell_type?: string; source?: string | string[] }[];
    metadata?: { kernelspec?: { language?: string } };
  };
  if ((metadata?.kernelspec?.language ?? 'python') !== 'python') return [];
  return cells
    .filter((cell) => cell?.cell_type === 'code')
    .map(({ source = '' }) => [source].flat().join(''))
    .filter((source) => !/^\s*[%!?]|= *[%!]|\?\s*$/m.test(source));
}

async function findCellError(oldText: string | undefined, newText: string): Promise<SyntaxProblem | undefined> {
  const oldCells = new Set(oldText === undefined ? [] : listPythonCells(oldText));
  for (const source of listPythonCells(newText).filter((cell) => !oldCells.has(cell))) {
    const problem = await findSourceError('cell.py', '', source);
    if (!problem) continue;
    const offset = newText.indexOf(JSON.stringify(source.split('\n')[problem.line - 1] ?? '').slice(0, -1));
    const line = newText.slice(0, Math.max(0, offset)).split('\n').length;
    return { line, message: `${problem.message} in a code cell` };
  }
  return undefined;
}

/** Returns the first syntax error of the new version, unless the file is test data or was already invalid. */
export async function findNewSyntaxError(file: FileVersions): Promise<SyntaxProblem | undefined> {
  const { path, old: oldText, new: newText } = file;
  if (newText === undefined || isTestData(path)) return undefined;
  const isNewTemplate = oldText === undefined && /templat|cookiecutter|generator/i.test(path);
  if (!isDataFile(path)) return isNewTemplate ? undefined : findSourceError(path, oldText ?? '', newText);
  // A new data file among the tests may be invalid on purpose.
  if (oldText === undefined && (isTestPath(path) || isNewTemplate)) return undefined;
  if (/\.ya?ml$/.test(path) && TEMPLATE_PATTERN.test(newText)) return undefined;
  if (oldText !== undefined && (await findDataError(path, oldText, oldText))) return undefined;
  const problem = await findDataError(path, newText, oldText);
  return problem ?? (path.endsWith('.ipynb') ? findCellError(oldText, newText) : undefined);
}

export const describeSyntaxError = (path: string, { line, message }: SyntaxProblem): string =>
  `${path} no longer parses: ${message} at line ${line}.`;

/** Returns the message with which the edit tool refuses to write `newText`, if it has a new syntax error. */
export async function describeInvalidEdit(
  path: string,
  oldText: string | undefined,
  newText: string,
): Promise<string | undefined> {
  const problem = await findNewSyntaxError({ path, old: oldText, new: newText });
  if (!problem) return undefined;
  const hint = path.endsWith('.ipynb')
    ? 'In a notebook, each line of a cell is a JSON string, so escape its quotes and line breaks.'
    : 'Each edit must leave the file valid.';
  return `Nothing was written, because ${path} would not parse: ${problem.message} at line ${problem.line}. ${hint}`;
}
