import type { PlannedStep } from '../selection/plan.ts';
import type { BaselineCache } from './baseline-cache.ts';
import type { SideRun, StepRun } from './results.ts';

/** The results of whole commands at the base: those of this process, and those in the cache. */
export class Baseline {
  private readonly cache: BaselineCache;
  private readonly isInstalled: (step: PlannedStep) => boolean;

  private readonly stepRuns = new Map<string, StepRun>();

  /** Results are cached only if `isInstalled`, because those after a failed install do not describe the base. */
  constructor(cache: BaselineCache, isInstalled: (step: PlannedStep) => boolean) {
    this.cache = cache;
    this.isInstalled = isInstalled;
  }

  /** Returns the known results of the steps in `plan`. */
  read(plan: PlannedStep[]): SideRun {
    const steps = plan.flatMap((step) => {
      const result = this.stepRuns.get(step.id) ?? (this.isInstalled(step) ? this.cache.read(step) : undefined);
      return result ? { ...result, step } : [];
    });
    return { side: 'base', steps, isCached: true };
  }

  /** Returns the steps in `plan` that have no result. */
  listMissingSteps(plan: PlannedStep[]): PlannedStep[] {
    const knownSteps = new Set(this.read(plan).steps.map(({ step }) => step));
    return plan.filter((step) => !knownSteps.has(step));
  }

  /** Keeps the results of `run` if it ran whole commands at the base. */
  write({ side, selection, steps }: SideRun): void {
    if (side !== 'base' || selection) return;
    for (const stepRun of steps.filter(({ interruption }) => !interruption)) {
      this.stepRuns.set(stepRun.step.id, stepRun);
      if (
        this.isInstalled(stepRun.step) &&
        !stepRun.environmentError &&
        (stepRun.status === 'passed' || stepRun.status === 'failed')
      )
        this.cache.write(stepRun.step, stepRun);
    }
  }
}
