// The journal stores these values, so its schema includes them. Import the types with `import type`, which loads no zod.
import * as z from 'zod/mini';

export const encodedImageSchema = z.object({
  mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  /** Base64. */
  data: z.string(),
});
export type EncodedImage = z.infer<typeof encodedImageSchema>;

const ticketCommentSchema = z.object({ author: z.string(), body: z.string() });
export type TicketComment = z.infer<typeof ticketCommentSchema>;

export const ticketSchema = z.object({
  /** The name of a registered tracker, `file` or `text`. */
  source: z.string(),
  /** Safe in a branch name, such as `GH-42` or `ENG-12`. */
  id: z.string().check(z.regex(/^\S+$/, 'must be one word')),
  title: z.string(),
  /** Markdown. */
  body: z.string(),
  labels: z.array(z.string()),
  priority: z.nullable(z.enum(['critical', 'high', 'medium', 'low'])),
  url: z.nullable(z.url({ protocol: /^https?$/ }).check(z.regex(/^\S+$/))),
  comments: z.array(ticketCommentSchema),
  images: z.array(encodedImageSchema),
});
/** A ticket from any source. All of its text is untrusted. */
export type Ticket = z.infer<typeof ticketSchema>;
