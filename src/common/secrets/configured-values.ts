// Finds secret values in configuration files by their keys. It reads lines instead of parsing, so that it also works
// on templates, on files with syntax errors and on diffs.
import { isTestData } from '../test-paths.ts';

export interface ConfiguredValue {
  key: string;
  value: string;
}

/** Each may be followed by a suffix such as `.erb` or `.dist`. */
const CONFIGURATION_EXTENSIONS =
  'yml yaml json jsonc json5 toml ini cfg conf cnf properties env xml config hcl tf'.split(' ');

const CONFIGURATION_PATH_PATTERN = new RegExp(
  String.raw`\.(${CONFIGURATION_EXTENSIONS.join('|')})(\.(erb|j2|tm?pl|dist|in|local|bak))?$|(^|/)\.env\.[^/]+$`,
  'i',
);
/** In translations `password` is a label, and in lock files and schemas it is a name. */
const EXEMPT_PATH_PATTERN =
  /(^|\/)(_?locales?|i18n|intl|l10n|langs?|translations?|messages|values(-[\w-]+)?|node_modules)\/|(^|\/)messages(_\w+)?\.properties$|[.-]lock\.\w+$|schema\.json$/i;
const ENV_FILE_PATTERN = /(^|\/)(\.env(\.[^/]+)?|[^/]+\.env)$/i;
/** Its values are placeholders. */
const ENV_TEMPLATE_PATTERN =
  /(^|[/.])(env\.([\w.]+\.)?(example|sample|template|dist)|(example|sample|template)\.env)$/i;

const SECRET_KEY_PATTERN =
  /(?:(?:^|_)(?:pass|pwd|psk)|passw(?:or)?d|passphrase|secret|token|credential|(?:api|access|account|private|secret|signing|encryption|master|auth|app|license)_?key(?:_base)?)(?:_(?:prod|production|staging|live|dev|old|new|v?\d))?$/;
