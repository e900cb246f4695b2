import { loadSettings } from '../../src/integrations/settings.ts';
import { Journal } from '../../src/journal/journal.ts';
import { startRun } from '../../src/workflows/launch.ts';
import { runFixproof } from './cli.ts';
import { startGitHub } from './fakes/github.ts';
import { startFakeAnthropic } from './models/anthropic-server.ts';
import { runGit, createRepository } from './repository.ts';
import { getConversationKind, PROJECT, createModelScript, TICKET, TICKET_TEXT } from './models/scripts.ts';

const cleanups: (() => unknown)[] = [];

/** Pass it to `afterEach`. */
export async function closeScenarios() {
  for (const close of cleanups.splice(0).reverse()) await close();
}

/**
 * Creates a repository with a bug and a fake model server. `github: true` adds a fake GitHub, which is the remote and
 * has issue 42; a function starts another fake host instead.
 */
export async function createScenario({
  files = {},
  replies = {},
  github = false,
  issue = {},
  root: rootPath,
}: any = {}) {
  const root = createRepository({ ...PROJECT, ...files }, rootPath);
  const model = await startFakeAnthropic(createModelScript(replies));
  cleanups.push(() => model.close());
  const gh: any = github && (await (github === true ? startGitHub : github)({ repository: root }));
  if (gh) cleanups.push(() => gh.close());
  if (gh) gh.addIssue({ number: 42, ...TICKET, ...issue });
  const env = { ...model.env, ...gh.env };
  const ticket = gh ? '#42' : TICKET_TEXT;
  const cli = (args, extraEnv = {}) =>
    runFixproof([...args, '--output', 'json'], { cwd: root, env: { ...env, ...extraEnv } });
  return {
    root,
    model,
    gh,
    env,
    ticket,
    cli,
    resolve: (...args) => cli(['resolve', ticket, ...args]),
    getModelRequests: (kind) => model.requests.filter((request) => getConversationKind(request) === kind),
    listBranches: () => runGit(root, 'branch', '--format=%(refname:short)').split('\n'),
    getRunState: ({ json }) => Journal.open(json.run).state,

    /** Starts an attended run in this process, as the editor does. */
    startAttendedRun: async (request = {}, settings = {}) => {
      Object.assign(process.env, env);
      const frontend = { settings: await loadSettings(settings), attended: true };
      const handle = await startRun(
        { workflow: 'resolve', ticket, repoPath: root, autonomy: 'guided', deliver: 'pr', ...request },
        frontend,
      );
      cleanups.push(async () => {
        await handle.suspend();
        for (const name of Object.keys(env)) delete process.env[name];
      });
      return { ...handle, frontend, ...observeRun(handle.journal) };
    },
  };
}

/** Observes a run and decides its gates through the journal only, as another editor window does. */
export function observeRun({ id }) {
  const journal = Journal.open(id);
  const waitUntil = (condition) =>
    new Promise<any>((resolve, reject) => {
      const checkCondition = () => {
        const { state } = journal;
        if (!condition(state) && !state.ending) return;
        unsubscribe();
        if (condition(state)) resolve(state);
        else reject(new Error(`The run ended first: ${JSON.stringify(state.ending)}`));
      };
      const unsubscribe = journal.subscribe(() => setImmediate(checkCondition));
      journal.refresh();
      checkCondition();
    });
  const waitForGate = async () => (await waitUntil((state) => state.gate)).gate;
  return {
    observedJournal: journal,
    waitUntil,
    waitForGate,
    decideGate: async (decision: any = { choice: 'approve' }) => {
      const openGate = await waitForGate();
      journal.append({ type: 'gate-decided', gate: openGate.id, decision });
      return openGate;
    },
  };
}
