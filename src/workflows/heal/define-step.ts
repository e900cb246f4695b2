import type { HealState } from '../../journal/state.ts';
import { createStepFactory } from '../engine/step.ts';

export const defineHealStep = createStepFactory<HealState>();
