import * as z from 'zod/mini';
import { addDescription, nonEmptyString } from './answer-tools.ts';
import { defineTool, ToolAnswer } from './tool.ts';

const descriptionSchema = z.object({
  title: addDescription(nonEmptyString, 'short, imperative, no prefix'),
  changes: nonEmptyString,
  cause: addDescription(z.optional(z.string()), 'the root cause, if the change fixes a bug'),
  risks: z.optional(z.string()),
  subject: addDescription(z.optional(z.string()), 'only if the project has its own rules for commit subjects'),
});
export type ChangeDescription = z.infer<typeof descriptionSchema>;

export const describeTool = defineTool({
  name: 'describe',
  description: 'Give the description.',
  input: descriptionSchema,
  effect: 'answers',
  run: (description) => new ToolAnswer(description),
});
