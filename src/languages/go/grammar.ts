import { createImport, type Grammar } from '../shared/grammar.ts';
import { createFunctionTestParser } from '../shared/test-declarations.ts';

export const goGrammar: Grammar = {
  filePattern: /\.go$/,
  getGrammarName: () => 'go',
  parseImports: (node) => (node.type === 'import_spec' ? createImport(node.getField('path')?.text.slice(1, -1)) : []),
  parseTest: createFunctionTestParser((name) => /^(Test(?!Main$)|Example|Fuzz)/.test(name)),
  runnerDetectionPattern: /\btesting\.Testing\(\)|Lookup\("test\.|os\.Args\b.*"-?\.?test\.?"/,
  suppressionPattern: /\/\/ *(nolint|lint:(file-)?ignore)/,
  syntaxCheckCommand: ['gofmt'],
};
