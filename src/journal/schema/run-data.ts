import * as z from 'zod/mini';
import { healRunDataSchema } from './heal.ts';
import { resolveRunDataSchema } from './resolve.ts';
import { reviewRunDataSchema } from './review.ts';
import { branchRunDataSchema, deliveryRunDataSchema, sharedRunDataSchema } from './shared.ts';
import { reviseRunDataSchema } from './revise.ts';

export const runDataSchema = z.object({
  ...sharedRunDataSchema.shape,
  ...deliveryRunDataSchema.shape,
  ...branchRunDataSchema.shape,
  ...resolveRunDataSchema.shape,
  ...reviewRunDataSchema.shape,
  ...healRunDataSchema.shape,
  ...reviseRunDataSchema.shape,
});
/** The results of the steps of all workflows. A step records them as it runs, so that a resumed run can skip that work. */
export type RunData = z.infer<typeof runDataSchema>;
