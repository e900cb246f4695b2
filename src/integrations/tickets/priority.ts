import type { Ticket } from '../../common/ticket.ts';

const PRIORITY_PATTERNS: [NonNullable<Ticket['priority']>, RegExp][] = [
  ['critical', /^(p?0|critical|critica|urgent|urgente|blocker|highest)$/],
  ['high', /^(p?1|high|alta|major|important)$/],
  ['medium', /^(p?2|medium|media|normal|moderate)$/],
  ['low', /^(p?[345]|low|lowest|baja|minor|trivial)$/],
];

const tokenize = (text: string): string[] =>
  text
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? [];

/** Parses the value of a priority field, such as `Highest` or `P1 - High`. */
export function parsePriority(name: string | null | undefined): Ticket['priority'] {
  const tokens = tokenize(name ?? '');
  return PRIORITY_PATTERNS.find(([, pattern]) => tokens.some((token) => pattern.test(token)))?.[0] ?? null;
}

/** Recognizes labels such as `P1`, `critical` or `priority: high`, but not `low-hanging fruit` or `major`. */
export function parseLabelPriority(labels: string[]): Ticket['priority'] {
  const priorityLabelPattern = /\bprio|\bseverity|^p-|^\W*(p[0-5]\b|(critical|urgent|blocker|high|medium|low)\W*$)/i;
  return parsePriority(labels.filter((label) => priorityLabelPattern.test(label)).join(' '));
}
