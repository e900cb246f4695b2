import fs from 'node:fs';
import path from 'node:path';

/** `src/languages` when running from source. In the bundle this module is in `dist`, beside `dist/languages`. */
const LANGUAGES_DIRECTORY =
  path.basename(import.meta.dirname) === 'languages'
    ? import.meta.dirname
    : path.join(import.meta.dirname, 'languages');

/**
 * Reads the files under `source`, a path such as `python/hooks/editable`, and keys them by their path under `target`.
 * esbuild.mjs copies every `NAME/hooks` directory into the bundle.
 */
export function readHookFiles(source: string, target: string): Record<string, string> {
  const entries = fs.readdirSync(path.join(LANGUAGES_DIRECTORY, source), { withFileTypes: true });
  return Object.fromEntries(
    entries.flatMap((entry) => {
      const [sourcePath, targetPath] = [path.join(source, entry.name), path.posix.join(target, entry.name)];
      if (entry.isDirectory()) return Object.entries(readHookFiles(sourcePath, targetPath));
      return [[targetPath, fs.readFileSync(path.join(LANGUAGES_DIRECTORY, sourcePath), 'utf8')]];
    }),
  );
}
