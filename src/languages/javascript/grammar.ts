import { listArguments } from '../shared/call-chain.ts';
import { createImport, type Grammar } from '../shared/grammar.ts';
import { isString } from '../shared/node-types.ts';
import type { SyntaxNode } from '../shared/syntax-tree.ts';
import { createCallTestParser } from '../shared/test-declarations.ts';
import { getStringValue } from '../shared/tokens.ts';

const LOADER_PATTERN = /^(import|require(\.resolve)?|(jest|vi)\.(mock|doMock|requireActual|importActual))$/;

/** Node's type stripper parses JavaScript and TypeScript. Valid code that it cannot strip has its own error code. */
const SYNTAX_CHECK_SCRIPT =
  "try { require('module').stripTypeScriptTypes(require('fs').readFileSync(0, 'utf8')); } " +
  "catch (error) { process.exitCode = Number(error.code !== 'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX'); }";

function findSpecifier(node: SyntaxNode): SyntaxNode | undefined {
  if (/^(import_statement|export_statement|import_require_clause)$/.test(node.type)) return node.getField('source');
  const isLoaderCall = node.type === 'call_expression' && LOADER_PATTERN.test(node.getField('function')?.text ?? '');
  return isLoaderCall ? listArguments(node.getField('arguments'))[0] : undefined;
}

export const javascriptGrammar: Grammar = {
  filePattern: /\.[cm]?[jt]sx?$/,
  getGrammarName: (file) => (file.endsWith('.tsx') ? 'tsx' : file.endsWith('ts') ? 'typescript' : 'javascript'),
  parseImports(node) {
    const specifier = findSpecifier(node);
    return specifier && isString(specifier) ? createImport(getStringValue(specifier)) : [];
  },
  parseTest: createCallTestParser(/^([xf]?it|x?test|specify)$/),
  runnerDetectionPattern:
    /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST(_\w+)?|MOCHA_WORKER_ID|TEST_WORKER_INDEX)\b|(NODE_ENV|MODE|npm_lifecycle_event)['"\]\s]*[!=]==?\s*['"`]test['"`]|typeof\s+(global(This)?\.)?(jest|vi|mocha|jasmine|describe)\b|(execArgv|argv)\b.*['"/](--test|jest|mocha|vitest)\b/,
  suppressionPattern:
    /eslint-disable|oxlint-disable|eslint .*: *["']?(off|0)|biome-ignore|@ts-(ignore|nocheck|expect-error)/,
  syntaxCheckCommand: ['node', '--no-warnings', '-e', SYNTAX_CHECK_SCRIPT],
};
