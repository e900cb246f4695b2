import path from 'node:path';
import { memoizeAsync } from '../../common/memoize.ts';
import { createCodeHost } from '../../integrations/hosts/hosts.ts';
import type { Journal } from '../../journal/journal.ts';
import type { RunState } from '../../journal/state.ts';
import { ChangeGuard } from '../change/guardrails.ts';
import { getRunRepository } from '../change/staged-change.ts';
import { CodeLocator } from '../model/code-locator.ts';
import { CodingAgent } from '../model/coding-agent.ts';
import { McpTools } from '../model/mcp-tools.ts';
import { StepModels } from '../model/step-models.ts';
import { TeamLoader } from '../model/team-loader.ts';
import { loadProjectContext } from '../project/project-context.ts';
import { CommandConsent } from '../resources/command-consent.ts';
import { RunCommands } from '../resources/run-commands.ts';
import { RunStages } from '../resources/run-stages.ts';
import { WaitTracker } from '../resources/wait-tracker.ts';
import type { Frontend } from './frontend.ts';
import { Gates } from './gates.ts';
import { RetryPolicy } from './retry.ts';
import type { RunServices } from './step-context.ts';
import type { Workflow } from './step.ts';

interface RunServicesOptions {
  workflow: Workflow;
  journal: Journal;
  frontend: Frontend;
  signal: AbortSignal;
  onModelConnect: () => void;
  /** Replaces the run's base commit. */
  baseCommit?: string;
}

/** Creates the services of one run, each after those that it depends on. None does any work until it is first used. */
export function createRunServices(options: RunServicesOptions): RunServices<RunState> {
  const { workflow, journal, frontend, signal, onModelConnect, baseCommit } = options;
  const { settings, attended } = frontend;
  const { request } = journal.state;

  // The first step records the repository, so it is read on use.
  const getRepository = () => ({ ...getRunRepository(journal.state), ...(baseCommit && { baseCommit }) });
  const loadProject = memoizeAsync(() => loadProjectContext(getRepository(), frontend, signal));
  const getHost = memoizeAsync(async () => createCodeHost((await loadProject()).services));
  const reportProgress = (text: string) => {
    if (!signal.aborted) journal.append({ type: 'progress', text });
  };

  const stages = new RunStages(journal, baseCommit);
  const getProjects = memoizeAsync(async () => {
    const { findProjects } = await import('../../environment/projects.ts');
    return findProjects(await stages.getTrees(), (await loadProject()).config);
  });
  const retry = new RetryPolicy(journal, workflow.steps);
  const gates = new Gates({
    journal,
    steps: workflow.steps,
    attended,
    signal,
    restoreStage: () => stages.discardUntrackedFiles(),
  });
  const consent = new CommandConsent({
    journal,
    gates,
    noSandbox: !!request.noSandbox,
    declinesInstalls: !!(workflow.declinesUnattendedInstalls || baseCommit) && !attended,
    getRepository,
    getProjects,
  });
  const commands = new RunCommands({
    stages,
    consent,
    settings,
    // `heal` reports that the checks pass, which only the whole suite can show.
    full: !!request.full || request.workflow === 'heal',
    logDirectory: path.join(journal.directory, 'logs'),
    signal,
    getRepository,
    getProjects,
    loadProject,
    reportProgress,
    reportProofProgress(proofProgress) {
      if (!signal.aborted) journal.record({ proofProgress });
    },
    trackWait: new WaitTracker(journal).trackWait,
  });
  const guard = new ChangeGuard({ journal, gates, retry, stages, loadProject });
  const locator = new CodeLocator({ stages, inWorker: frontend.inEditor, signal, getRepository, loadProject });
  const team = new TeamLoader(getRepository, {
    journal,
    stages,
    commands,
    consent,
    settings,
    signal,
    loadProject,
    reportProgress,
  });
  const models = new StepModels({
    journal,
    gates,
    team,
    frontend,
    signal,
    getRepository,
    loadProject,
    onConnect: onModelConnect,
  });
  const mcpTools = new McpTools({ journal, gates, servers: settings.mcpServers, signal, reportProgress });
  const codingAgent = new CodingAgent({
    mcpTools,
    journal,
    models,
    stages,
    commands,
    consent,
    guard,
    signal,
    loadProject,
  });

  return {
    journal,
    frontend,
    signal,
    reportProgress,
    loadProject,
    getHost,
    gates,
    retry,
    stages,
    commands,
    consent,
    guard,
    locator,
    models,
    codingAgent,
    createServicesAt: (commit) => createRunServices({ ...options, baseCommit: commit }),
  };
}
