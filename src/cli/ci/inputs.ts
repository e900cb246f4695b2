import path from 'node:path';
import * as z from 'zod/mini';
import { validate } from '../../common/validate.ts';
import { GENERAL_DELIVERY_MODES } from '../../journal/constants.ts';

/** GitHub's maximum number of jobs in one matrix. */
const MAX_JOBS = 256;
const TICKET_VARIABLES = ['FIXPROOF_TICKET', 'FIXPROOF_TICKETS', 'FIXPROOF_LABEL'];

const optionalString = z.optional(z.string());
const positiveNumber = z.coerce.number().check(z.positive());

const inputsSchema = z.object({
  FIXPROOF_TICKET: optionalString,
  FIXPROOF_TICKETS: optionalString,
  FIXPROOF_LABEL: optionalString,
  FIXPROOF_TARGET: optionalString,
  FIXPROOF_REPO: optionalString,
  FIXPROOF_BASE: optionalString,
  FIXPROOF_DELIVER: z._default(z.enum(GENERAL_DELIVERY_MODES), 'pr'),
  FIXPROOF_DOLLARS: z.optional(positiveNumber),
  FIXPROOF_JOBS: z._default(positiveNumber.check(z.multipleOf(1), z.lte(MAX_JOBS)), 20),
  FIXPROOF_SHARD: z.optional(
    z.string().check(
      z.refine((shard) => {
        const [, index, total] = /^([1-9]\d*)\/(\d+)$/.exec(shard) ?? [];
        return Number(index) <= Number(total);
      }, 'must name one job of several, as in 2/5'),
    ),
  ),
  FIXPROOF_SANDBOX: z._default(z.enum(['on', 'off']), 'on'),
});

const trimToUndefined = (value: string | undefined) => value?.trim() || undefined;

export const getOutputDirectory = (): string =>
  path.resolve(trimToUndefined(process.env.FIXPROOF_OUT) ?? 'fixproof-out');

/** Reads each input from its `FIXPROOF_…` variable, or else from the same name in `form`, the inputs of a manual run. */
export function readInputs(form: Record<string, unknown>) {
  // A matrix job also receives `form`, but must process only its assigned tickets.
  const hasAssignedTickets = TICKET_VARIABLES.some((name) => trimToUndefined(process.env[name]));
  const values = Object.keys(inputsSchema.shape).map((name) => {
    const formValue =
      hasAssignedTickets && TICKET_VARIABLES.includes(name)
        ? undefined
        : form[name.replace('FIXPROOF_', '').toLowerCase()];
    const isText = typeof formValue === 'string' || typeof formValue === 'number';
    return [name, trimToUndefined(process.env[name]) ?? trimToUndefined(isText ? String(formValue) : undefined)];
  });
  const inputs = validate(inputsSchema, Object.fromEntries(values), 'usage', 'The job’s inputs');
  const [index = 1, total = 1] = inputs.FIXPROOF_SHARD?.split('/').map(Number) ?? [];
  return {
    ticket: inputs.FIXPROOF_TICKET,
    tickets: inputs.FIXPROOF_TICKETS?.split(/[\s,;]+/).filter(Boolean) ?? [],
    label: inputs.FIXPROOF_LABEL,
    target: inputs.FIXPROOF_TARGET,
    repo: inputs.FIXPROOF_REPO,
    base: inputs.FIXPROOF_BASE,
    deliver: inputs.FIXPROOF_DELIVER,
    dollars: inputs.FIXPROOF_DOLLARS,
    jobs: inputs.FIXPROOF_JOBS,
    shard: { index, total },
    sandbox: inputs.FIXPROOF_SANDBOX === 'on',
  };
}

export type CiInputs = ReturnType<typeof readInputs>;
