import { FixproofError, normalizeError } from '../common/errors.ts';
import { runGit } from '../git/command.ts';
import { getUserSettingsPath } from '../common/files/home.ts';
import { memoizeAsync } from '../common/memoize.ts';
import { loadSettings } from '../integrations/settings.ts';
import { connectModel } from '../models/connect.ts';
import { hasPrice } from '../models/prices.ts';
import { openProjectRepository } from '../workflows/project/service-context.ts';
import { checkTests } from './check-tests.ts';
import { createCodeHost } from '../integrations/hosts/hosts.ts';
import { chooseBase, openRepository } from '../git/repository.ts';
import { withScratchTrees } from '../stage/scratch.ts';
import { getSandboxStatus } from '../sandbox/status.ts';
import { type SetupCheck, checkTeam, type TeamCheckOptions } from './check-team.ts';
import { loadProjectContext } from '../workflows/project/project-context.ts';

/** Checks every requirement of a run, without calling a model. */
export async function checkSetup(
  repoPath: string,
  teamOptions: TeamCheckOptions = {},
  signal = new AbortController().signal,
): Promise<SetupCheck[]> {
  const getSettings = memoizeAsync(() => loadSettings());
  const getBase = memoizeAsync(async () =>
    chooseBase(await openProjectRepository(repoPath, { settings: await getSettings() }), { fetch: false }),
  );
  const getProject = memoizeAsync(async () => loadProjectContext(await getBase(), { settings: await getSettings() }));

  const probes: [
    name: string,
    errorStatus: 'warn' | 'fail',
    probe: () => Promise<string | Omit<SetupCheck, 'name'>>,
  ][] = [
    ['git', 'fail', () => runGit(process.cwd(), ['--version'])],
    ['settings', 'fail', () => getSettings().then(getUserSettingsPath)],
    ['repository', 'fail', () => getProject().then(async () => (await getBase()).root)],
    [
      'models',
      'fail',
      async () => {
        const access = { settings: await getSettings() };
        const steps = Object.entries(access.settings.models);
        const descriptions = steps.map(async ([step, model]) => {
          if (model.provider === 'member') return `${step}: member ${model.model}`;
          const { name } = await connectModel(model, access);
          return `${step}: ${name}${hasPrice(model.provider, name) ? '' : ' (no known price)'}`;
        });
        return (await Promise.all(descriptions)).join(', ');
      },
    ],
    [
      'sandbox',
      'warn',
      async () => {
        const status = await getSandboxStatus();
        if (!status.available) throw new FixproofError('sandbox', status.reason);
        return 'Commands run in the sandbox.';
      },
    ],
    [
      'tests',
      'warn',
      async () => {
        const [{ root, baseCommit }, { config }] = [await getBase(), await getProject()];
        const settings = await getSettings();
        return withScratchTrees(root, baseCommit, (trees) => checkTests(trees, config, settings, signal));
      },
    ],
    [
      'code host',
      'warn',
      async () => {
        const host = await createCodeHost((await getProject()).services);
        if (!host) throw new FixproofError('not-found', 'No known code host, so a run ends with a branch.');
        await host.assertAccess();
        return (await getBase()).remote?.url ?? '';
      },
    ],
  ];

  const checks = await Promise.all(
    probes.map(([name, errorStatus, probe]) =>
      probe().then(
        (result): SetupCheck =>
          typeof result === 'string' ? { name, status: 'ok', detail: result } : { name, ...result },
        (error): SetupCheck => ({
          name,
          status: errorStatus,
          detail: normalizeError(error).message,
          code: normalizeError(error).code,
        }),
      ),
    ),
  );
  const root = await openRepository(repoPath).then(
    (repository) => repository.root,
    () => repoPath,
  );
  checks.push(...(await checkTeam(root, await getSettings().catch(() => undefined), teamOptions)));
  // Report each error once, not for every check that depends on it.
  return checks.filter(({ detail, code }, i) => !code || checks.findIndex((other) => other.detail === detail) === i);
}
