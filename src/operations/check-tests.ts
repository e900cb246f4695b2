import { FixproofError } from '../common/errors.ts';
import type { RepositoryConfig, Settings } from '../config/schema.ts';
import { readSavedSetup } from '../environment/application/saved-setup.ts';
import type { Trees } from '../git/trees.ts';
import { getSandboxStatus } from '../sandbox/status.ts';
import { inspectSetup, verifyTests } from '../workflows/setup/verify-tests.ts';
import type { SetupCheck } from './check-team.ts';

const CHECK_STATUSES = { ready: 'ok', partial: 'warn', unknown: 'warn', broken: 'fail' } as const;

/** Runs a few test files of the base commit in the sandbox, to see that they load. */
export async function checkTests(
  trees: Trees,
  config: RepositoryConfig,
  settings: Settings,
  signal: AbortSignal,
): Promise<Omit<SetupCheck, 'name'>> {
  const inputs = { config, settings, saved: readSavedSetup(trees.root) };
  const { projects, commands } = await inspectSetup(trees, inputs);
  if (!projects.some(({ steps }) => steps.some(({ kind }) => kind === 'test')))
    throw new FixproofError('not-found', 'No project with tests was found, so fixes would be unchecked.');
  if (!(await getSandboxStatus()).available)
    return { status: 'warn', detail: `${commands.join('; ')}. Not run, since there is no sandbox.` };
  const options = { ...inputs, sandboxed: true, signal, onProgress() {}, isQuick: true };
  const { status, results } = await verifyTests(trees, options);
  const advice = status === 'broken' ? ['Run "fixproof setup".'] : [];
  return { status: CHECK_STATUSES[status], detail: [`${commands.join('; ')}.`, ...results, ...advice].join(' ') };
}
