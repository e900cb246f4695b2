import { truncateMiddle, toSingleLine } from '../../common/text/format.ts';
import { sanitizeMarkdown } from '../../common/text/untrusted.ts';
import type { Proof } from '../../journal/schema/proof.ts';

const MAX_PROSE_CHARS = 4000;

/** Truncates and sanitizes a model's `text`, which is as untrusted as the ticket that the model read. */
export const formatProse = (text: string): string => sanitizeMarkdown(truncateMiddle(text, MAX_PROSE_CHARS));

export const formatCode = (text: string): string => `\`${toSingleLine(text).replaceAll('`', "'")}\``;

export const formatVerdictLine = ({ verdict, summary }: Proof): string => `**${verdict}**: ${formatProse(summary)}`;
