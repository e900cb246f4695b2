import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors.ts';
import { registerCommand, log, escapeIcons } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import { pickRepository, findRepositoryRoot } from '../host/workspace.ts';
import { formatTicketId } from '../../presentation/labels.ts';

export interface SelectedTicket {
  root: string;
  /** The input of `fetchTicket`. */
  reference: string;
  /** Known for a row of the issue list. */
  title?: string;
}

/** A row of the GitHub Pull Requests extension. Its shape is private, so only these two fields are used. */
interface ExternalIssueRow {
  html_url?: unknown;
  uri?: unknown;
}

export type TicketTarget = Partial<SelectedTicket> & ExternalIssueRow;

type TicketItem = vscode.QuickPickItem & { reference: string };

async function listOpenIssueItems(frontends: FrontendFactory, root: string): Promise<TicketItem[]> {
  const { listTickets } = await import('../../integrations/tickets/tickets.ts');
  const { items } = await listTickets({}, await frontends.createServiceContext(root, { quiet: true }));
  return items.map(({ id, title, labels, reference }) => ({
    label: `$(issues) ${escapeIcons(title)}`,
    description: escapeIcons([formatTicketId(id), ...labels].join(' · ')),
    reference,
  }));
}

/** Shows one quick pick that accepts either an open issue or typed text. */
async function pickTicket(frontends: FrontendFactory, root: string, title: string): Promise<string> {
  const picker = vscode.window.createQuickPick<TicketItem>();
  const placeholder = 'Pick an issue, or paste a URL, #42, a file name or a description';
  Object.assign(picker, { title, placeholder, busy: true, matchOnDescription: true, ignoreFocusOut: true });
  let issues: TicketItem[] = [];
  const updateItems = () => {
    const reference = picker.value.trim();
    const typed = { label: '$(edit) Use what I typed', detail: escapeIcons(reference), alwaysShow: true, reference };
    picker.items = reference ? [...issues, typed] : issues;
  };
  void listOpenIssueItems(frontends, root)
    .then((found) => (issues = found))
    .catch((error: unknown) => log.info(`No issues to pick from: ${getErrorMessage(error)}`))
    .then(() => {
      picker.busy = false;
      updateItems();
    });
  picker.onDidChangeValue(updateItems);
  picker.show();
  const reference = await new Promise<string | undefined>((resolve) => {
    picker.onDidHide(() => resolve(undefined));
    picker.onDidAccept(() => {
      const [item] = picker.selectedItems;
      const selected = item && !item.alwaysShow ? item.reference : picker.value.trim();
      if (selected) resolve(selected);
    });
  });
  picker.dispose();
  if (!reference) throw new vscode.CancellationError();
  const { resolveTicketInput } = await import('../../integrations/tickets/ticket-input.ts');
  // The editor has no standard input, so "-" is a file name.
  return resolveTicketInput(reference === '-' ? './-' : reference, root);
}

async function resolveTicketTarget(
  frontends: FrontendFactory,
  title: string,
  target: TicketTarget = {},
): Promise<SelectedTicket> {
  const { html_url: url, uri } = target;
  const root = target.root ?? (await (uri instanceof vscode.Uri ? findRepositoryRoot(uri.fsPath) : pickRepository()));
  const link = typeof url === 'string' && /^https?:\/\//.test(url) ? url : undefined;
  return {
    root,
    title: target.reference && target.title,
    reference: target.reference ?? link ?? (await pickTicket(frontends, root, title)),
  };
}

/** Registers a command that passes the selected tickets to `handler`, or prompts for one when run from the palette. */
export function registerTicketCommand(
  frontends: FrontendFactory,
  [name, title]: [name: string, title: string],
  handler: (tickets: [SelectedTicket, ...SelectedTicket[]]) => unknown,
): vscode.Disposable {
  return registerCommand(name, async (clicked?: TicketTarget | null, selection?: TicketTarget[]) => {
    const others = selection?.filter((row) => row !== clicked && (row.reference ?? row.html_url)) ?? [];
    const first = await resolveTicketTarget(frontends, title, clicked ?? undefined);
    await handler([first, ...(await Promise.all(others.map((row) => resolveTicketTarget(frontends, title, row))))]);
  });
}
