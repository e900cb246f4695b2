import * as z from 'zod/mini';
import { SEVERITIES } from '../../journal/constants.ts';
import type { ReviewFinding } from '../../journal/schema/review.ts';
import { addDescription, nonEmptyString } from './answer-tools.ts';
import { ToolAnswer, defineTool } from './tool.ts';

export type UnverifiedFinding = Omit<ReviewFinding, 'id' | 'status' | 'note'>;

export interface InspectionAnswer {
  summary: string;
  remarks: UnverifiedFinding[];
}

export const reviewFindingsTool = defineTool({
  name: 'remarks',
  description: 'Give your review. An entry whose quote is not in its file is dropped.',
  input: z.object({
    summary: nonEmptyString,
    remarks: z.array(
      z.object({
        severity: z.enum(SEVERITIES),
        bug: addDescription(z.boolean(), 'wrong behaviour that a test could show'),
        path: z.string(),
        line: z.number(),
        quote: addDescription(z.string(), 'one line of the new code, exactly'),
        title: nonEmptyString,
        problem: nonEmptyString,
        remedy: nonEmptyString,
      }),
    ),
  }),
  effect: 'answers',
  run: (input) => new ToolAnswer(input satisfies InspectionAnswer),
});
