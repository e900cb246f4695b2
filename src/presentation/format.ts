// Formatters for all frontends. The panel bundles this module, so it must not load a Node module.

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Prints three decimals. With `compact`, prints two, except for an `amount` below $0.10. */
export function formatDollars(amount: number, { compact = false } = {}): string {
  if (compact && amount > 0 && amount < 0.001) return '< $0.001';
  const isSmall = amount > 0 && amount < 0.1;
  return `$${amount.toFixed(compact && !isSmall ? 2 : 3)}`;
}

/** Prints `costUsd`, followed by the number of requests that it omits because their model has no known price. */
export function formatUsageCost(
  { costUsd, unpricedRequests }: { costUsd: number; unpricedRequests: number },
  { compact = false } = {},
): string {
  if (compact && unpricedRequests && !costUsd) return 'cost unknown';
  const cost = formatDollars(costUsd, { compact });
  return unpricedRequests ? `${cost} + ${unpricedRequests} ${compact ? 'unpriced' : 'at an unknown price'}` : cost;
}

export const formatCount = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Counts equal `outcomes` in order of first occurrence, as in "2 delivered, 1 failed". */
export const formatOutcomeCounts = (outcomes: (string | undefined)[]): string =>
  [...Map.groupBy(outcomes, (outcome) => outcome)].map(([outcome, { length }]) => `${length} ${outcome}`).join(', ');

/** Pads the cells of `rows` to aligned columns, with no trailing spaces. */
export function formatTable(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, i) => rows.reduce((width, row) => Math.max(width, row[i]?.length ?? 0), 0));
  return rows
    .map((row) =>
      row
        .map((cell, i) => cell.padEnd(widths[i] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
