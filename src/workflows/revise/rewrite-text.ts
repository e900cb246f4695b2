import { buildSection, buildTicketBlocks } from '../../agent/prompts.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import { splitHiddenText } from '../../common/text/untrusted.ts';
import { requireMergeBase } from '../../git/ancestry.ts';
import { runGit } from '../../git/command.ts';
import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import type { GeneratedText, PullRequestText } from '../../integrations/hosts/pull-request.ts';
import type { RunState } from '../../journal/state.ts';
import { draftPullRequest } from '../delivery/pull-request.ts';
import { type DescriptionServices, requestDescription } from '../delivery/request-description.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { openCommit } from '../model/diff-blocks.ts';
import { inferChangeType, proveWholeChange } from './whole-change.ts';

const MAX_EARLIER_TEXT_CHARS = 6000;

export type RewriteServices = DescriptionServices &
  Services<'journal' | 'createServicesAt', StateWith<RunState, 'repository' | 'ticket' | 'pullRequest'>>;

/** Whether the pull request's branch has exactly the staged tree. */
function hasStagedTree({ published, change, head, pull, update, headMoved }: RunState): boolean {
  if (published) return published.tree === change?.tree && (!pull || head?.branch === pull.branch);
  return !headMoved && update?.status !== 'done' && !change?.files.length;
}

/** Proves and describes the whole pull request. Returns undefined if it changes nothing. */
async function generateText(
  services: RewriteServices,
  host: CodeHost,
  current: PullRequestText,
  usesTemplate: boolean,
): Promise<GeneratedText | undefined> {
  const { journal, stages } = services;
  const wholeChange = await proveWholeChange(services);
  if (!wholeChange?.files.length) return undefined;
  const { proof, ...change } = wholeChange;
  const { state } = journal;
  // The run opened the pull request itself, so the deliver step has described all of it.
  if (!state.pull && state.fix)
    return (await draftPullRequest(services, { ...state, fix: state.fix, change, proof }, host)).generated;

  const { ticket, linkedTicket } = state;
  const earlierText = splitHiddenText(`${current.title}\n${current.body}`).visible;
  const { cause, ...description } = await requestDescription(services, {
    from: await openCommit(await stages.getTrees(), proof.baseCommit),
    to: change.tree,
    context: [
      ...buildTicketBlocks({ ticket: linkedTicket }, { images: false }),
      ...buildSection('earlier-description', truncateMiddle(earlierText, MAX_EARLIER_TEXT_CHARS)),
    ],
  });
  const fix = { ...description, risks: description.risks ?? '', confidence: 0 };
  const draft = await draftPullRequest(
    services,
    { ...state, ticket: linkedTicket ?? ticket, fix, change, proof, healRounds: undefined, editedByPerson: false },
    host,
    {
      // Without a URL the draft has no closing line. The rewrite keeps the existing one.
      ticket: { ...ticket, url: null },
      rewrite: { type: inferChangeType(ticket) ?? 'bug', rootCause: cause, usesTemplate },
    },
  );
  return draft.generated;
}

/**
 * Returns the title and body that describe the pull request's final code and keep the users' edits. Returns undefined if
 * they need no change. `heal` rewrites only text that Fixproof generated, and only after a push.
 */
export async function planRewrite(services: RewriteServices, host: CodeHost): Promise<PullRequestText | undefined> {
  const { journal, stages, reportProgress } = services;
  const { request, repository, pullRequest, published, change, pull } = journal.state;
  const isRevision = request.workflow === 'revise';
  if (!hasStagedTree(journal.state) || (!published && !isRevision)) return undefined;
  const { describesTree, hasGeneratedText, hasTicketMarker, mergePullRequestText } = await import(
    '../../integrations/hosts/pull-request-text.ts'
  );
  const earlier = await host.getPullRequest(pullRequest.number);
  const isCurrent = pull && describesTree(earlier.body, change?.tree ?? (await stages.getTrees()).baseTree);
  if (isCurrent || !(isRevision || request.comments || hasGeneratedText(earlier.body))) return undefined;

  const generated = await generateText(services, host, earlier, hasTicketMarker(earlier.body));
  if (!generated) return undefined;
  const range = `${await requireMergeBase(repository)}..${repository.baseCommit}`;
  const subjects = await runGit(repository.root, ['log', '--no-show-signature', '--format=%s', range, '--']);
  // A user may have edited the text during the proof.
  const current = await host.getPullRequest(pullRequest.number);
  const merged = mergePullRequestText(current, generated, {
    maxBodyLength: host.maxBodyLength,
    commitSubjects: subjects.split('\n'),
  });
  if (!merged) reportProgress('The description is too long to be rewritten without cutting a user’s text');
  return merged?.title === current.title && merged.body === current.body ? undefined : merged;
}
