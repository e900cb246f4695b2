import type { ResolveState } from '../../journal/state.ts';
import { createStepFactory } from '../engine/step.ts';

export const defineResolveStep = createStepFactory<ResolveState>();
