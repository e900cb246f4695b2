import { FixproofError } from '../../common/errors.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { resolveRevision } from '../../git/objects.ts';
import { INSTRUCTION_KEY } from '../../journal/selectors/change-requests.ts';
import type { ChangeRequest } from '../../journal/schema/revise.ts';
import type { RunState } from '../../journal/state.ts';
import { assertNoFixPullRequest } from '../delivery/fix-pull-request.ts';
import { appendGuidance } from '../engine/guidance.ts';
import { createStepFactory } from '../engine/step.ts';
import { fetchPullRequestHistory } from '../code-host/pull-request-target.ts';
import { resolveReviewTarget } from '../review/preflight.ts';
import { initializeRepository } from '../steps/preflight.ts';
import { findLinkedTicket } from './linked-ticket.ts';
import { fetchChangeRequests } from './threads.ts';

export const defineReviseStep = createStepFactory<RunState>();

export const preflightStep = defineReviseStep({
  name: 'preflight',
  async run(context) {
    const { journal, getHost } = context;
    const { ticket: input, deliver } = journal.state.request;
    if (!input) throw new FixproofError('usage', 'Name the pull request or the local branch to revise.');
    const repository = await initializeRepository(context, async (opened) => {
      const target = await resolveReviewTarget(context, opened);
      const sha = target.head ? undefined : await resolveRevision(opened.root, `refs/heads/${input}`, 'commit');
      return { ...target, ...(sha && { localBranch: { name: input, sha } }) };
    });
    if (!journal.state.pull) return;
    if (deliver === 'pr') await (await getHost())?.assertAccess();
    await fetchPullRequestHistory(context, repository);
  },
});

const createInstructionRequests = (instruction = ''): ChangeRequest[] =>
  instruction.trim()
    ? [{ key: INSTRUCTION_KEY, commentIds: [], author: 'the maintainer', text: instruction, status: 'open' }]
    : [];

/** Reads the linked ticket and the comments that await a reply. */
export const commentsStep = defineReviseStep({
  name: 'comments',
  requires: ['repository', 'ticket'],
  gatedAt: ['guided', 'confirm-plan'],
  async run(context) {
    const { journal, gates, getHost } = context;
    const { request, pullRequest } = journal.state;
    if (!journal.state.changeRequests) {
      await assertNoFixPullRequest(context);
      const host = await getHost();
      const changeRequests = createInstructionRequests(request.instruction);
      const [linkedTicket, fetched] = await Promise.all([
        findLinkedTicket(context),
        host && pullRequest && fetchChangeRequests(host, pullRequest.number, changeRequests),
      ]);
      journal.record({ linkedTicket, changeRequests, ...fetched });
    }
    const comments = journal.state.changeRequests?.filter(({ key }) => key !== INSTRUCTION_KEY) ?? [];
    if (!comments.length) return undefined;
    const decision = await gates.confirmStep({
      title: 'Work on these comments?',
      detail: comments.map(({ author, text }) => `${author}: ${toSingleLine(text)}`).join('\n'),
      offers: ['continue-to-diff'],
    });
    return { data: appendGuidance(journal.state, decision) };
  },
});
