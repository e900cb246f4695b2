import { formatCount } from '../common/text/format.ts';
import { splitHiddenText } from '../common/text/untrusted.ts';
import type { Ticket } from '../common/ticket.ts';

type PrintedTicket = Omit<Ticket, 'images'> & { images: number };

/** Formats a ticket as plain text, followed by the text that its tracker hides from readers. */
export function formatTicket({
  source,
  id,
  title,
  body,
  labels,
  priority,
  url,
  comments,
  images,
}: PrintedTicket): string {
  const metadata = [
    source,
    priority && `${priority} priority`,
    labels.join(', '),
    images && formatCount(images, 'image'),
    url,
  ];
  const text = [body, ...comments.map((comment) => `${comment.author} commented:\n${comment.body}`)];
  const hidden = [title, ...text].flatMap((part) => splitHiddenText(part).hidden);
  return [
    `${id}  ${title}\n${metadata.filter(Boolean).join(' · ')}`,
    ...text,
    hidden.length && `Hidden from readers of the ticket:\n${hidden.join('\n')}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
