import * as z from 'zod/mini';
import english from 'zod/v4/locales/en.js';
import { type ErrorCode, FixproofError } from './errors.ts';

z.config(english());

export function describeIssues({ issues }: z.core.$ZodError): string {
  return issues.map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message)).join('; ');
}

/** Validates external data. The error has `code`, and its message names `source` and each invalid key. */
export function validate<T>(schema: z.ZodMiniType<T>, value: unknown, code: ErrorCode, source: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new FixproofError(code, `${source}: ${describeIssues(result.error)}`);
}
