import path from 'node:path';
import { getFileStem, type ImportRules, listCaptures } from '../shared/imports.ts';

const MODULE_REFERENCE_PATTERN = /\b([a-z_]\w*)::|::([a-z_]\w*)|\b(?:mod|use) (\w+)/g;

/** A `Cargo.toml` has the crate's name and imports the crate's `lib.rs`. */
export const rustImports: ImportRules = {
  filePattern: /\.rs$|(^|\/)Cargo\.toml$/,
  testPattern: /^[ \t]*(#\[(\w+::)?(rs)?test\b|\w*test!\()/m,
  listNames(file, text) {
    if (file.endsWith('.toml'))
      return listCaptures(text, /^name\s*=\s*"([\w-]+)"/gm).map((name) => name.replaceAll('-', '_'));
    const stem = getFileStem(file);
    return [file, stem === 'mod' ? path.posix.basename(path.posix.dirname(file)) : stem];
  },
  listImports(file, text) {
    if (file.endsWith('.toml')) return [file.replace(/Cargo\.toml$/, 'src/lib.rs')];
    // An integration test can run its crate's binary, and a module can use any item that the crate's root exports.
    const crate = /^(.*?)\b(src|tests)\//.exec(file)?.[1] ?? '';
    return [`${crate}src/lib.rs`, `${crate}src/main.rs`, ...listCaptures(text, MODULE_REFERENCE_PATTERN)];
  },
};