/** These keys name a secret that is stored elsewhere, or hold something public. */
const REFERENCE_KEY_PATTERN = /(?:existing|pull|from|page|continuation|public_key)_?(?:secret|token)$/;
/** A variable, a template expression, a YAML alias, a keyword or a version range. */
const REFERENCE_VALUE_PATTERN =
  /^(?:\$\{.*\}|\$\(.*\)|\$[A-Z_][A-Z\d_]*|<%.*%>|\{\{.*\}\}|%[\w(][\w():]*%|%\(\w+\)s|@[\w.]+@|<[\w -]+>|\*[a-z_-]+|!\w+(?: .*)?|(?:var|local|data|module)\.[\w.]+|[~^]\d+\.[\d.x]+|[Tt]rue|[Ff]alse|null|None|none|yes|no|on|off|read|write|~|[{[]|\{\}|\[\])$/;
/** Values of an environment file that are never secret, and that also occur in source code and commands. */
const ORDINARY_VALUE_PATTERN =
  /^(?:\d{1,5}|test(?:ing)?|dev(?:elopment)?|production|local|debug|info|warn|error|(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?\/?)$/i;

const QUOTED_SOURCE = String.raw`"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'`;
const KEY_SOURCE = String.raw`["']?([\w.-]{1,200})["']?`;
/** `key: value`, `key = value` or `- KEY=value`. An unquoted value ends at a comment. */
const ENTRY_PATTERN = new RegExp(
  String.raw`^\s*(?:- +["']?|export +|# *)?${KEY_SOURCE}\s*[:=]\s*(?:&[\w-]+ +)?(?:${QUOTED_SOURCE}|(\S+(?: +[^\s#]\S*)*))?`,
);
/** Entries inside a line: in JSON, YAML flow mappings, XML attributes and elements, URLs and connection strings. */
const INLINE_PATTERNS = [
  new RegExp(String.raw`(?<![\w.-])${KEY_SOURCE}\s*[:=]\s*(?:${QUOTED_SOURCE})`, 'g'),
  /[{,]\s*([\w.-]{1,200}): +([^\s,{}"']+)/g,
  /<([\w.:-]{1,200})>(?:<!\[CDATA\[(.*?)\]\]>|([^<]+))<\//g,
  /\b(?:key|name)="([\w.:-]{1,200})"\s+value="([^"]*)"/g,
  /[;?&]\s*(password|pwd)=([^;&"'\s]+)/gi,
];
const URL_PASSWORD_PATTERN = /:\/\/([^\s:/@]{0,100}):([^\s/]{1,200})@/g;
const BLOCK_SCALAR_PATTERN = /^[|>][+-]?\d?$/;
/** Skips most files and lines quickly. */
const CANDIDATE_PATTERN = /pass|pwd|psk|secret|token|credential|key|@/i;
const MAX_LINE_LENGTH = 20_000;

export const isConfigurationPath = (path: string): boolean =>
  CONFIGURATION_PATH_PATTERN.test(path) &&
  !EXEMPT_PATH_PATTERN.test(path) &&
  !ENV_TEMPLATE_PATTERN.test(path) &&
  !isTestData(path);

function isSecretKey(key: string): boolean {
  const snakeCaseKey = key
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[.:-]/g, '_')
    .toLowerCase();
  return SECRET_KEY_PATTERN.test(snakeCaseKey) && !REFERENCE_KEY_PATTERN.test(snakeCaseKey);
}

const toEntry = ([, key = '', ...values]: RegExpMatchArray): ConfiguredValue => ({
  key,
  value: values.find((value) => value !== undefined) ?? '',
});

function findInlineValues(line: string): ConfiguredValue[] {
  const entries = INLINE_PATTERNS.flatMap((pattern) => [...line.matchAll(pattern)].map(toEntry));
  return [...entries.filter(({ key }) => isSecretKey(key)), ...[...line.matchAll(URL_PASSWORD_PATTERN)].map(toEntry)];
}

/** Reads one YAML document, or a whole file of another format. */
function findDocumentValues(document: string, isEnvFile: boolean): ConfiguredValue[] {
  const isKubernetesSecret = /^\s*"?kind"?: *["']?Secret\b/m.test(document);
  const found: ConfiguredValue[] = [];
  /** The indentation of the open `data` mapping of a Secret, and of the key whose block scalar is a secret. */
  let [dataIndent, scalarIndent] = [Infinity, Infinity];
  let isNamedSecret = false;
  for (const fullLine of document.split(/\r\n?|\n/)) {
    const line = fullLine.slice(0, MAX_LINE_LENGTH);
    const indent = line.search(/\S/);
    if (indent < 0) continue;
    if (indent <= dataIndent) dataIndent = Infinity;
    if (indent <= scalarIndent) scalarIndent = Infinity;
    if (indent > scalarIndent) {
      found.push({ key: '', value: line.trim() });
      continue;
    }
    if (CANDIDATE_PATTERN.test(line)) found.push(...findInlineValues(line));
    const match = ENTRY_PATTERN.exec(line);
    if (!match) continue;
    const { key, value } = toEntry(match);
    // A container's `env` list has the key in `name` and the secret in the `value` that follows.
    const isSecret =
      indent > dataIndent ||
      isSecretKey(key) ||
      (isNamedSecret && key === 'value') ||
      (isEnvFile && !ORDINARY_VALUE_PATTERN.test(value));
    isNamedSecret = key === 'name' && isSecretKey(value);
    if (isKubernetesSecret && /^(data|stringData)$/.test(key)) dataIndent = Math.min(dataIndent, indent);
    else if (isSecret && BLOCK_SCALAR_PATTERN.test(value)) scalarIndent = indent;
    // In a quoted list item, such as `- "KEY=value"`, the closing quote is not part of the value.
    else if (isSecret) found.push({ key, value: /^\s*- +["']/.test(line) ? value.replace(/["']$/, '') : value });
  }
  return found;
}

/** Returns the secret values in `text`, the content of the configuration file `path`, whatever they look like. */
export function findConfiguredValues(path: string, text: string): ConfiguredValue[] {
  const isEnvFile = ENV_FILE_PATTERN.test(path);
  if (!isEnvFile && !CANDIDATE_PATTERN.test(text)) return [];
  return text
    .split(/^---\s*$/m)
    .flatMap((document) => findDocumentValues(document, isEnvFile))
    .map(({ key, value }) => ({ key, value: /^\$\{\w+:-?([^}]+)\}$/.exec(value)?.[1] ?? value }))
    .filter(({ value }) => value && !REFERENCE_VALUE_PATTERN.test(value.replace(/,$/, '')));
}
