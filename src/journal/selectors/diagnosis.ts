import type { Bisection } from '../schema/resolve.ts';
import type { ResolveState } from '../state.ts';

/** Whether the run is to end with a diagnosis. Once it has one, a continuation of the run makes a fix. */
export const isDiagnosing = ({ request, isDiagnosed }: ResolveState): boolean =>
  request.deliver === 'diagnosis' && !isDiagnosed;

export const describeBisection = ({ commit, subject, test }: Bisection): string =>
  `Introduced by ${commit.slice(0, 12)} (${subject}): “${test}” fails there, and passes at its parent.`;

export const endedWithDiagnosis = ({ ending, isDiagnosed, fix }: ResolveState): boolean =>
  ending?.outcome === 'delivered' && !!isDiagnosed && !fix;
