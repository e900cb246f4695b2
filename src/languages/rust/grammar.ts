import { createImport, type Grammar } from '../shared/grammar.ts';
import { createFunctionTestParser } from '../shared/test-declarations.ts';
import { listTestRanges, separateInlineTests } from './inline-tests.ts';

export const rustGrammar: Grammar = {
  filePattern: /\.rs$/,
  getGrammarName: () => 'rust',
  parseImports(node) {
    if (node.type === 'mod_item' && !node.getField('body')) return createImport(`self::${node.getField('name')?.text}`);
    const argument = node.type === 'use_declaration' ? node.getField('argument') : undefined;
    if (!argument) return [];
    const names = argument.getField('list')?.namedChildren.map(({ text }) => text);
    const hasPath = names || argument.type === 'use_as_clause';
    return createImport((hasPath ? argument.getField('path') : argument)?.text, names);
  },
  parseTest: createFunctionTestParser((_, header) => /#\[(\w+::)*(test|rstest|test_case|quickcheck)\b/.test(header)),
  runnerDetectionPattern: /\bcfg!\((not\()?test\)|#\[cfg\(not\(test\)\)]/,
  suppressionPattern: /^#!?\[(allow|expect)\(/,
  separateInlineTests,
  listTestRanges,
};
