import { getFileStem, type ImportRules, listCaptures, listTypeNames } from '../shared/imports.ts';

const toConstantName = (stem: string) => stem.replace(/(?:^|_)(\w)/g, (_match, letter: string) => letter.toUpperCase());

/** A file is loaded by `require`, or is autoloaded by the constant that has its name. */
export const rubyImports: ImportRules = {
  filePattern: /\.rb$/,
  testPattern: /^[ \t]*(def test_|(it|test|specify|(RSpec\.)?describe)[ (]['"A-Z{])/m,
  listNames: (file) => [getFileStem(file), toConstantName(getFileStem(file))],
  listImports: (_file, text) => [
    ...listCaptures(text, /\b(?:require(?:_relative)?|autoload\b.*?,)[ (]+['"]([^'"\n]+)/g).map(getFileStem),
    ...listTypeNames(text),
  ],
};
