// The editor's settings and the JSON schema of .fixproof/config.yaml, both from the schemas that validate them.
import * as z from 'zod/mini';
import { repositoryConfigSchema, settingsSchema } from '../src/integrations/settings.ts';
import { AUTONOMY_LABELS } from '../src/presentation/labels.ts';

type Schema = z.core.JSONSchema.JSONSchema;

/** All that a workspace may set. Every other setting, and any new one, is the user's alone. */
const WORKSPACE_SETTING_PATTERN = /^fixproof\.(language|models\.\w+\.(effort|timeoutSeconds))$/;

const toJsonSchema = (schema: z.ZodMiniType) => z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });

function flattenSettings(key: string, schema: Schema): [string, object][] {
  if (schema.description || !schema.properties) {
    return [[key, { ...schema, scope: WORKSPACE_SETTING_PATTERN.test(key) ? 'window' : 'machine' }]];
  }
  return Object.entries(schema.properties).flatMap(([name, child]) =>
    flattenSettings(`${key}.${name}`, child as Schema),
  );
}

const autonomy = {
  type: 'string',
  enum: Object.keys(AUTONOMY_LABELS),
  enumDescriptions: Object.values(AUTONOMY_LABELS).map(({ detail }) => detail),
  default: 'guided',
  description: 'Where a run stops to ask you, unless you choose a level for it.',
  scope: 'machine',
};

export const buildEditorConfiguration = () => [
  {
    title: 'Fixproof',
    properties: {
      'fixproof.autonomy': autonomy,
      ...Object.fromEntries(flattenSettings('fixproof', toJsonSchema(settingsSchema))),
    },
  },
];

export const buildRepositoryJsonSchema = () => ({ title: 'Fixproof', ...toJsonSchema(repositoryConfigSchema) });
