/**
 * Calls `compute` on first use and caches its promise. A rejection is cached too, and is never reported as unhandled.
 */
export function memoizeAsync<T>(compute: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    if (!result) {
      result = compute();
      result.catch(() => {});
    }
    return result;
  };
}
