import type { CiCheck } from './pull-request.ts';

export interface CiJob extends CiCheck {
  /** False if the job was skipped, is allowed to fail, or is Fixproof's own. */
  isCounted: boolean;
}

/** Matches the names of the shipped CI workflows and jobs, including the index suffix of a parallel job. */
export const isFixproofJob = (name: string): boolean =>
  /^fixproof(?:[ _-](?:resolve|review|heal|revise|backlog))?(?:\.ya?ml| \d+(?:\/\d+)?)?$/i.test(name);

/**
 * Returns the checks of one workflow run, pipeline or build. `runCheck` is included to cover a run that failed to start
 * or has jobs not yet created, unless its state comes from a job that is not counted.
 */
export function selectRunChecks(runCheck: CiCheck, jobs: CiJob[]): CiCheck[] {
  const counted = jobs.filter(({ isCounted }) => isCounted);
  const isRunCounted =
    runCheck.state === 'green' ? counted.length || !jobs.length : !jobs.some(({ state }) => state === runCheck.state);
  return isRunCounted ? [...counted, runCheck] : counted;
}
