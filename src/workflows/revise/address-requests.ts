import { buildSection, buildTicketBlocks, formatChangeRequest, wrapInTag } from '../../agent/prompts.ts';
import type { MessageBlock } from '../../common/message.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import { isAncestor, requireMergeBase } from '../../git/ancestry.ts';
import type { ChangeRequest } from '../../journal/schema/revise.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { RunState } from '../../journal/state.ts';
import { createSavepoint } from '../delivery/commits.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { Halt, isRecoverableHalt, type Transition } from '../engine/transition.ts';
import { createBranchTask } from '../model/branch-task.ts';
import type { CodingTask } from '../model/coding-agent.ts';
import { buildPatchBlocks, diffReadablePaths, openCommit } from '../model/diff-blocks.ts';
import { formatAndGuard } from '../steps/fix.ts';

const MAX_OVERVIEW_CHARS = 20_000;

type RevisionState = StateWith<RunState, 'repository' | 'ticket'>;
type RevisionServices = Services<
  'journal' | 'execution' | 'codingAgent' | 'locator' | 'stages' | 'commands' | 'guard' | 'loadProject',
  RevisionState
>;

export const listOpenRequests = ({ changeRequests = [] }: Pick<RunState, 'changeRequests'>): ChangeRequest[] =>
  changeRequests.filter(({ status }) => status === 'open');

/** Tells the model what has happened to the base branch, so that it does not claim to have resolved a conflict. */
async function describeBaseBranch({ repository, update }: RevisionState): Promise<string> {
  const { root, baseCommit, trustedCommit = baseCommit } = repository;
  if (await isAncestor(root, trustedCommit, baseCommit))
    return update?.note ?? 'The branch is up to date with its base.';
  const cause = update?.note ?? 'The base branch has moved, and `fixproof revise` merges it.';
  return `${cause} You cannot merge it or resolve its conflicts here: answer such a request with \`needs-human\`.`;
}

async function buildPullRequestBlocks(services: RevisionServices, brief: boolean): Promise<MessageBlock[]> {
  const { state } = services.journal;
  const [trees, { policy }] = await Promise.all([services.stages.getTrees(), services.loadProject()]);
  const forkTree = await openCommit(trees, await requireMergeBase(state.repository));
  const requests = listOpenRequests(state);
  const overview = requests.length > 1 ? requests.map(formatChangeRequest).join('\n\n') : '';
  return [
    ...buildTicketBlocks({ ticket: state.linkedTicket }, { images: !brief }),
    ...buildTicketBlocks({ ticket: state.ticket }, { images: false }),
    ...buildPatchBlocks(await diffReadablePaths(trees, forkTree, trees.baseTree, policy), brief, 'pull-request-diff'),
    ...buildSection('base-branch', await describeBaseBranch(state)),
    ...buildSection('all-requests', truncateMiddle(overview, MAX_OVERVIEW_CHARS)),
  ];
}

function createRevisionTask(services: RevisionServices): CodingTask {
  const locations = listOpenRequests(services.journal.state);
  const task = createBranchTask(services, { promptName: 'revise', blocks: [], locations });
  return {
    ...task,
    shouldCache: locations.length > 1 || undefined,
    buildContext: async (brief) => [
      ...(await buildPullRequestBlocks(services, brief)),
      ...(await task.buildContext(brief)),
    ],
  };
}

/** Returns the transition that records the `result` of `request`, and continues with the next request. */
function settleRequest(state: RunState, request: ChangeRequest, result: Partial<ChangeRequest>, data: RunData) {
  const changeRequests = state.changeRequests?.map((each) =>
    each.key === request.key ? { ...each, ...result } : each,
  );
  return { goTo: 'fix', data: { ...data, changeRequests, rounds: {} } } satisfies Transition;
}

function formatRequestPrompt(request: ChangeRequest): string {
  const task = request.answeredTree
    ? 'The code has changed since you answered this. Answer it again in full, for the code as it is now:'
    : 'Handle only this now:';
  return `${task}\n${wrapInTag('request', formatChangeRequest(request))}`;
}

/** Returns a transition that opens the requests whose answers predate an edit, if there are any. */
function reopenOutdatedAnswers({ changeRequests = [], change }: RunState): Transition | undefined {
  const isOutdated = ({ status, answeredTree, isReplyPosted }: ChangeRequest) =>
    status === 'answered' && !isReplyPosted && answeredTree !== change?.tree;
  if (!changeRequests.some(isOutdated)) return undefined;
  const reopened = changeRequests.map((each) => (isOutdated(each) ? { ...each, status: 'open' as const } : each));
  return { goTo: 'fix', data: { changeRequests: reopened } };
}

/** Gives the model one turn for `request`. It counts as fixed only if that turn edits files, which become its commit. */
async function addressRequest(services: RevisionServices, request: ChangeRequest, conversation: string) {
  const { journal, execution, codingAgent, stages, loadProject } = services;
  const trees = await stages.getTrees();
  const startTree = journal.state.floor ?? trees.baseTree;
  try {
    const feedback = execution.feedback || formatRequestPrompt(request);
    const fix = await codingAgent.requestFix({ conversation, task: createRevisionTask(services), feedback });
    journal.record({ fix });
    const retryTransition = await formatAndGuard(services);
    if (retryTransition) return retryTransition;

    const { change, ticket, linkedTicket = ticket } = journal.state;
    if (!change || change.tree === startTree) throw new Halt({ outcome: 'blocked', reason: 'No file was changed.' });
    const paths = (await trees.listChanges(change.tree, startTree)).map(({ path }) => path);
    const savepoint = await createSavepoint(
      { ...journal.state, ticket: linkedTicket, fix, change },
      { key: request.key, subjectTemplate: (await loadProject()).config.commit },
    );
    return settleRequest(journal.state, request, { status: 'fixed', reply: fix.changes, paths }, savepoint);
  } catch (error) {
    if (!isRecoverableHalt(error)) throw error;
    const { outcome, reason, questions = [] } = error.result;
    const status = outcome === 'nothing-to-do' ? 'answered' : 'not-done';
    const reply = [reason, ...questions].join('\n\n');
    return settleRequest(
      journal.state,
      request,
      { status, reply, answeredTree: startTree },
      { change: await stages.stageTree(startTree) },
    );
  }
}

/**
 * The body of a fix step: handles the next open request, or else the step's feedback on all edits. Returns undefined once
 * nothing is left to do. All turns share `conversation`, so the pull request's diff is sent once.
 */
export async function addressRequests(
  services: RevisionServices,
  conversation: string,
): Promise<Transition | undefined> {
  const { journal, execution, codingAgent } = services;
  const [request] = listOpenRequests(journal.state);
  if (request) return addressRequest(services, request, conversation);
  const { feedback } = execution;
  if (!feedback) return reopenOutdatedAnswers(journal.state);
  try {
    const task = { ...createRevisionTask(services), allowsNoChange: true };
    journal.record({ fix: await codingAgent.requestFix({ conversation, task, feedback }) });
  } catch (error) {
    // The edits remain undelivered, even if the model answered that no change is needed.
    throw isRecoverableHalt(error) ? new Halt({ ...error.result, outcome: 'needs-person' }) : error;
  }
  return formatAndGuard(services);
}
