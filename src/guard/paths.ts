/** HFS+ ignores these characters when it compares names. */
const IGNORABLE_CHARACTER_PATTERN = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** A leading slash (including UNC), a drive letter, a home directory or a URL. */
const ABSOLUTE_PATH_PATTERN = /^([/\\]|[a-z]:|~[\w-]*[/\\]|~$|[a-z][a-z+]+:\/\/)/i;

/** Guarded names that Windows also opens by an 8.3 alias, such as `GIT~1`. Real aliases are also resolved on disk. */
const LONG_NAMES = `.git .env .envrc .npmrc .netrc .pypirc .pgpass .ssh .aws .kube .htpasswd credentials secrets
  token id_ed25519 terraform .github workflows .gitlab-ci .circleci .buildkite .travis azure-pipelines jenkinsfile
  dockerfile .husky .gitmodules .vscode .devcontainer .fixproof migrations`.split(/\s+/);
const LONG_EXTENSIONS = ['json', 'yaml', 'toml', 'tfstate', 'tfvars', 'keystore', 'properties', 'prisma'];

export const splitPath = (path: string): string[] => path.split(/[/\\]/).filter((name) => name && name !== '.');

export const isAbsoluteOrUrl = (path: string): boolean => ABSOLUTE_PATH_PATTERN.test(path);

/** Resolves `.` and `..` and uses `/`. Returns '' for the root, and undefined for a path outside the repository. */
export function normalizeRepositoryPath(path: string): string | undefined {
  if (isAbsoluteOrUrl(path)) return undefined;
  const names: string[] = [];
  for (const name of splitPath(path)) {
    if (name === '..') {
      if (names.pop() === undefined) return undefined;
    } else if (/^\.\.[. ]+$/.test(name)) {
      // Windows strips trailing dots and spaces, which can turn this segment into `..`.
      return undefined;
    } else names.push(name);
  }
  return names.join('/');
}

/** Converting to upper case first normalizes letters such as `ſ`, as case-insensitive file systems do. */
export const normalizeCase = (path: string): string =>
  path.replace(IGNORABLE_CHARACTER_PATTERN, '').normalize('NFC').toUpperCase().toLowerCase();

function expandShortName(name: string): string {
  const [, prefix, extension] = /^([^.~]{1,6})~\d+(?:\.([^.]{1,3}))?$/.exec(name) ?? [];
  const stem = prefix && LONG_NAMES.find((long) => long.replace('.', '').slice(0, 6) === prefix);
  if (!prefix || !extension) return stem ?? name;
  return `${stem ?? prefix}.${LONG_EXTENSIONS.find((long) => long.slice(0, 3) === extension) ?? extension}`;
}

const normalizeWindowsName = (name: string) => expandShortName(name.replace(/:.*/s, '').replace(/(?<![. ])[. ]+$/, ''));

/** Returns the lower-case paths that `path` can refer to on any file system. A rule applies if it matches one. */
export function getPathVariants(path: string): string[] {
  const normalizedPath = normalizeCase(path);
  const onWindows = normalizedPath.split('/').map(normalizeWindowsName).filter(Boolean).join('/');
  return onWindows === normalizedPath || !onWindows ? [normalizedPath] : [normalizedPath, onWindows];
}

/** Joins whitespace-separated alternatives into one regular expression group. */
export const joinAlternatives = (alternatives: TemplateStringsArray): string =>
  `(?:${alternatives.raw.join('').trim().split(/\s+/).join('|')})`;

/** Matches a path that has one of `directories` as an ancestor. */
export const createDirectoryPattern = (directories: string): RegExp => new RegExp(`(?:^|/)${directories}/`);

/** Matches a path that ends with one of `names`. */
export const createFileNamePattern = (names: string): RegExp => new RegExp(`(?:^|/)${names}$`);

export const getBaseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const DOCUMENT_EXTENSION_PATTERN = /\.(md|mdx|markdown|rst|adoc|html?|pdf|png|jpe?g|gif|svg|webp)$/;

export const SOURCE_EXTENSION_PATTERN = new RegExp(
  `\\.${joinAlternatives`
    [cm]?[jt]sx? vue svelte astro pyi? rb erb go rs java kts? scala groovy clj[sc]? cs fs vb swift mm? [ch] cc [ch]pp
    php pl pm lua dart exs? erl hs ml zig r sh bash zsh fish ps1 bat cmd s?css less snap tf proto graphql`}$`,
);
