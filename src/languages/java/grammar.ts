import { createImport, type Grammar } from '../shared/grammar.ts';
import { createFunctionTestParser } from '../shared/test-declarations.ts';

/** Java and Kotlin, with the annotations of JUnit and TestNG. */
export const javaGrammar: Grammar = {
  filePattern: /\.(java|kt)$/,
  getGrammarName: (file) => (file.endsWith('.kt') ? 'kotlin' : 'java'),
  parseImports: (node) =>
    node.isNamed && /^import(_declaration)?$/.test(node.type) ? createImport(node.namedChildren[0]?.text) : [],
  parseTest: createFunctionTestParser(
    (name, header) => /@[\w.]*Test\b/.test(header) || (name.startsWith('test') && /public\s+void\s+$/.test(header)),
  ),
  runnerDetectionPattern: /"(org\.(junit|testng)|surefire\.|org\.gradle\.test)[\w.]*"/,
  suppressionPattern: /^@Suppress(Warnings|FBWarnings)?\b|NOPMD|CHECKSTYLE[:.]OFF/,
};
