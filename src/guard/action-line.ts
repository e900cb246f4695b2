import * as z from 'zod/mini';
import { FixproofError, getErrorMessage } from '../common/errors.ts';
import { validate } from '../common/validate.ts';
import { evaluateContent } from './content.ts';
import { normalizeRepositoryPath } from './paths.ts';
import { evaluateAction, type Policy, type PolicyDecision, selectStrictest } from './policy.ts';
import { createOverlayLayout, type LayoutEntry, evaluateResolvedAction, type FileLayout } from './path-resolution.ts';

const nonEmptyString = z.string().check(z.minLength(1));

const actionSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['read', 'write', 'delete']), path: nonEmptyString, content: z.optional(z.string()) }),
  z.object({ kind: z.literal('rename'), from: nonEmptyString, to: nonEmptyString }),
  z.object({
    kind: z.enum(['commit', 'push']),
    branch: nonEmptyString,
    defaultBranch: z.optional(z.string()),
    force: z.optional(z.boolean()),
    skipHooks: z.optional(z.boolean()),
  }),
]);

const setupSchema = z.array(
  z.union([z.object({ symlink: nonEmptyString, to: nonEmptyString }), z.object({ file: nonEmptyString })]),
);
const rowSchema = z.object({ action: actionSchema, setup: z._default(setupSchema, []) });

export interface ActionLineContext {
  layout: FileLayout;
  policy: Policy;
  defaultBranch?: string;
}

function parseRow(line: string, source: string): z.output<typeof rowSchema> {
  let value: unknown;
  try {
    value = JSON.parse(line, (_key, part: unknown) => part ?? undefined);
  } catch (error) {
    // The parser's message quotes the line, which may contain a secret.
    const position = /at position \d+/.exec(getErrorMessage(error))?.[0];
    throw new FixproofError(
      'usage',
      `${source} is not JSON${position ? ` ${position}` : ''}. Provide one object per line.`,
    );
  }
  const isRow = typeof value === 'object' && !!value && 'action' in value;
  return validate(rowSchema, isRow ? value : { action: value }, 'usage', source);
}

/** Evaluates `line`: a JSON action, or `{action, setup}` whose files and symlinks are overlaid on `layout`. */
export async function evaluateActionLine(
  line: string,
  source: string,
  { layout, policy, defaultBranch }: ActionLineContext,
): Promise<PolicyDecision> {
  const { action, setup } = parseRow(line, source);
  if ('branch' in action)
    return evaluateAction({ ...action, defaultBranch: action.defaultBranch ?? defaultBranch }, policy);

  const items = new Map<string, LayoutEntry>();
  for (const entry of setup) {
    const path = normalizeRepositoryPath('symlink' in entry ? entry.symlink : entry.file);
    if (path) items.set(path, 'symlink' in entry ? { kind: 'link', to: entry.to } : { kind: 'file' });
  }
  const { decision } = evaluateResolvedAction(action, createOverlayLayout(items, layout), policy);
  if (action.kind !== 'write' || !action.content) return decision;
  return selectStrictest([decision, await evaluateContent(action.path, '', action.content)]);
}
