import path from 'node:path';
import { type ImportRules, listCaptures, listPathSuffixes } from '../shared/imports.ts';
import { parseModuleName } from './projects.ts';

const IMPORT_PATH_PATTERN = /^(?:import)?[ \t]+(?:[\w.]+ )?"([\w.-]+(?:\/[\w.~-]+)*)"[ \t]*(?:\/\/.*)?$/gm;

/** A file imports its own package. A `go.mod` has the module's name and imports the module's root package. */
export const goImports: ImportRules = {
  filePattern: /\.go$|(^|\/)go\.mod$/,
  testPattern: /^func (\(.*?\) )?(Test|Example|Fuzz)\w*\(/m,
  listNames(file, text) {
    if (file.endsWith('go.mod')) return [parseModuleName(text) ?? file];
    const directory = path.posix.dirname(file);
    return file.endsWith('_test.go') ? [] : [`/${directory}`, directory];
  },
  listImports: (file, text) => [
    `/${path.posix.dirname(file)}`,
    ...listCaptures(text, IMPORT_PATH_PATTERN).flatMap(listPathSuffixes),
  ],
};
