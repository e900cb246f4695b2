import { loadSettings } from '../../integrations/settings.ts';
import { formatTicket } from '../../operations/format-ticket.ts';
import { fetchTicket, resolveTicketInput } from '../../integrations/tickets/tickets.ts';
import { loadServiceContext } from '../../workflows/project/service-context.ts';
import { interruptSignal } from '../interrupt.ts';
import { type CommonOptions, printOutput } from '../output.ts';

export async function run([input = '']: string[], options: CommonOptions): Promise<number> {
  const pinned = await resolveTicketInput(input, process.cwd());
  const context = await loadServiceContext(options.repoPath, { settings: await loadSettings() });
  const ticket = await fetchTicket(pinned, { ...context, signal: interruptSignal });
  printOutput(options, { ...ticket, images: ticket.images.length }, formatTicket);
  return 0;
}
