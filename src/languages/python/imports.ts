import path from 'node:path';
import { joinPath, listAncestors } from '../project.ts';
import { type ImportRules, listCaptures } from '../shared/imports.ts';

const FROM_IMPORT_PATTERN = /^[ \t]*from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*(\([^)]*\)|.*)/gm;
/** Also matches a dotted path in a string, by which settings and mocks name a module. */
const MODULE_PATTERN = /^[ \t]*import[ \t]+([\w., ]+)|['"]([a-z_]\w*(?:\.\w+)+)['"]/gm;

const listParentModules = (name: string) =>
  name.split('.').map((_segment, index, segments) => segments.slice(0, index + 1).join('.'));

const toDottedName = (file: string) => file.replace(/(^|\/)__init__\.py$|\.py$/, '').replaceAll('/', '.');

function listFromImports(file: string, text: string): string[] {
  return [...text.matchAll(FROM_IMPORT_PATTERN)].flatMap(([, dots = '', name = '', members = '']) => {
    const parent = dots ? joinPath(file, '../'.repeat(dots.length)).split('/') : [];
    const module = [...parent, name].filter((segment) => segment && segment !== '.').join('.');
    return [module, ...(members.match(/\w+/g) ?? []).map((member) => (module ? `${module}.${member}` : member))];
  });
}

export const pythonImports: ImportRules = {
  filePattern: /\.py$/,
  testPattern: /^[ \t]*(async )?def test\w*\(/m,
  listNames(file, _text, paths) {
    // The root is always an import root, and so is any directory that is not a package.
    const roots = listAncestors(path.posix.dirname(file)).filter(
      (directory) => directory === '.' || !paths.has(`${directory}/__init__.py`),
    );
    return [file, ...roots.map((root) => toDottedName(path.posix.relative(root, file)))];
  },
  listImports: (file, text) => [
    ...listFromImports(file, text),
    ...listCaptures(text, MODULE_PATTERN).flatMap((names) => names.split(/[, ]+/).flatMap(listParentModules)),
    ...listAncestors(path.posix.dirname(file)).map((directory) => joinPath(directory, 'conftest.py')),
  ],
};
