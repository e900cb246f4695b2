export function findMax(values: Iterable<number>): number {
  let max = 0;
  for (const value of values) if (value > max) max = value;
  return max;
}

export const sumValues = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Returns the indices of the `count` largest values above `floor`, largest first. */
export function findTopIndices(values: Float64Array, count: number, floor = 0): number[] {
  const above = new Float64Array(values.length);
  let size = 0;
  for (let index = 0; index < values.length; index++) if (values[index]! > floor) above[size++] = values[index]!;
  const threshold = above.subarray(0, size).sort()[Math.max(0, size - count)]!;
  const indices: number[] = [];
  for (let index = 0; size > 0 && index < values.length; index++) if (values[index]! >= threshold) indices.push(index);
  return indices.sort((a, b) => values[b]! - values[a]!).slice(0, count);
}

/** Converts `scores` to probabilities that sum to 1. */
export function computeSoftmax(scores: number[]): number[] {
  const max = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  const odds = scores.map((score) => Math.exp(score - max));
  const total = sumValues(odds);
  return odds.map((value) => value / total);
}

/** Scales `scores` so that the best source file has 1, unless another file scores over three times as much. */
export function normalizeScores(
  scores: ArrayLike<number>,
  isSource: (index: number) => boolean,
): (index: number) => number {
  let max = 0;
  for (let position = 0; position < scores.length; position++) {
    if (scores[position]! > max) max = Math.max(max, isSource(position) ? scores[position]! : scores[position]! / 3);
  }
  return (index) => Math.min(1, scores[index]! / (max || 1));
}
