/** A ticket's shortlist: each file's signals, and whether the real fix changed it. */
export interface Case {
  set: string;
  repo: string;
  /** How many files the fix changed, on the shortlist or not. */
  changed: number;
  candidates: { signals: number[]; isChanged: boolean }[];
}

const STEPS = 100;
const RATE = 0.15;
const SHRINKAGE = 0.5;
/** Some fixes are where nothing points. This floor under a file's chance keeps them from bending the weights. */
const FLOOR = 0.01;
/** A repository with more tickets than this has each count for less. */
const MAX_FULL_WEIGHT_TICKETS = 40;

const computeDotProduct = (a: number[], b: number[]) => a.reduce((total, value, index) => total + value * b[index], 0);

/** Weights under which a softmax over each shortlist favours the changed files, by gradient descent (Adam). */
export function fitWeights(cases: Case[]): number[] {
  const shares = cases.map(({ repo }) =>
    Math.min(1, Math.sqrt(MAX_FULL_WEIGHT_TICKETS / cases.filter((c) => c.repo === repo).length)),
  );
  const weights = cases[0].candidates[0].signals.map(() => 0);
  const [mean, variance] = [[...weights], [...weights]];
  for (let step = 1; step <= STEPS; step++) {
    const gradient = weights.map((weight) => SHRINKAGE * weight);
    cases.forEach(({ candidates, changed }, index) => {
      const odds = candidates.map(({ signals }) => Math.exp(computeDotProduct(signals, weights)));
      const total = odds.reduce((a, b) => a + b, 0);
      const pulls = candidates.map(({ isChanged }, candidateIndex) =>
        isChanged ? odds[candidateIndex] / (odds[candidateIndex] + FLOOR * total) : 0,
      );
      const pull = pulls.reduce((a, b) => a + b, 0);
      candidates.forEach(({ signals }, candidateIndex) => {
        const error = (((pull * odds[candidateIndex]) / total - pulls[candidateIndex]) * shares[index]) / changed;
        for (let k = 0; k < signals.length; k++) gradient[k] += error * signals[k];
      });
    });
    gradient.forEach((slope, k) => {
      mean[k] = 0.9 * mean[k] + 0.1 * slope;
      variance[k] = 0.9 * variance[k] + 0.1 * slope ** 2;
      weights[k] -= (RATE * (1 - step / STEPS) * mean[k]) / (Math.sqrt(variance[k]) + 1e-9);
    });
  }
  return weights;
}

/** Whether every changed file is among the first `k`. */
export function isHit({ candidates, changed }: Case, weights: number[], k: number): boolean {
  const ranked = candidates.toSorted(
    (a, b) => computeDotProduct(b.signals, weights) - computeDotProduct(a.signals, weights),
  );
  return ranked.slice(0, k).filter((candidate) => candidate.isChanged).length === changed;
}
