import * as vscode from 'vscode';
import { AUTONOMY_LABELS } from '../../presentation/labels.ts';
import type { Autonomy } from '../../journal/constants.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { Panel } from '../panel/panel.ts';
import type { RunQueue } from '../runs/run-queue.ts';
import { pickAutonomy } from '../runs/controls.ts';
import type { RunTracker } from '../runs/run-tracker.ts';
import { type SelectedTicket, registerTicketCommand } from './ticket-picker.ts';

export function getDefaultAutonomy(): Autonomy {
  const configured = vscode.workspace.getConfiguration('fixproof').get<Autonomy>('autonomy', 'guided');
  return Object.hasOwn(AUTONOMY_LABELS, configured) ? configured : 'guided';
}

export function createResolveRequest({ root, reference }: SelectedTicket, options?: Partial<RunRequest>): RunRequest {
  return {
    workflow: 'resolve',
    ticket: reference,
    repoPath: root,
    autonomy: getDefaultAutonomy(),
    deliver: 'pr',
    ...options,
  };
}

export function registerResolve(
  frontends: FrontendFactory,
  runs: RunTracker,
  queue: RunQueue,
  panel: Panel,
): vscode.Disposable[] {
  /** Several tickets go through the queue, which shares one budget between them. */
  async function resolveTickets(
    tickets: [SelectedTicket, ...SelectedTicket[]],
    options?: Partial<RunRequest>,
  ): Promise<void> {
    const request = createResolveRequest(tickets[0], options);
    if (tickets.length === 1 && !queue.isQueued(request)) return panel.showRun(await runs.start(request));
    return queue.start(tickets.map((ticket) => ({ ...createResolveRequest(ticket, options), title: ticket.title })));
  }

  return [
    // `resolveListedIssue` is for another extension's menu, so its title includes "Fixproof".
    ...['resolve', 'resolveListedIssue'].map((name) =>
      registerTicketCommand(frontends, [name, 'Resolve an issue'], (tickets) => resolveTickets(tickets)),
    ),
    registerTicketCommand(frontends, ['diagnose', 'Diagnose an issue'], (tickets) =>
      resolveTickets(tickets, { deliver: 'diagnosis' }),
    ),
    registerTicketCommand(frontends, ['resolveWithAutonomy', 'Resolve an issue'], async (tickets) =>
      resolveTickets(tickets, { autonomy: await pickAutonomy() }),
    ),
    registerTicketCommand(
      frontends,
      ['resolveFromCurrentBranch', 'Resolve an issue from my current branch'],
      (tickets) => resolveTickets(tickets, { base: 'HEAD' }),
    ),
    registerTicketCommand(frontends, ['resolveFromWorkingTree', 'Resolve an issue in my working tree'], (tickets) =>
      resolveTickets(tickets, { workingTree: true, deliver: 'working-tree' }),
    ),
  ];
}
