// Callers use src/integrations/settings.ts, which supplies the `schema` arguments.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { FixproofError, getErrorMessage } from '../common/errors.ts';
import { getUserSettingsPath } from '../common/files/home.ts';
import { validate } from '../common/validate.ts';
import type { RepositoryConfig, RepositoryConfigSchema, Settings, SettingsSchema } from './schema.ts';
import { applyInspectModelDefault } from './sections/models.ts';

export const REPOSITORY_CONFIG_PATH = '.fixproof/config.yaml';

/** A file at one of these paths is an error, because ignoring it would also ignore its guardrails. */
const MISNAMED_CONFIG_PATHS = ['.fixproof/config.yml', '.fixproof/config.json', '.fixproof.yaml', '.fixproof.yml'];

/** The paths to read from a commit for `selectRepositoryConfig`. */
export const REPOSITORY_CONFIG_PATHS = [REPOSITORY_CONFIG_PATH, ...MISNAMED_CONFIG_PATHS];

const MAX_CONFIG_BYTES = 2 ** 20;

export type SettingValues = Record<string, unknown>;

const createMisnamedFileError = (actual: string, expected: string) =>
  new FixproofError('bad-config', `Fixproof does not read ${actual}. Rename it to ${expected}.`);

const isGroup = (value: unknown): value is SettingValues =>
  typeof value === 'object' && !!value && !Array.isArray(value);

function mergeSettings(base: unknown, overrides: unknown): unknown {
  if (!isGroup(base) || !isGroup(overrides)) return overrides ?? base;
  const keys = Object.keys({ ...base, ...overrides });
  return Object.fromEntries(keys.map((key) => [key, mergeSettings(base[key], overrides[key])]));
}

export function assertConfigSize(source: string, byteCount: number): void {
  if (byteCount > MAX_CONFIG_BYTES) throw new FixproofError('too-large', `${source} is larger than 1 MB.`);
}

async function parseYaml(bytes: Uint8Array | undefined, source: string): Promise<unknown> {
  if (!bytes) return {};
  assertConfigSize(source, bytes.length);
  const [{ default: yaml }, { decodeText }] = await Promise.all([import('yaml'), import('../common/text/decode.ts')]);
  // The parser does not treat a lone CR as a line break, so a leading comment would extend over the whole file.
  const text = decodeText(bytes, 'bad-config', source).replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  try {
    // A key whose entries are all commented out parses as null. Treat it as unset.
    const content = (yaml.parse(text, (_key, value: unknown) => value ?? undefined) ?? {}) as SettingValues;
    // Variables are text: `007` and `1.10` are not numbers, and an empty value is not unset.
    if (isGroup(content.environment) && isGroup(content.environment.variables)) {
      const document = yaml.parseDocument(text, { schema: 'failsafe' }).toJS() as { environment: SettingValues };
      content.environment.variables = document.environment.variables;
    }
    return content;
  } catch (error) {
    throw new FixproofError('bad-config', `${source} is not valid YAML: ${getErrorMessage(error)}`);
  }
}

function readUserSettingsFile(file: string): Buffer | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats?.isDirectory() === false) {
    assertConfigSize(file, stats.size);
    return readFileSync(file);
  }
  const misnamedPath = file.replace(/\.yaml$/, '.yml');
  if (misnamedPath !== file && existsSync(misnamedPath)) throw createMisnamedFileError(misnamedPath, file);
  if (!process.env.FIXPROOF_CONFIG) return undefined;
  throw new FixproofError('bad-config', `FIXPROOF_CONFIG names ${file}, which is not a file.`);
}

/** Reads the user's settings file. Values in `editorSettings` override it. */
export async function readSettings(schema: SettingsSchema, editorSettings: SettingValues): Promise<Settings> {
  const file = getUserSettingsPath();
  const fileSettings = validate(schema, await parseYaml(readUserSettingsFile(file), file), 'bad-config', file);
  const merged = mergeSettings(fileSettings, editorSettings);
  const settings = validate(schema, merged, 'bad-config', 'The editor’s Fixproof settings');
  return { ...settings, models: applyInspectModelDefault(settings.models) };
}

export async function readRepositoryConfig(
  schema: RepositoryConfigSchema,
  bytes: Uint8Array | undefined,
): Promise<RepositoryConfig> {
  return validate(schema, await parseYaml(bytes, REPOSITORY_CONFIG_PATH), 'bad-config', REPOSITORY_CONFIG_PATH);
}

/** Returns the content of `REPOSITORY_CONFIG_PATH`. Throws if `files` has only a misnamed configuration file. */
export function selectRepositoryConfig(files: Map<string, Buffer> | undefined): Buffer | undefined {
  const bytes = files?.get(REPOSITORY_CONFIG_PATH);
  const misnamedPath = !bytes && MISNAMED_CONFIG_PATHS.find((path) => files?.has(path));
  if (misnamedPath) throw createMisnamedFileError(misnamedPath, `${REPOSITORY_CONFIG_PATH} and commit it`);
  return bytes;
}
