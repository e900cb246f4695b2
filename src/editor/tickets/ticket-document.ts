import * as vscode from 'vscode';
import { registerCommand } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { PullRequestRow } from '../pull-requests/pull-request-tree.ts';
import type { IssueRow } from './issue-list.ts';
import { formatTicketId } from '../../presentation/labels.ts';

const SCHEME = 'fixproof-ticket';

/** Opens an issue or a pull request as read-only plain text, so that nothing in it is rendered or loaded. */
export function registerTicketDocuments(frontends: FrontendFactory): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const textsByUrl = new Map<string, string>();

  async function showText(name: string, url: string, text: string): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}.txt`, query: url });
    textsByUrl.set(url, text);
    changed.fire(uri);
    // The list keeps the focus, for selecting further rows.
    await vscode.window.showTextDocument(uri, { preserveFocus: true });
  }

  return [
    changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: ({ query }) => textsByUrl.get(query) ?? query,
    }),
    registerCommand('showIssue', async ({ root, reference }: IssueRow) => {
      const [{ fetchTicket }, { formatTicket }, context] = await Promise.all([
        import('../../integrations/tickets/tickets.ts'),
        import('../../operations/format-ticket.ts'),
        frontends.createServiceContext(root),
      ]);
      const ticket = await fetchTicket(reference, context);
      const id = formatTicketId(ticket.id);
      await showText(id, reference, formatTicket({ ...ticket, id, images: ticket.images.length }));
    }),
    registerCommand('showPullRequest', ({ number, title, author, branch, base, url, body }: PullRequestRow) =>
      showText(`#${number}`, url, `#${number}  ${title}\n${branch} into ${base} · ${author} · ${url}\n\n${body}`),
    ),
  ];
}
