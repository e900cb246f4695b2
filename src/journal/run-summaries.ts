import { FixproofError } from '../common/errors.ts';
import { Journal, listRunIds } from './journal.ts';
import { isRunLocked } from './run-lock.ts';
import { buildRunResult } from './selectors/result.ts';
import type { RunState } from './state.ts';

function summarizeRun(state: RunState) {
  const { run, outcome, ticket, proof, confidence, usage, durationSeconds, prUrl } = buildRunResult(state);
  return {
    run,
    started: new Date(state.startedAt).toISOString(),
    repository: state.repository?.root ?? state.request.repoPath,
    ticket: ticket?.id ?? null,
    title: ticket?.title ?? state.request.ticket,
    outcome: outcome === 'running' && !isRunLocked(run) ? 'interrupted' : outcome,
    verdict: proof?.verdict ?? null,
    durationSeconds,
    costUsd: usage.costUsd,
    requests: usage.requests,
    rounds: state.steps.find(({ name }) => name === 'fix')?.visits ?? 0,
    confidence,
    prUrl,
    models: Object.fromEntries(state.steps.flatMap(({ name, model }) => (model ? [[name, model]] : []))),
  };
}

export type RunSummary = ReturnType<typeof summarizeRun>;

/** Newest first. Skips journals that this release cannot open. */
export function summarizeRuns(): RunSummary[] {
  return listRunIds().flatMap((id) => {
    try {
      return [summarizeRun(Journal.open(id).state)];
    } catch (error) {
      if (error instanceof FixproofError) return [];
      throw error;
    }
  });
}
