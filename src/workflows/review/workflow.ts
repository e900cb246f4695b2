import type { Workflow } from '../engine/step.ts';
import { approveStep } from '../steps/approve.ts';
import { deliverStep } from '../steps/deliver.ts';
import { reviewStep } from '../steps/review.ts';
import { fixFindingStep, proveFindingStep } from './fix-findings.ts';
import { inspectStep } from './inspect.ts';
import { preflightStep } from './preflight.ts';
import { publishOnPause, reportStep } from './report.ts';
import { updateStep } from './update-base.ts';
import { watchStep } from './watch.ts';

export const reviewWorkflow: Workflow = {
  steps: [
    preflightStep,
    updateStep,
    inspectStep,
    ...[fixFindingStep, proveFindingStep, reviewStep, approveStep, deliverStep].map(publishOnPause),
    watchStep,
    reportStep,
  ],
  // One finding whose fix adds a dependency must not pause the whole review.
  declinesUnattendedInstalls: true,
};
