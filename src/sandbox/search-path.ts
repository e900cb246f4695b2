import path from 'node:path';
import { isWithin, tryRealPath } from '../common/files/paths.ts';

/** Returns the absolute directories on the user's PATH. */
export const getSearchPath = (): string[] =>
  (process.env.PATH ?? '').split(path.delimiter).filter((directory) => path.isAbsolute(directory));

/** Maps a path in the user's checkout to the same path on the stage. Other paths are returned unchanged. */
export function toStagePath(file: string, checkoutRoot: string, stageRoot: string): string {
  const realPath = tryRealPath(file) ?? file;
  const isInCheckout = path.isAbsolute(file) && isWithin(checkoutRoot, realPath);
  return isInCheckout ? path.join(stageRoot, path.relative(checkoutRoot, realPath)) : file;
}
