import * as z from 'zod/mini';
import { defineGroup, defineSetting } from '../define.ts';

export const healSettings = {
  heal: defineGroup({
    rounds: defineSetting(
      z.int().check(z.positive()),
      5,
      'How many rounds of fixing may be spent on making the checks pass.',
    ),
    ciMinutes: defineSetting(z.number().check(z.gte(0)), 30, 'How long each round waits for CI.'),
    afterResolve: defineSetting(
      z.boolean(),
      false,
      'Once an issue has its pull request, watch its CI, heal it and act on reviewers’ comments.',
    ),
  }),
};
