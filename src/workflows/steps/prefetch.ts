import type { Services } from '../engine/step-context.ts';

/** Opens the work stage and runs the baseline while the step waits for a model. */
export function prefetchStageAndBaseline({ stages, commands }: Services<'stages' | 'commands'>): void {
  stages.prefetch();
  commands.prefetchBaseline();
}
