import { loadPlaybook, getPromptOverridePath, PROMPT_NAMES, type Playbook } from '../../agent/playbook.ts';
import { decodeLeniently } from '../../common/text/decode.ts';
import { loadRepositoryConfig } from '../../integrations/settings.ts';
import type { RepositoryConfig } from '../../config/schema.ts';
import { memoizeAsync } from '../../common/memoize.ts';
import { type Policy, createPolicy } from '../../guard/policy.ts';
import { isSecretOnDisk } from '../../guard/secret-files.ts';
import { type RunLimits, getEffectiveLimits } from '../../journal/limits.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import type { IntegrationContext } from '../../integrations/context.ts';
import { readCommittedConfig, readCommittedFiles } from '../../git/repository.ts';
import type { Frontend } from '../engine/frontend.ts';
import { resolveRemoteUrl } from './remote-url.ts';
import { type InstructionFile, readInstructionFiles, selectInstructions } from './instructions.ts';

/** The configuration for one repository, combined from its trusted commit and the user's settings. */
export interface ProjectContext {
  config: RepositoryConfig;
  policy: Policy;
  limits: RunLimits;
  language: string;
  /** Returns the repository's instruction files that apply to work on `paths`, including those that always apply. */
  getInstructions: (paths: string[]) => Promise<InstructionFile[]>;
  playbook: Playbook;
  services: IntegrationContext;
}

export async function loadProjectContext(
  { root, baseCommit, trustedCommit = baseCommit, remote, fork }: Omit<RunRepository, 'unpushed'>,
  { settings, credentials }: Pick<Frontend, 'settings' | 'credentials'>,
  signal?: AbortSignal,
): Promise<ProjectContext> {
  const [files, configFiles] = await Promise.all([
    readCommittedFiles(root, trustedCommit, PROMPT_NAMES.map(getPromptOverridePath)),
    readCommittedConfig(root, trustedCommit),
  ]);
  const readText = (path: string) =>
    files.get(path) && decodeLeniently(files.get(path) as Buffer).replace(/\r\n?/g, '\n');
  const config = await loadRepositoryConfig(configFiles);
  const [remoteUrl, forkUrl] = await Promise.all(
    [remote, fork].map((each) => resolveRemoteUrl({ root, remote: each }, settings)),
  );
  const policy = createPolicy(settings, config);
  const isSecretFile = (file: string) => isSecretOnDisk(file, root, policy);
  const loadInstructions = memoizeAsync(() => readInstructionFiles(root, trustedCommit, policy));
  return {
    config,
    policy,
    limits: getEffectiveLimits(settings, config),
    language: config.language ?? settings.language,
    getInstructions: async (paths) => selectInstructions(await loadInstructions(), paths),
    playbook: loadPlaybook(readText),
    services: { settings, config, remoteUrl, forkUrl, credentials, signal, isSecretFile },
  };
}
