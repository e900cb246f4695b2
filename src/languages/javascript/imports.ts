import path from 'node:path';
import { joinPath } from '../project.ts';
import { type ImportRules, listCaptures, listPathSuffixes } from '../shared/imports.ts';

const EXTENSION_PATTERN = /\.([cm]?[jt]sx?|vue|svelte)$/;
const SPECIFIER_PATTERN = /\b(?:from|import|require(?:\.resolve|Actual)?|mock)\s*\(?\s*['"`]([^'"`\n]+)['"`]/g;
const ENTRY_POINT_PATTERN = /"(?:main|module|import|require|default|exports|\.)"\s*:\s*"([^"]+)"/g;

const isManifest = (file: string) => path.posix.basename(file) === 'package.json';

/** A module's path has a leading slash, which distinguishes it from the suffixes that an alias matches. */
const toModuleName = (...segments: string[]) =>
  joinPath('/', ...segments)
    .replace(EXTENSION_PATTERN, '')
    .replace(/(.)\/(index)?$|^(\/)index$/, '$1$3');

function resolveSpecifier(specifier: string, directory: string): string[] {
  if (specifier.startsWith('.')) return [toModuleName(directory, specifier)];
  // The first segment may be an alias, such as `@/`, or the name or scope of a workspace package.
  const [name = '', ...rest] = listPathSuffixes(toModuleName(specifier).slice(1));
  return [name, ...rest.slice(0, specifier.startsWith('@') ? 2 : 1)];
}

/** A `package.json` is a module that has the package's name and imports its entry points. */
export const javascriptImports: ImportRules = {
  filePattern: /\.([cm]?[jt]sx?|vue|svelte)$|(^|\/)package\.json$/,
  testPattern:
    /^[ \t]*(await )?(describe|it|test|suite|Deno\.test|(t|tap|QUnit)\.test)(\.\w+)*(\(\s*['"`]|\.each\b)|['"](node:test|tape?|ava)['"]/m,
  listNames(file, text) {
    if (isManifest(file))
      return [toModuleName(path.posix.dirname(file)), ...listCaptures(text, /"name"\s*:\s*"([^"]+)"/g).slice(0, 1)];
    const name = toModuleName(file);
    return [name, ...listPathSuffixes(name.slice(1))];
  },
  listImports(file, text) {
    const directory = path.posix.dirname(file);
    if (!isManifest(file))
      return listCaptures(text, SPECIFIER_PATTERN).flatMap((specifier) => resolveSpecifier(specifier, directory));
    const entryPoints = [...listCaptures(text, ENTRY_POINT_PATTERN), 'src/index', 'lib/index', 'index'];
    return entryPoints
      .flatMap((entryPoint) => [entryPoint, entryPoint.replace(/^(\.\/)?(dist|build|out|lib)\//, 'src/')])
      .map((entryPoint) => toModuleName(directory, entryPoint));
  },
};
