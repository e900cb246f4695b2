// src/config cannot import the registry, so this module binds its schemas and loaders to the registered trackers.
import { readRepositoryConfig, readSettings, type SettingValues, selectRepositoryConfig } from '../config/load.ts';
import { createRepositoryConfigSchema, createSettingsSchema } from '../config/schema.ts';
import { CODE_HOSTS, TRACKER_NAMES } from './registry.ts';

export const settingsSchema = createSettingsSchema({
  trackerNames: TRACKER_NAMES,
  publicHostnames: CODE_HOSTS.map(({ host }) => host.publicHostname),
});

export const repositoryConfigSchema = createRepositoryConfigSchema(TRACKER_NAMES);

/** Loads the user's settings file. Values in `editorSettings` override it. */
export const loadSettings = (editorSettings: SettingValues = {}) => readSettings(settingsSchema, editorSettings);

/** Parses the content of `.fixproof/config.yaml`. Returns the defaults if `bytes` is undefined. */
export const parseRepositoryConfig = (bytes: Uint8Array | undefined) =>
  readRepositoryConfig(repositoryConfigSchema, bytes);

/** `files` holds those of `REPOSITORY_CONFIG_PATHS` that exist in a commit. */
export const loadRepositoryConfig = async (files: Map<string, Buffer> | undefined) =>
  parseRepositoryConfig(selectRepositoryConfig(files));

export { REPOSITORY_CONFIG_PATH, REPOSITORY_CONFIG_PATHS } from '../config/load.ts';
