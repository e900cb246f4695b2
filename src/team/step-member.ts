import { FixproofError } from '../common/errors.ts';
import { DEFAULT_TIMEOUT_SECONDS, type StepModel } from '../config/sections/models.ts';
import { findEffortProblem } from './adapters/registry.ts';
import type { Member, Team } from './member.ts';

/**
 * Returns the member that the settings of `step` name, with the step's `effort` and `timeoutSeconds` if they are set.
 */
export function resolveStepMember(
  { members, file }: Team,
  step: string,
  { model: id, effort, timeoutSeconds }: StepModel,
): Member {
  const createConfigError = (cause: string) =>
    new FixproofError('bad-config', `The ${step} step is assigned to the member ${id}, ${cause}.`);
  const found = members.find((candidate) => candidate.id === id);
  if (!found) throw createConfigError(`but ${file} has only ${members.map((candidate) => candidate.id).join(', ')}`);
  if (step === 'fix' && found.readOnly) throw createConfigError(`who is read-only. Set read_only = false in ${file}`);
  const member = {
    ...found,
    ...(effort !== 'default' && { effort }),
    ...(timeoutSeconds !== DEFAULT_TIMEOUT_SECONDS && { timeoutSeconds }),
  };
  const problem = findEffortProblem(member);
  if (problem) throw createConfigError(`but ${problem}`);
  return member;
}
