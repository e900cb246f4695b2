import * as z from 'zod/mini';
import { repositoryEnvironmentSettings } from './sections/environment.ts';
import { guardSettings, repositoryGuardSettings } from './sections/guard.ts';
import { healSettings } from './sections/heal.ts';
import { mcpSettings } from './sections/mcp.ts';
import { modelSettings } from './sections/models.ts';
import { proofSettings, repositoryProofSettings } from './sections/proof.ts';
import { repositoryReviewSettings, reviewSettings } from './sections/review.ts';
import { repositoryRunSettings, runSettings } from './sections/run.ts';
import { sandboxSettings } from './sections/sandbox.ts';
import {
  defineRepositoryServiceSettings,
  defineServiceSettings,
  type ServiceCatalog,
  type TrackerName,
} from './sections/services.ts';

/** The schema of the user's settings. Only they may set an endpoint or relax a guardrail. */
export const createSettingsSchema = (catalog: ServiceCatalog) =>
  z.strictObject({
    ...modelSettings,
    ...runSettings,
    ...guardSettings,
    ...sandboxSettings,
    ...proofSettings,
    ...defineServiceSettings(catalog),
    ...reviewSettings,
    ...healSettings,
    ...mcpSettings,
  });

/** The schema of a repository's `.fixproof/config.yaml`. No key in it can relax a guardrail. */
export const createRepositoryConfigSchema = (trackerNames: TrackerName[]) =>
  z.strictObject({
    ...repositoryRunSettings,
    ...repositoryGuardSettings,
    ...repositoryProofSettings,
    ...repositoryEnvironmentSettings,
    ...defineRepositoryServiceSettings(trackerNames),
    ...repositoryReviewSettings,
  });

export type SettingsSchema = ReturnType<typeof createSettingsSchema>;
export type RepositoryConfigSchema = ReturnType<typeof createRepositoryConfigSchema>;
export type Settings = z.output<SettingsSchema>;
export type RepositoryConfig = z.output<RepositoryConfigSchema>;
