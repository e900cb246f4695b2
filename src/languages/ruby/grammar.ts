import { listArguments } from '../shared/call-chain.ts';
import { createImport, type Grammar } from '../shared/grammar.ts';
import { createCallTestParser, createFunctionTestParser } from '../shared/test-declarations.ts';
import { getStringValue } from '../shared/tokens.ts';

const parseExample = createCallTestParser(/^([xf]?it|x?specify|x?example|x?scenario|test)$/);
const parseTestMethod = createFunctionTestParser((name) => name.startsWith('test_'), { isRedefinable: true });

export const rubyGrammar: Grammar = {
  filePattern: /\.rb$/,
  getGrammarName: () => 'ruby',
  parseImports(node) {
    const method = node.type === 'call' ? (node.getField('method')?.text ?? '') : '';
    if (!/^(require(_relative)?|load|autoload)$/.test(method)) return [];
    const specifier = listArguments(node.getField('arguments')).find(({ type }) => type === 'string');
    return createImport(specifier && `${method === 'require_relative' ? './' : ''}${getStringValue(specifier)}`);
  },
  parseTest: (node) => parseExample(node) ?? parseTestMethod(node),
  runnerDetectionPattern:
    /defined\?[ (]*(::)?(RSpec|Minitest)\b|\benv\.test\?|(RAILS|RACK|APP)_ENV['"\]\s]*[!=]=\s*['"]test['"]/,
  suppressionPattern: /#\s*(rubocop|standard):(disable|todo)/,
  syntaxCheckCommand: ['ruby', '-c'],
};
