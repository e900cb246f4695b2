/** Many lists of numbers in two arrays, which load from disk without being parsed. */
export interface PackedRows {
  starts: Uint32Array;
  items: Uint32Array;
}

export function packRows(rows: ArrayLike<number>[]): PackedRows {
  const starts = new Uint32Array(rows.length + 1);
  rows.forEach((row, index) => (starts[index + 1] = starts[index]! + row.length));
  const items = new Uint32Array(starts[rows.length]!);
  rows.forEach((row, index) => items.set(row, starts[index]));
  return { starts, items };
}

export const getRow = ({ starts, items }: PackedRows, index: number): Uint32Array =>
  items.subarray(starts[index], starts[index + 1]);
