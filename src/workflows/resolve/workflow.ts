import type { Workflow } from '../engine/step.ts';
import { approveStep } from '../steps/approve.ts';
import { deliverStep } from '../steps/deliver.ts';
import { reviewStep } from '../steps/review.ts';
import { classifyStep } from './classify.ts';
import { fixStep } from './fix.ts';
import { intakeStep } from './intake.ts';
import { investigateStep } from './investigate.ts';
import { preflightStep } from './preflight.ts';
import { proveStep } from './prove.ts';
import { reportStep } from './report.ts';

export const resolveWorkflow: Workflow = {
  steps: [
    preflightStep,
    intakeStep,
    classifyStep,
    investigateStep,
    fixStep,
    proveStep,
    reviewStep,
    approveStep,
    deliverStep,
    reportStep,
  ],
  getReopeningStep: ({ change, conclusion }) => (change ? 'fix' : (conclusion?.step ?? 'preflight')),
};
