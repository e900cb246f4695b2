import { getFileStem, type ImportRules, listCaptures } from '../shared/imports.ts';

/** A header and the source file that implements it share a name. */
export const cImports: ImportRules = {
  filePattern: /\.(c|cc|cpp|cxx|h|hh|hpp)$/,
  testPattern: /^[ \t]*((TYPED_)?TEST(_[FP]|_CASE)?|RUN_TEST|START_TEST|BOOST_AUTO_TEST_CASE)\(/m,
  listNames: (file) => [getFileStem(file)],
  listImports: (_file, text) => listCaptures(text, /^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)/gm).map(getFileStem),
};
