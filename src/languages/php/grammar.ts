import { createImport, type Grammar } from '../shared/grammar.ts';
import { isString } from '../shared/node-types.ts';
import { createCallTestParser, createFunctionTestParser } from '../shared/test-declarations.ts';
import { getStringValue } from '../shared/tokens.ts';

const parsePestTest = createCallTestParser(/^(it|test)$/);
const parseTestMethod = createFunctionTestParser(
  (name, header, { previousSibling }) =>
    name.startsWith('test') ||
    /#\[[\w\\]*\bTest\b/.test(header) ||
    (!!previousSibling?.isComment && /@test\b/.test(previousSibling.text)),
);

export const phpGrammar: Grammar = {
  filePattern: /\.php$/,
  getGrammarName: () => 'php',
  parseImports(node) {
    if (node.type === 'namespace_use_clause') return createImport(node.namedChildren[0]?.text);
    const specifier = /^(require|include)(_once)?_expression$/.test(node.type) && node.getDescendants().find(isString);
    return specifier ? createImport(getStringValue(specifier)) : [];
  },
  parseTest: (node) => parseTestMethod(node) ?? parsePestTest(node),
  runnerDetectionPattern: /PHPUNIT_(COMPOSER_INSTALL|RUNNING)|class_exists\(['"\\]*PHPUnit|runningUnitTests\(/,
  suppressionPattern: /@phpstan-ignore|@psalm-suppress|phpcs:(ignore|disable)/,
  syntaxCheckCommand: ['php', '-n', '-l'],
};
