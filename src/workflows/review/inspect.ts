import { buildSection, buildTicketBlocks } from '../../agent/prompts.ts';
import { createReadTools } from '../../agent/tools/file-tools.ts';
import { type InspectionAnswer, reviewFindingsTool } from '../../agent/tools/review-findings-tool.ts';
import { formatLocation } from '../../common/text/format.ts';
import { listPathsBetween } from '../../git/ancestry.ts';
import type { ReviewFinding, StoredFinding } from '../../journal/schema/review.ts';
import type { ReviewState } from '../../journal/state.ts';
import { appendGuidance } from '../engine/guidance.ts';
import type { Services } from '../engine/step-context.ts';
import type { Transition } from '../engine/transition.ts';
import { buildPatchBlocks } from '../model/diff-blocks.ts';
import { formatForReview } from '../project/instructions.ts';
import { WORK_STAGE } from '../resources/run-stages.ts';
import { prefetchStageAndBaseline } from '../steps/prefetch.ts';
import { defineReviewStep, PREFLIGHT_KEYS, type StartedReviewState } from './define-step.ts';
import { filterFindings, locateFindings, type QuoteSource } from './filter-findings.ts';
import { goToNextFinding } from './fix-findings.ts';
import { setStatusLabel } from './labels.ts';
import { computeReviewScope, type ReviewScope } from './scope.ts';
import { getReportOnlyReason, loadReviewSettings } from './settings.ts';

const MERGE_NOTE =
  'A model made these edits while merging the base branch in. Review them too, and see that neither side lost work.';

/** Asks the model to review `scope`. The findings that it returns are not yet verified. */
async function requestFindings(
  { execution, models, guard, loadProject }: Services<'execution' | 'models' | 'guard' | 'loadProject'>,
  state: StartedReviewState,
  scope: ReviewScope,
): Promise<InspectionAnswer> {
  const { playbook, getInstructions } = await loadProject();
  const files = guard.createGuardedFiles(WORK_STAGE, { readOnly: true });
  const knownLines = state.memory.remarks.map(
    (finding) => `${finding.status}: ${formatLocation(finding)}: ${finding.title}`,
  );
  return models.ask<InspectionAnswer>('inspect', {
    conversation: `inspect-${execution.number}`,
    system: playbook.inspect,
    tools: [...createReadTools(files), reviewFindingsTool],
    stage: { name: WORK_STAGE, files },
    buildOpening: async (brief) => [
      ...buildSection('project', formatForReview(await getInstructions(scope.paths))),
      ...buildTicketBlocks(state, { images: false }),
      ...buildSection('earlier', knownLines.join('\n')),
      ...buildSection('files', scope.paths.join('\n')),
      ...buildPatchBlocks(scope.patch, brief),
      ...buildSection('merge', state.resolution?.patch && `${MERGE_NOTE}\n${state.resolution.patch}`),
    ],
    userMessages: 'handle',
    answerToolName: '`remarks`',
  });
}

/**
 * Updates the line numbers of `known`, and removes each unfixed finding whose quote a push between `since` and `head`
 * removed. A finding stays if only Fixproof's fix of another finding changed its line.
 */
async function refreshKnownFindings(
  known: StoredFinding[],
  source: QuoteSource,
  { head, since = head }: StartedReviewState['reviewing'],
): Promise<StoredFinding[]> {
  const pushedPaths = new Set(await listPathsBetween(source.root, since, head));
  const unfixed = known.flatMap((finding, index) => (finding.status === 'fixed' ? [] : { ...finding, index }));
  const lineByIndex = new Map((await locateFindings(unfixed, source)).map(({ index, line }) => [index, line]));
  return known.flatMap((finding, index) => {
    const line = lineByIndex.get(index);
    if (line !== undefined) return { ...finding, line };
    return finding.status === 'fixed' || !pushedPaths.has(finding.path) ? finding : [];
  });
}

/** Lets the user dismiss findings or reply, then goes to the first open finding. */
async function confirmFindings({ journal, gates }: Services<'journal' | 'gates', ReviewState>): Promise<Transition> {
  const { remarks: findings = [] } = journal.state;
  const openFindings = findings.filter(({ status }) => status === 'open');
  if (!openFindings.length) return goToNextFinding(journal.state);
  const decision = await gates.confirmStep({
    title: 'Fix these findings?',
    detail: openFindings
      .map((finding) => `${finding.severity}, ${formatLocation(finding)}: ${finding.title}`)
      .join('\n'),
    offers: ['continue-to-diff'],
  });
  const guidance = appendGuidance(journal.state, decision);
  if (decision.choice === 'reply') return { goTo: 'inspect', data: { ...guidance, remarkChoices: {} } };
  const { remarkChoices: choices } = journal.state;
  const chosen = findings.map(
    (finding): ReviewFinding => (choices?.[finding.id] === 'dismiss' ? { ...finding, status: 'dismissed' } : finding),
  );
  return goToNextFinding(journal.state, { ...guidance, remarks: chosen });
}

export const inspectStep = defineReviewStep({
  name: 'inspect',
  requires: PREFLIGHT_KEYS,
  gatedAt: ['guided', 'confirm-plan'],
  prefetch(context) {
    // A dry run proves nothing, so it needs no baseline.
    if (context.journal.state.request.review?.dryRun) context.stages.prefetch();
    else prefetchStageAndBaseline(context);
  },
  async run(context) {
    const { journal, consent, loadProject } = context;
    const { repository, memory, reviewing } = journal.state;
    const source = { root: repository.root, commit: repository.baseCommit, policy: (await loadProject()).policy };
    const known = await refreshKnownFindings(memory.remarks, source, reviewing);
    journal.record({ memory: { ...memory, remarks: known } });

    const scope = await computeReviewScope(context, journal.state);
    if (scope.paths.length) {
      await setStatusLabel(context, 'running');
      const { summary, remarks: unverified } = await requestFindings(context, journal.state, scope);
      const findings = await filterFindings(unverified, {
        source,
        known,
        since: reviewing.since,
        settings: await loadReviewSettings(context),
        reportOnlyReason: await getReportOnlyReason(journal.state, consent),
      });
      journal.record({ inspection: { summary, dropped: unverified.length - findings.length }, remarks: findings });
    }
    return confirmFindings(context);
  },
});
