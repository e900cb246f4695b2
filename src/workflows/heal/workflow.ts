import type { Workflow } from '../engine/step.ts';
import { approveStep } from '../steps/approve.ts';
import { deliverStep } from '../steps/deliver.ts';
import { reviewStep } from '../steps/review.ts';
import { diagnoseStep } from './diagnose.ts';
import { fixRoundStep, proveRoundStep } from './fix-round.ts';
import { preflightStep } from './preflight.ts';
import { reportStep } from './report.ts';
import { watchStep } from './watch.ts';

export const healWorkflow: Workflow = {
  steps: [
    preflightStep,
    diagnoseStep,
    fixRoundStep,
    proveRoundStep,
    reviewStep,
    approveStep,
    deliverStep,
    watchStep,
    reportStep,
  ],
};
