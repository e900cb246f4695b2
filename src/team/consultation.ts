import * as z from 'zod/mini';
import { type Member, summarizeMember } from './member.ts';

/** The input of a member's tool, from the coding agent or from an MCP host. */
export const consultationSchema = z.object({
  task: z.string().check(z.describe('What to do or answer.'), z.trim(), z.refine(Boolean, 'must not be empty')),
  context: z.optional(
    z.string().check(z.describe('What it cannot find in the files. It does not see your conversation.')),
  ),
});

export type Consultation = z.output<typeof consultationSchema>;

export const buildConsultationPrompt = ({ task, context }: Consultation): string =>
  context?.trim() ? `Task:\n${task}\n\nContext:\n${context}` : `Task:\n${task}`;

export const describeMember = (member: Member): string =>
  `${member.description} (${summarizeMember(member)}; ${member.kind === 'peer' ? 'remembers earlier calls' : 'has no memory of earlier calls'})`;
