import { createImport, type Grammar } from '../shared/grammar.ts';
import { isFunction } from '../shared/node-types.ts';
import { createFunctionTestParser } from '../shared/test-declarations.ts';

export const pythonGrammar: Grammar = {
  filePattern: /\.py$/,
  getGrammarName: () => 'python',
  parseImports(node) {
    if (node.type !== 'import_statement' && node.type !== 'import_from_statement') return [];
    const names = node.children
      .filter(({ field }) => field === 'name')
      .map((name) => (name.getField('name') ?? name).text);
    const module = node.getField('module_name');
    return module ? createImport(module.text, names) : names.flatMap((name) => createImport(name));
  },
  parseTest: createFunctionTestParser(
    (name, header, node) =>
      name.startsWith('test') && !/@(pytest\.)?fixture\b/.test(header) && !node.getAncestors().some(isFunction),
    { isRedefinable: true },
  ),
  runnerDetectionPattern:
    /\bPYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)\b|['"](_?pytest|unittest|test)['"]\s+(not\s+)?in\s+sys\.(modules|argv)|sys\.modules\.get\(['"]_?pytest|_called_from_test/,
  suppressionPattern:
    /#.*\b(noqa|type: *ignore|pylint: *disable|pyright: *ignore|ty: *ignore|mypy: *(ignore|disable))/i,
  syntaxCheckCommand: ['python3', '-I', '-S', '-c', 'import ast, sys; ast.parse(sys.stdin.buffer.read())'],
};
