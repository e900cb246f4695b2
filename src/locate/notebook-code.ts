import { tryOrUndefined } from '../common/files/paths.ts';

/** Returns the source of a notebook's code cells, without their outputs. Empty if `bytes` is not a notebook. */
export function extractNotebookCode(bytes: Buffer): Buffer {
  const code = tryOrUndefined(() => {
    const { cells } = JSON.parse(bytes.toString()) as { cells: { cell_type: string; source: string | string[] }[] };
    return cells.flatMap((cell) => (cell.cell_type === 'code' ? [cell.source].flat().join('') : [])).join('\n');
  });
  return Buffer.from(code ?? '');
}
