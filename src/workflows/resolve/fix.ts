import type { FixSummary } from '../../journal/schema/shared.ts';
import type { Services } from '../engine/step-context.ts';
import { isRecoverableHalt } from '../engine/transition.ts';
import { formatAndGuard } from '../steps/fix.ts';
import { prefetchStageAndBaseline } from '../steps/prefetch.ts';
import { defineResolveStep } from './define-step.ts';
import { createTicketTask, sharesConversation } from './ticket-task.ts';

interface FixAttempt {
  /** Also the name of its conversation and its stage. */
  name: string;
  fix: FixSummary;
}

/** Runs `attemptCount` fixes concurrently, and returns those that finish. Throws if none does. */
async function runAttempts(
  attemptCount: number,
  requestFix: (name: string) => Promise<FixSummary>,
): Promise<FixAttempt[]> {
  const names = Array.from({ length: attemptCount }, (_, index) => `attempt-${index + 1}`);
  const results = await Promise.allSettled(names.map(async (name) => ({ name, fix: await requestFix(name) })));
  const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason as unknown] : []));
  const attempts = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  // A model that stops or refuses ends only its own attempt. A `Pause` or any other error ends them all.
  const fatalError = errors.find((error) => !isRecoverableHalt(error));
  if (fatalError || !attempts.length) throw fatalError ?? errors[0];
  return attempts;
}

/** Runs each attempt against the others' tests, and makes the best one the staged change. Returns its name. */
async function keepBestAttempt(
  { journal, stages, commands }: Services<'journal' | 'stages' | 'commands'>,
  attempts: FixAttempt[],
  { bug }: { bug: boolean },
): Promise<string> {
  const { selectBestAttempt } = await import('../../proof/best-attempt.ts');
  const trees = attempts.map(({ name }) => journal.state.attempts?.[name] as string);
  const { index, proof } = await selectBestAttempt(await commands.getProver(), await stages.getTrees(), trees, { bug });
  const { name, fix } = attempts[index] as FixAttempt;
  journal.record({ keptAttempt: name, fix, proof, change: await stages.stageTree(trees[index] as string) });
  return name;
}

export const fixStep = defineResolveStep({
  name: 'fix',
  requires: ['ticket', 'classification'],
  retryTarget: 'fix',
  prefetch: prefetchStageAndBaseline,
  async run(context) {
    const { journal, execution, frontend, codingAgent, reportProgress } = context;
    const { request, classification, keptAttempt } = journal.state;
    const { attempts: attemptCount = 1 } = request;
    const { feedback } = execution;

    async function requestFix(conversation: string, stageName?: string): Promise<FixSummary> {
      const task = await createTicketTask(context, { promptNames: ['fix'], stageName });
      return codingAgent.requestFix({ conversation, stageName, task, feedback });
    }

    if (attemptCount > 1 && !keptAttempt) {
      const attempts = await runAttempts(attemptCount, (name) => {
        // Each attempt starts from the tests that the investigation wrote.
        const { change, attempts: trees } = journal.state;
        if (change && !trees?.[name]) journal.record({ attempts: { ...trees, [name]: change.tree } });
        return requestFix(name, name);
      });
      const keptName = await keepBestAttempt(context, attempts, { bug: classification.type === 'bug' });
      reportProgress(`Kept ${keptName.replace('-', ' ')} of ${attemptCount}`);
    } else if (attemptCount === 1 || feedback) {
      const conversation = sharesConversation(frontend.settings.models) ? 'engineer' : 'engineer-fix';
      journal.record({ fix: await requestFix(keptAttempt ?? conversation) });
    }
    return formatAndGuard(context);
  },
});
