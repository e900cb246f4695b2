import { existsSync } from 'node:fs';
import { tryGit } from '../git/command.ts';
import { openRepository, readCommittedConfig } from '../git/repository.ts';
import type { ActionLineContext } from '../guard/action-line.ts';
import { createPolicy } from '../guard/policy.ts';
import { loadRepositoryConfig, loadSettings } from '../integrations/settings.ts';
import { createDiskLayout } from '../stage/files/disk-layout.ts';

/** Loads what `evaluateActionLine` needs. A `directory` outside any repository is treated as an unconfigured root. */
export async function loadGuardContext(directory: string): Promise<ActionLineContext> {
  const repository = await openRepository(directory).catch((error: unknown) => {
    if (existsSync(directory) && /not (in |inside )?a git repository/i.test(String(error))) return undefined;
    throw error;
  });
  const remoteHead = `refs/remotes/${repository?.remote?.name}/HEAD`;
  const [settings, committed, head] = await Promise.all([
    loadSettings(),
    repository && readCommittedConfig(repository.root, 'HEAD'),
    repository?.remote && tryGit(repository.root, ['symbolic-ref', '-q', remoteHead]),
  ]);
  return {
    layout: createDiskLayout(repository?.root ?? directory),
    policy: createPolicy(settings, await loadRepositoryConfig(committed)),
    defaultBranch: head?.stdout.toString().trim(),
  };
}
