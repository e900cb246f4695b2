import * as z from 'zod/mini';
import {
  AGENT_STOP_REASONS,
  CHANGE_TYPES,
  COMPLEXITIES,
  FIXABILITIES,
  REVIEW_VERDICTS,
} from '../../journal/constants.ts';
import type { AgentStop, CodingAgentAnswer } from '../../journal/schema/answers.ts';
import type { Classification, Evidence } from '../../journal/schema/resolve.ts';
import type { FixReview } from '../../journal/schema/shared.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import { ToolAnswer, defineTool, type AgentTool } from './tool.ts';

const confidence = z.number().check(z.gte(0), z.lte(1));
export const nonEmptyString = z.string().check(z.trim(), z.refine(Boolean, 'must not be empty'));
const optionalStrings = z.optional(z.array(z.string()));
export const addDescription = <T extends z.ZodMiniType>(schema: T, description: string) =>
  schema.check(z.describe(description));

export const classifyTool = defineTool({
  name: 'classify',
  description: 'Give your triage.',
  input: z.object({
    type: z.enum(CHANGE_TYPES),
    fixability: z.enum(FIXABILITIES),
    complexity: z.enum(COMPLEXITIES),
    sensitive: addDescription(z.boolean(), 'changes sign-in, access control, payment processing or encryption'),
    confidence,
    reason: addDescription(nonEmptyString, 'one short sentence'),
    questions: optionalStrings,
    regression: addDescription(z.optional(z.boolean()), 'the ticket says it worked before'),
    code: addDescription(optionalStrings, 'up to 4 candidates that the fix most likely changes, as "path name"'),
  }),
  effect: 'answers',
  run: (input) => new ToolAnswer({ ...input, questions: input.questions ?? [] } satisfies Classification),
});

const verdictSchema = z.object({
  verdict: z.enum(REVIEW_VERDICTS),
  summary: nonEmptyString,
  concerns: optionalStrings,
  confidence,
});

/** With acceptance `criteria`, the reviewer also names a test for each. */
export function createVerdictTool(criteria: string[]): AgentTool {
  const tests = addDescription(
    z.optional(z.array(z.string()).check(z.length(criteria.length))),
    'for each of <criteria>, in order: the name in <proof> of a test that checks it fully, or ""',
  );
  return defineTool<z.infer<typeof verdictSchema> & { tests?: string[] }>({
    name: 'verdict',
    description: 'Give your review.',
    input: criteria.length ? z.extend(verdictSchema, { tests }) : verdictSchema,
    effect: 'answers',
    run: ({ tests: names, concerns = [], ...input }) =>
      new ToolAnswer({
        ...input,
        concerns,
        ...(names && { criteria: criteria.map((text, index) => ({ text, test: names[index] ?? '' })) }),
      } satisfies FixReview),
  });
}

export const createTranslationTool = (stringCount: number): AgentTool =>
  defineTool({
    name: 'translation',
    description: 'Give the translated strings.',
    input: z.object({ strings: z.array(nonEmptyString).check(z.length(stringCount)) }),
    effect: 'answers',
    run: ({ strings }) => new ToolAnswer(strings),
  });

export interface CodingAgentChecks {
  phase: 'investigate' | 'fix';
  /** Returns `evidence` with corrected line numbers, or a reason to stop. Throws to make the model try again. */
  checkEvidence(evidence: Evidence[]): Promise<Evidence[] | AgentStop>;
  hasChange(): Promise<boolean>;
}

/** Both phases share one tool list, so that their conversation stays in the prompt cache. */
export const createCodingAgentAnswerTools = (checks: CodingAgentChecks): AgentTool[] => [
  defineTool({
    name: 'findings',
    description: 'End the investigation. A quote is part of one line of the file.',
    input: z.object({
      rootCause: nonEmptyString,
      evidence: z.array(z.object({ path: z.string(), line: z.number(), quote: z.string() })).check(z.minLength(1)),
      plan: z.optional(z.string()),
      risks: z.optional(z.string()),
      ambiguous: addDescription(z.optional(z.boolean()), 'several causes remain possible'),
      confidence,
    }),
    effect: 'answers',
    async run({ plan = '', risks = '', ambiguous = false, ...input }) {
      if (checks.phase !== 'investigate') throw new FileRefusal('The investigation is over. Finish with `done`.');
      const evidence = await checks.checkEvidence(input.evidence);
      if (!Array.isArray(evidence)) return new ToolAnswer({ stop: evidence } satisfies CodingAgentAnswer);
      const findings = { ...input, evidence, plan, risks, ambiguous };
      return new ToolAnswer({ findings } satisfies CodingAgentAnswer, { defersRest: true });
    },
  }),
  defineTool({
    name: 'done',
    description:
      'End the fix. title: short, imperative, no prefix. Give branch or subject (of the commit) only if the project has its own naming rules.',
    input: z.object({
      title: nonEmptyString,
      changes: nonEmptyString,
      confidence,
      branch: z.optional(z.string()),
      subject: z.optional(z.string()),
    }),
    effect: 'answers',
    async run(fix) {
      if (checks.phase !== 'fix') throw new FileRefusal('Give your `findings` first.');
      if (!(await checks.hasChange())) throw new FileRefusal('Nothing has changed. Edit the files, or call `stop`.');
      return new ToolAnswer({ fix } satisfies CodingAgentAnswer);
    },
  }),
  defineTool({
    name: 'stop',
    description: 'End without a fix.',
    input: z.object({
      why: z.enum(AGENT_STOP_REASONS),
      reason: nonEmptyString,
      questions: optionalStrings,
    }),
    effect: 'answers',
    run: (stop) => new ToolAnswer({ stop } satisfies CodingAgentAnswer),
  }),
];
