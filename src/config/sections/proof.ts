import * as z from 'zod/mini';
import { defineGroup, defineSetting } from '../define.ts';

const createSecondsSchema = () => z.number().check(z.positive(), z.lte(86_400));

export const proofSettings = {
  proof: defineGroup({
    timeoutSeconds: defineSetting(
      createSecondsSchema(),
      900,
      'How long one install, test, lint or build command may run.',
    ),
    budgetSeconds: defineSetting(
      createSecondsSchema(),
      120,
      'How long a proof may run tests other than the change’s own. A suite that takes longer runs in part, nearest tests first.',
    ),
    mutants: defineSetting(
      z.int().check(z.gte(0), z.lte(1000)),
      8,
      'How many mutants of a proven fix its tests are run on. 0 turns mutation testing off.',
    ),
    bisectSeconds: defineSetting(
      z.number().check(z.gte(0), z.lte(86_400)),
      120,
      'How long may be spent on finding the commit that introduced a regression. 0 turns this off.',
    ),
    hunkSeconds: defineSetting(
      createSecondsSchema(),
      120,
      'How long may be spent on finding which test needs each hunk.',
    ),
  }),
};

/** `false` disables a detected command. */
const commandSchema = z.optional(z.union([z.string().check(z.trim(), z.minLength(1)), z.literal(false)]));

export const repositoryProofSettings = {
  projects: defineSetting(
    z.array(
      z.strictObject({
        path: z._default(z.string(), '.'),
        install: commandSchema,
        build: commandSchema,
        test: commandSchema,
        lint: commandSchema,
      }),
    ),
    [],
    'Commands that replace the detected ones, for the project in each directory.',
  ),
};
