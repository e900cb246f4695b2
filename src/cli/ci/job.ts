import { FixproofError } from '../../common/errors.ts';
import { formatCount } from '../../common/text/format.ts';
import type { IntegrationContext } from '../../integrations/context.ts';
import { type CodeHost, createCodeHost } from '../../integrations/hosts/hosts.ts';
import { buildRunResult } from '../../journal/selectors/result.ts';
import { listBacklogTickets } from '../../operations/requests/backlog-tickets.ts';
import { exportRun } from '../../operations/transfer/export-run.ts';
import { getSandboxStatus } from '../../sandbox/status.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';
import { cloneWithCredential, loadServiceContext } from '../../workflows/project/service-context.ts';
import { interruptSignal } from '../interrupt.ts';
import { createTerminalFrontend } from '../terminal/terminal.ts';
import {
  type CiTrigger,
  getDispatchInputs,
  getTrigger,
  type GitHubEvent,
  ignoreOwnAccount,
  readEvent,
} from './event.ts';
import { type CiInputs, getOutputDirectory, readInputs } from './inputs.ts';
import { type CiJobReport, collectResults } from './report.ts';
import { buildMatrix, selectShard } from './sharding.ts';
import { runSubcommand } from './subprocess.ts';

export type CiTask = 'resolve' | 'review' | 'heal' | 'revise' | 'matrix' | 'summary';
type WorkflowName = Exclude<CiTask, 'matrix' | 'summary'>;

interface CiJob {
  inputs: CiInputs;
  event?: GitHubEvent;
  repoPath: string;
  frontend: Frontend;
  context: IntegrationContext;
  /** The cost limit of all the job's runs together. */
  dollars: number;
}

export interface CiJobResult extends CiJobReport {
  exitCode: number;
}

const createIdleResult = (note: string): CiJobResult => ({ exitCode: 0, results: [], note });

/** A job cannot ask for consent to unsandboxed commands, so it checks for a sandbox before any model request. */
async function assertSandboxAvailable(workflow: WorkflowName, { sandbox }: CiInputs): Promise<void> {
  if (!sandbox && workflow !== 'resolve') {
    throw new FixproofError(
      'usage',
      `${workflow} runs other people’s code beside the job’s tokens. Keep the sandbox on.`,
    );
  }
  const status = sandbox ? await getSandboxStatus() : undefined;
  if (status && !status.available) throw new FixproofError('sandbox', status.reason);
}

async function runWorkflow(
  workflow: WorkflowName,
  subjects: string[],
  job: CiJob,
  trigger?: CiTrigger,
): Promise<CiJobResult> {
  const { inputs, repoPath, frontend, dollars } = job;
  await assertSandboxAvailable(workflow, inputs);
  if (trigger && 'subject' in trigger) await trigger.acknowledge?.();
  const flags = [
    `--deliver=${inputs.deliver}`,
    workflow === 'resolve' && inputs.base && `--base=${inputs.base}`,
    // Earlier steps of the job may have left files in the checkout.
    (workflow === 'review' || workflow === 'heal') && '--no-working-tree',
    !inputs.sandbox && '--no-sandbox',
  ].filter((flag) => typeof flag === 'string');
  const { limits } = frontend.settings;
  const { exitCode, journals, error } = await runSubcommand(workflow, repoPath, [...flags, '--', ...subjects], {
    ...frontend.settings,
    limits: { ...limits, backlogDollars: dollars, dollars: Math.min(limits.dollars, dollars) },
  });
  const exports = await Promise.allSettled(journals.map((journal) => exportRun(journal, getOutputDirectory())));
  const exportErrors = exports.flatMap((result) =>
    result.status === 'rejected' ? [`A run was not exported: ${result.reason}`] : [],
  );
  return {
    exitCode: exportErrors.length ? 1 : exitCode,
    results: journals.map(({ state }) => buildRunResult(state)),
    note: [error?.message, ...exportErrors].filter(Boolean).join('\n\n'),
    outputs: error ? { outcome: 'failed' } : {},
  };
}

