import { createImport, type Grammar } from '../shared/grammar.ts';
import { createFunctionTestParser } from '../shared/test-declarations.ts';

/** C#, with the attributes of xUnit, NUnit and MSTest. */
export const csharpGrammar: Grammar = {
  filePattern: /\.cs$/,
  getGrammarName: () => 'c-sharp',
  parseImports: (node) => (node.type === 'using_directive' ? createImport(node.namedChildren.at(-1)?.text) : []),
  parseTest: createFunctionTestParser((_, header) =>
    /[[,]\s*(Fact|Theory|Test|TestCase|TestCaseSource|(Data)?TestMethod)\b/.test(header),
  ),
  runnerDetectionPattern:
    /(StartsWith|Contains|Equals)\("(xunit|nunit|testhost|Microsoft\.VisualStudio\.TestPlatform)/i,
  suppressionPattern: /^#pragma warning disable|^\[SuppressMessage/,
};
