export const getMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function measureMilliseconds(work) {
  const start = performance.now();
  await work();
  return Math.round(performance.now() - start);
}
