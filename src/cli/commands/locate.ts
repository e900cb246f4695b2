import { loadSettings } from '../../integrations/settings.ts';
import type { LocatedFile } from '../../locate/locate.ts';
import { resolveTicketInput } from '../../integrations/tickets/tickets.ts';
import { locateTicket } from '../../operations/locate-ticket.ts';
import { interruptSignal } from '../interrupt.ts';
import { type CommonOptions, printOutput } from '../output.ts';

function formatLocatedFiles({ files }: { files: LocatedFile[] }): string {
  const rows = files.map(
    ({ path, score, why }) => `${`${Math.round(score * 100)}%`.padStart(4)}  ${path}\n      ${why}`,
  );
  return rows.join('\n') || 'No file has any of the ticket’s words.';
}

export async function run(
  [input = '']: string[],
  options: CommonOptions & { top: number; workingTree?: boolean },
): Promise<number> {
  const [ticket, settings] = await Promise.all([resolveTicketInput(input, process.cwd()), loadSettings()]);
  const files = await locateTicket(
    options.repoPath,
    ticket,
    { settings },
    { top: options.top, workingTree: options.workingTree, signal: interruptSignal },
  );
  printOutput(options, { files }, formatLocatedFiles);
  return 0;
}
