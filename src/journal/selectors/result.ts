import { toSingleLine } from '../../common/text/format.ts';
import { computeConfidence } from './confidence.ts';
import type { RunOutcome } from '../constants.ts';
import { listFindings } from './findings.ts';
import { listHealFixes, computeHealScore } from './heal.ts';
import type { RunState } from '../state.ts';
import { getWholeChange, listChangeRequests } from './change-requests.ts';

const roundToDigits = (value: number, digits: number) => Number(value.toFixed(digits));

const buildReviewResult = (state: RunState) => ({
  findings: listFindings(state),
  head: state.reviewing?.head ?? null,
  update: state.update ?? null,
  ci: state.ci?.state ?? null,
  merged: !!state.merged,
});

const buildHealResult = (state: RunState) => ({
  rounds: (state.healRounds ?? []).map(({ number, failures, cured, title, ci }) => ({
    number,
    failures: failures.length,
    fixed: cured?.length ?? 0,
    title: state.commitSummaries?.[number]?.title ?? title ?? null,
    commit: state.commitIds?.[number] ?? null,
    ci: ci ?? null,
  })),
  fixes: listHealFixes(state),
  setAside: state.setAside ?? {},
  ci: state.ci?.state ?? null,
  score: computeHealScore(state),
});

function buildRevisionResult(state: RunState) {
  const wholeChange = getWholeChange(state);
  return {
    comments: listChangeRequests(state).map(({ author, url, path, line, text, status, reply, commit }) => {
      return { author, url, path, line, text, status, reply, commit };
    }),
    ...(wholeChange && state.request.workflow === 'revise' && { proof: wholeChange.proof }),
  };
}

/** Builds the object that `--output json` prints for a run. */
export function buildRunResult(state: RunState) {
  const { ticket, ending, gate } = state;
  const { workflow } = state.request;
  const outcome: RunOutcome | 'running' = ending?.outcome ?? (gate ? 'needs-person' : 'running');
  return {
    run: state.id,
    outcome,
    input: toSingleLine(state.request.ticket),
    ticket: ticket ? { source: ticket.source, id: ticket.id, title: ticket.title, url: ticket.url } : null,
    type: state.classification?.type ?? null,
    branch: state.branch ?? null,
    prUrl: (state.fixPullRequest ?? state.pullRequest)?.url ?? null,
    files: state.change?.files.map(({ path }) => path) ?? [],
    proof: state.proof ?? null,
    confidence: computeConfidence(state),
    usage: { ...state.usage, costUsd: roundToDigits(state.usage.costUsd, 6) },
    durationSeconds: workflow === 'prove' ? (state.proof?.seconds ?? 0) : roundToDigits(state.ms / 1000, 1),
    reason: ending?.reason,
    questions: ending?.questions,
    gate: gate && {
      step: gate.step,
      kind: gate.kind,
      title: gate.title,
      detail: gate.detail,
      rule: gate.rule,
      diff: gate.diff,
      drafts: gate.drafts,
    },
    diagnosis: state.findings &&
      state.reproduction && {
        rootCause: state.findings.rootCause,
        evidence: state.findings.evidence,
        plan: state.findings.plan,
        tests: state.reproduction.tests,
      },
    introducedBy: state.bisection ?? undefined,
    patch: state.patchPath,
    error: ending?.error,
    ...(workflow === 'review' && buildReviewResult(state)),
    ...(workflow === 'heal' && buildHealResult(state)),
    ...(state.changeRequests && buildRevisionResult(state)),
  };
}

export type RunResult = ReturnType<typeof buildRunResult>;
