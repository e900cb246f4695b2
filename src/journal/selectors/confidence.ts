import type { ResolveState } from '../state.ts';

/** The weighted mean of the model's self-reported confidences. It is only displayed. */
export function computeConfidence({ classification, findings, fix, review }: ResolveState): number | null {
  if (!classification || !findings || !fix || !review) return null;
  const weighted =
    0.15 * classification.confidence + 0.2 * findings.confidence + 0.35 * fix.confidence + 0.3 * review.confidence;
  return Number(weighted.toFixed(2));
}
