import { tryOrUndefined } from '../../common/files/paths.ts';

/** The part of JSON Schema that determines how a value is read. */
export interface ValueSchema {
  type?: unknown;
  enum?: unknown[];
  items?: ValueSchema;
  properties?: Record<string, ValueSchema | undefined>;
  required?: string[];
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const parseIfJson = (value: unknown): unknown =>
  typeof value === 'string' ? (tryOrUndefined(() => JSON.parse(value) as unknown) ?? value) : value;

const normalizeWord = (word: unknown) => String(word).trim().toLowerCase().replace(/[\s_]/g, '-');

/** A string parameter can hold the text `null` or be empty, so for it only the JSON null means absent. */
const isAbsent = (value: unknown, { type }: ValueSchema) =>
  value === null || (type !== 'string' && (value === '' || value === 'null'));

function coerceArray(value: unknown, items: ValueSchema): unknown {
  const parsed = parseIfJson(value);
  if (Array.isArray(parsed)) return parsed.map((item) => coerceArguments(item, items));
  if (items.type === 'object') return isRecord(parsed) ? [coerceArguments(parsed, items)] : value;
  // Text that starts with a bracket is a malformed array, not its only element.
  return typeof value === 'string' && /^\s*[^\s[]/.test(value) ? [coerceArguments(value, items)] : value;
}

function coerceObject(value: unknown, { properties = {}, required = [] }: ValueSchema): unknown {
  const parsed = parseIfJson(value);
  if (!isRecord(parsed)) return value;
  const entries = Object.entries(parsed).flatMap(([key, item]) => {
    const schema = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (!schema) return [[key, item]];
    return !required.includes(key) && isAbsent(item, schema) ? [] : [[key, coerceArguments(item, schema)]];
  });
  return Object.fromEntries(entries);
}

/** Converts `value` to the types of `schema` where it has only one reading. Other values are left for validation to reject. */
export function coerceArguments(value: unknown, schema: ValueSchema): unknown {
  if (schema.enum) return schema.enum.find((option) => normalizeWord(option) === normalizeWord(value)) ?? value;
  switch (schema.type) {
    case 'number':
    case 'integer':
      return typeof value === 'string' && /^\s*-?\d*\.?\d+\s*$/.test(value) ? Number(value) : value;
    case 'boolean':
      return typeof value === 'string' && /^\s*(true|false)\s*$/i.test(value) ? /true/i.test(value) : value;
    case 'array':
      return coerceArray(value, schema.items ?? {});
    case 'object':
      return coerceObject(value, schema);
    default:
      return value;
  }
}
