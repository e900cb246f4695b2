import path from 'node:path';
import { readGitRecords, runGit } from './command.ts';

const CONVERTED = 'text=auto eol=crlf';
const UNCONVERTED = '-text -eol';

/** Makes the pattern of a `.gitattributes` in `directory` relative to the repository root. */
function qualifyPattern(pattern: string, directory: string): string {
  if (directory === '.') return pattern;
  const prefix = directory.replace(/[\\*?[]/g, '\\$&').replace(/[\s"]/g, '?');
  return pattern.includes('/') ? `/${prefix}/${pattern.replace(/^\//, '')}` : `/${prefix}/**/${pattern}`;
}

/**
 * Translates the `eol=crlf` rules of `commit` into lines for `info/attributes`, with no other attribute. With
 * `text=auto`, a file that is stored with CRLF is never converted, so every unedited file round-trips.
 */
export async function readLineEndingRules(root: string, commit: string): Promise<string> {
  const grepArgs = ['grep', '-z', '-l', '-F', '-e', 'eol=crlf', commit, '--', ':(top,glob)**/.gitattributes'];
  // `git grep` exits with code 1 if nothing matches.
  if (!(await readGitRecords(root, grepArgs).catch(() => [])).length) return '';
  const files = (await readGitRecords(root, ['ls-tree', '-r', '-z', '--name-only', '--full-tree', commit]))
    .filter((file) => path.posix.basename(file) === '.gitattributes')
    .sort((a, b) => a.length - b.length);
  const rules: string[] = [];
  for (const file of files) {
    for (const line of (await runGit(root, ['cat-file', 'blob', `${commit}:${file}`])).split('\n')) {
      const [pattern = '', ...attributes] = line.trim().split(/\s+/);
      if (/^(#|"|\[attr])/.test(pattern)) continue;
      const isUnconverted = attributes.some((attribute) => /^(binary|-text|[-!]eol|eol=lf|filter=.*)$/.test(attribute));
      const result = isUnconverted ? UNCONVERTED : attributes.includes('eol=crlf') && CONVERTED;
      if (result) rules.push(`${qualifyPattern(pattern, path.posix.dirname(file))} ${result}\n`);
    }
  }
  return rules.join('');
}
