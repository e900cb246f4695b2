import fs from 'node:fs';
import path from 'node:path';
import { getHomePath } from '../../common/files/home.ts';
import { hashContent } from '../../common/text/format.ts';
import type { ApiKeyAccess } from '../../models/providers.ts';
import { exportForwardedKeys } from '../../operations/forwarded-keys.ts';

/** The MCP server is the CLI, which cannot read the editor's settings or keys; these variables pass them on. */
export async function createServerEnvironment(access: ApiKeyAccess): Promise<Record<string, string>> {
  const file = getHomePath('editor-settings', `${hashContent(access.settings)}.json`);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, JSON.stringify(access.settings));
  return { ...(await exportForwardedKeys(access)), FIXPROOF_CONFIG: file };
}