async function listJobTickets({ inputs, repoPath, frontend, context }: CiJob): Promise<string[]> {
  if (!inputs.ticket && !inputs.tickets.length && !inputs.label) {
    throw new FixproofError('usage', 'Name the work in FIXPROOF_TICKET, FIXPROOF_TICKETS or FIXPROOF_LABEL.');
  }
  return listBacklogTickets(inputs, repoPath, frontend, context);
}

/** Revises each pull request with a new mention, one after the other and each with an equal share of the budget. */
async function reviseMentioned(host: CodeHost | undefined, job: CiJob): Promise<CiJobResult> {
  if (!host) throw new FixproofError('usage', 'revise needs a remote on a known code host.');
  const triggers = await (await import('./revise-trigger.ts')).findReviseTriggers(host, job.event);
  if (!triggers.length)
    return createIdleResult('Nothing was started. No user with write access has newly mentioned Fixproof.');
  const share = { ...job, dollars: job.dollars / triggers.length };
  const jobResults: CiJobResult[] = [];
  for (const trigger of triggers) {
    const jobResult = await runWorkflow('revise', [trigger.subject], share, trigger);
    const [result] = jobResult.results;
    if (result?.outcome === 'needs-person' || result?.outcome === 'failed')
      await trigger.reportStop(result.reason ?? '');
    jobResults.push(jobResult);
  }
  return {
    ...(jobResults.find(({ exitCode }) => exitCode) ?? { exitCode: 0 }),
    results: jobResults.flatMap(({ results }) => results),
    note: jobResults.flatMap(({ note }) => note || []).join('\n\n'),
  };
}

async function startWorkflowJob(workflow: WorkflowName, job: CiJob): Promise<CiJobResult> {
  const { inputs, event, context } = job;
  const host = await createCodeHost(context);
  if (workflow === 'revise' && !inputs.target) return reviseMentioned(host, job);
  const pusher = process.env.GITLAB_USER_LOGIN;
  const trigger =
    (await getTrigger(workflow, event, host, inputs.label)) ??
    (workflow === 'heal' && host && pusher ? await ignoreOwnAccount(pusher, host) : undefined);
  if (trigger && 'ignored' in trigger) return createIdleResult(`Nothing was started. ${trigger.ignored}`);
  if (workflow !== 'resolve') {
    const target = inputs.target ?? trigger?.subject;
    return runWorkflow(workflow, target ? [target] : [], job, trigger);
  }
  if (trigger) return runWorkflow(workflow, [inputs.ticket ?? trigger.subject], job, trigger);
  const allTickets = [...(inputs.ticket ? [inputs.ticket] : []), ...(await listJobTickets(job))];
  const { tickets, dollars } = selectShard(allTickets, inputs.shard, job.dollars);
  return tickets.length
    ? runWorkflow(workflow, tickets, { ...job, dollars })
    : createIdleResult('This job has no open ticket.');
}

async function planMatrix(job: CiJob): Promise<CiJobResult> {
  const tickets = await listJobTickets(job);
  const matrix = buildMatrix(tickets, job.inputs.jobs, job.dollars);
  const jobs = matrix.include.length;
  return {
    ...createIdleResult(
      `${formatCount(tickets.length, 'ticket')} in ${formatCount(jobs, 'job')}, sharing $${job.dollars}.`,
    ),
    outputs: { matrix: JSON.stringify(matrix), jobs: String(jobs) },
  };
}

export async function runCiTask(task: CiTask, checkout: string): Promise<CiJobResult> {
  const event = readEvent();
  const inputs = readInputs(getDispatchInputs(event));
  if (task === 'summary') {
    const results = collectResults(inputs.target ?? checkout);
    return results.length ? { exitCode: 0, results } : createIdleResult('No job has left a result.');
  }
  const frontend = await createTerminalFrontend();
  const repoPath = inputs.repo ? await cloneWithCredential(inputs.repo, frontend, interruptSignal) : checkout;
  const context = await loadServiceContext(repoPath, frontend);
  const job = {
    inputs,
    event,
    repoPath,
    frontend,
    context,
    dollars: inputs.dollars ?? frontend.settings.limits.backlogDollars,
  };
  return task === 'matrix' ? planMatrix(job) : startWorkflowJob(task, job);
}
