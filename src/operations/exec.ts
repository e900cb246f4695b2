import path from 'node:path';
import type { ProcessOptions } from '../common/process.ts';
import { loadRepositoryConfig } from '../integrations/settings.ts';
import type { Settings } from '../config/schema.ts';
import { createPolicy } from '../guard/policy.ts';
import { resolveApplication } from '../environment/application/application.ts';
import { copyDependencies } from '../environment/dependencies/copy.ts';
import { findPolicyViolations } from '../stage/files/evaluate-change.ts';
import { chooseBase, openRepository, readCommittedConfig } from '../git/repository.ts';
import { withScratchTrees } from '../stage/scratch.ts';
import { Stage, sweepStages } from '../stage/stage.ts';
import { isWithin, tryRealPath } from '../common/files/paths.ts';
import { addHistory, needsHistory } from '../sandbox/history.ts';
import { createShell } from '../environment/shell.ts';

interface ExecOptions extends Pick<ProcessOptions, 'signal' | 'onOutput'> {
  settings: Settings;
  sandboxed: boolean;
}

/** Returns the stage-relative path that corresponds to `directory`, or `.` if the commit lacks it. */
function getWorkingDirectory(stage: Stage, directory: string): string {
  const relative = path.relative(stage.trees.root, tryRealPath(directory) ?? directory);
  const staged = tryRealPath(path.join(stage.root, relative));
  return staged && isWithin(stage.root, staged) ? relative : '.';
}

/** Runs a command on a temporary stage of HEAD, as a run would. A single-element `argv` is a shell command line. */
export async function runOnFreshStage(
  directory: string,
  argv: string[],
  { settings, sandboxed, ...processOptions }: ExecOptions,
) {
  const repository = await openRepository(directory);
  const [{ baseCommit }] = await Promise.all([chooseBase(repository, { fetch: false }), sweepStages()]);
  return withScratchTrees(repository.root, baseCommit, async (trees) => {
    const config = await loadRepositoryConfig(await readCommittedConfig(repository.root, baseCommit));
    const policy = createPolicy(settings, config);
    const application = await resolveApplication(trees, { config, policy, settings: settings.sandbox });
    const stage = await Stage.open(trees, 'exec');
    await copyDependencies(stage);
    const shell = createShell(stage, { sandboxed, settings: settings.sandbox, policy, application });
    const command = argv.length === 1 ? argv.join('') : argv;
    if (needsHistory(argv.join(' '))) await addHistory(stage, policy, processOptions.signal);
    const { exitCode } = await shell.run(command, {
      ...processOptions,
      cwd: getWorkingDirectory(stage, directory),
      maxBytes: 0,
      services: 'exec',
    });
    const refused = await findPolicyViolations(trees, await stage.snapshot(), policy);
    return { exitCode, refused, omissions: stage.omissions };
  });
}
