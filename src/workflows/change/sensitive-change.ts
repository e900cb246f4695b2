import { isTestPath } from '../../common/test-paths.ts';
import type { Trees } from '../../git/trees.ts';
import type { StagedChange } from '../../journal/schema/shared.ts';

const SENSITIVE_PATH_PATTERN =
  /(^|[/_.-])(auth[nz]?|authenticat(e|ion|or)|authoriz(e|ation)|oauth2?|login|passwords?|payments?|billing|crypto|(en|de)crypt\w*)([/_.-]|$)/i;
const NON_CODE_PATTERN = /\.(md|rst|txt|css|s[ac]ss|less|styl|png|jpe?g|gif|webp|avif|ico|woff2?|ttf)$/i;
const MARKUP_PATTERN = /\.([jt]sx|vue|svelte|astro|html?|erb|hbs|twig|jinja2?|cshtml|razor|blade\.php)$/i;
/** A larger file counts as changed in more than style, which bounds the time of pattern matching. */
const MAX_MARKUP_LENGTH = 200_000;

/** What only affects appearance. An attribute's value is a string, or an expression with up to three levels of braces. */
const STYLE_PATTERNS = [
  /<style\b[^<]*<\/style>/g,
  /\b(css|keyframes|styled\.\w+|styled\(\w+\))`[^`]*`/g,
  /\s:?(class|className|style|sx|css|tw)=("[^"]*"|'[^']*'|\{([^{}]|\{([^{}]|\{[^{}]*\})*\})*\})/g,
  /<\/?(div|span|section|main|header|footer|aside|br|hr)\s*\/?>/g,
  /^import ['"][^'"\n]+\.(css|s[ac]ss|less)['"];?$/gm,
  /\s+/g,
];

const removeStyles = (markup: string) => STYLE_PATTERNS.reduce((text, pattern) => text.replace(pattern, ''), markup);

const isSensitivePath = (filePath: string): boolean =>
  SENSITIVE_PATH_PATTERN.test(filePath.replace(/([a-z])([A-Z])/g, '$1-$2')) &&
  !isTestPath(filePath) &&
  !NON_CODE_PATTERN.test(filePath);

/** Whether `before` and `after` differ only in classes, styles, wrapper elements and whitespace. */
export const isStyleChange = (filePath: string, before: string, after: string): boolean =>
  MARKUP_PATTERN.test(filePath) &&
  Math.max(before.length, after.length) <= MAX_MARKUP_LENGTH &&
  removeStyles(before) === removeStyles(after);

/** The classification reads only the ticket, so the files that actually changed are checked too. */
export async function isSensitiveChange(trees: Trees, { tree, files }: StagedChange): Promise<boolean> {
  const paths = files.map(({ path }) => path).filter(isSensitivePath);
  if (!paths.length) return false;
  const [before, after] = await Promise.all([trees.readMany(trees.baseTree, paths), trees.readMany(tree, paths)]);
  return paths.some((path) => !isStyleChange(path, String(before.get(path) ?? ''), String(after.get(path) ?? '')));
}
