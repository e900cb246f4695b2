import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { getHomePath } from '../../common/files/home.ts';
import { tryOrUndefined, tryReadText } from '../../common/files/paths.ts';
import { hashContent } from '../../common/text/format.ts';
import { validate } from '../../common/validate.ts';
import { environmentSchema, portSchema } from '../../config/sections/environment.ts';
import { repositoryProofSettings } from '../../config/sections/proof.ts';

/** The keys of `.fixproof/config.yaml` that `fixproof setup` can supply. */
export const setupConfigSchema = z.object({
  environment: z._default(environmentSchema, {}),
  projects: repositoryProofSettings.projects,
});

const savedSetupSchema = z.extend(setupConfigSchema, {
  /** Secret files in the checkout that commands may read, relative to its root. */
  allowedFiles: z._default(z.array(z.string()), []),
  /** Ports on this machine that tests may connect to. */
  allowedPorts: z._default(z.array(portSchema), []),
});

export type SetupConfig = z.output<typeof setupConfigSchema>;

/** What the user has approved for one repository. It is stored outside the repository, which cannot change it. */
export type SavedSetup = z.output<typeof savedSetupSchema>;

export const createEmptySetup = (): SavedSetup => savedSetupSchema.parse({});

export const getSavedSetupPath = (root: string): string => getHomePath('setups', `${hashContent(root)}.json`);

export function readSavedSetup(root: string): SavedSetup {
  const file = getSavedSetupPath(root);
  const content = tryOrUndefined((): unknown => JSON.parse(tryReadText(file) ?? '{}'));
  return validate(savedSetupSchema, content, 'bad-config', `${file} ("fixproof setup --reset" deletes it)`);
}

export function writeSavedSetup(root: string, setup: SavedSetup): void {
  const file = getSavedSetupPath(root);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(`${file}.${process.pid}`, `${JSON.stringify({ root, ...setup }, undefined, 2)}\n`);
  fs.renameSync(`${file}.${process.pid}`, file);
}
