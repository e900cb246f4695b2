// `npm run generate`: run it after changing anything in src/config.
import fs from 'node:fs';
import manifest from '../package.json' with { type: 'json' };
import { buildEditorConfiguration, buildRepositoryJsonSchema } from './settings-schemas.ts';

const writeJson = (file: string, value: unknown) => fs.writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);

writeJson('package.json', {
  ...manifest,
  contributes: { ...manifest.contributes, configuration: buildEditorConfiguration() },
});
writeJson('media/config.schema.json', buildRepositoryJsonSchema());
