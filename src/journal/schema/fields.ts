// The files of this directory define journal format 1, and the journal's types are inferred from them.
// Only the import of an untrusted journal evaluates them. All other code uses `import type`, so that neither the
// panel nor start-up loads zod.
import * as z from 'zod/mini';
import { STEP_NAMES } from '../constants.ts';

const createPatternSchema = (pattern: RegExp, message: string) => z.string().check(z.regex(pattern, message));

export const optionalString = z.optional(z.string());
export const optionalBoolean = z.optional(z.boolean());
export const stringList = z.array(z.string());
export const nonNegativeNumber = z.number().check(z.nonnegative());

export const stepName = z.enum(STEP_NAMES);
export const objectId = createPatternSchema(/^([0-9a-f]{40}|[0-9a-f]{64})$/, 'must be a git object id');
export const attemptName = createPatternSchema(/^attempt-\d+$/, 'must have the form attempt-N');

/** A relative path with no `..` segment. */
export const repositoryPath = createPatternSchema(
  /^(?![\\/]|[a-z]:)(?!(.*[\\/])?\.\.([\\/]|$))/is,
  'must be inside the repository',
);
