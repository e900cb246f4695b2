import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import type { Settings } from '../../config/schema.ts';
import { GENERAL_DELIVERY_MODES } from '../../journal/constants.ts';
import { defineMcpTool, type McpOptions, type McpTool } from './tool.ts';

const createTextSchema = (description: string) =>
  z.string().check(
    z.describe(description),
    z.refine((value) => !!value.trim(), 'must not be empty'),
  );
const ticket = createTextSchema('An issue URL, a short form such as "#42", a file, or the text itself.');

async function pinTicket(input: string, repoPath: string): Promise<string> {
  // stdin carries the MCP protocol, so it cannot supply a ticket.
  if (/^(-|\/dev\/.*|\/proc\/.*)$/.test(input.trim()))
    throw new FixproofError('usage', 'Give the ticket’s text itself.');
  return (await import('../../integrations/tickets/tickets.ts')).resolveTicketInput(input, repoPath);
}

const createLocateTool = ({ repoPath }: McpOptions) =>
  defineMcpTool({
    name: 'locate',
    description: 'Rank the committed files that an issue concerns. Fast, and uses no model.',
    input: z.object({ ticket, top: z.optional(z.int().check(z.gte(1), z.lte(100))) }),
    readOnly: true,
    async run({ ticket, top = 10 }, { frontend, signal }) {
      const { locateTicket } = await import('../../operations/locate-ticket.ts');
      const data = {
        files: await locateTicket(repoPath, await pinTicket(ticket, repoPath), frontend, { top, signal }),
      };
      return { texts: [JSON.stringify(data)], data };
    },
  });

const createProveTool = ({ repoPath }: McpOptions) =>
  defineMcpTool({
    name: 'prove',
    description:
      'Evaluate a change by running the tests with and without it in a sandbox: by default the uncommitted work. Verdicts, worst first: failing, weakened (tests were removed, skipped or loosened), unchecked, no-regressions, proven (a test fails without the change and passes with it).',
    input: z.object({
      patch: z.optional(createTextSchema('Evaluate this unified diff instead.')),
      head: z.optional(createTextSchema('Evaluate this branch or commit instead.')),
      base: z.optional(createTextSchema('What `patch` or `head` is compared with.')),
    }),
    readOnly: true,
    async run({ patch, head, base }, { frontend, noSandbox, signal, onProgress }) {
      const [{ proveChange }, { formatProofText }, { createUncommittedPatch }] = await Promise.all([
        import('../../operations/prove-change.ts'),
        import('../../proof/report.ts'),
        import('../../operations/workspace-dispatcher.ts'),
      ]);
      if (patch && head) throw new FixproofError('usage', 'Give either `patch` or `head`.');
      if (base && !patch && !head) throw new FixproofError('usage', '`base` needs `patch` or `head`.');
      const change = head ? undefined : patch ? Buffer.from(patch) : await createUncommittedPatch(repoPath, frontend);
      if (change?.length === 0)
        throw new FixproofError('usage', 'There is no uncommitted work. Give `head` to evaluate commits.');
      const proof = await proveChange(
        { repoPath, patch: change, head, base, noSandbox },
        { settings: frontend.settings, signal, onProgress, approveUnsandboxed: async () => false },
      );
      return { texts: [formatProofText(proof)], data: proof };
    },
  });

/** Fails before any model request, with a message that the calling agent can relay to the user. */
function assertNoEditorModels({ models }: Settings): void {
  const step = (['classify', 'investigate', 'fix', 'review'] as const).find(
    (name) => models[name].provider === 'vscode',
  );
  if (!step) return;
  throw new FixproofError(
    'bad-config',
    `The ${step} step uses the editor’s model ${models[step].model}, which this server cannot reach. Tell the user to resolve the issue from Fixproof’s view in the editor, or to pick another provider with "Fixproof: Choose Model".`,
  );
}

const createResolveTool = ({ repoPath, team }: McpOptions) =>
  defineMcpTool({
    name: 'resolve',
    description:
      'Have Fixproof fix an issue in a private copy, prove and review the fix, and deliver it. Takes minutes and uses the user’s model. The checkout is not touched. A run that needs input stops: tell the user, who goes on with "fixproof resume RUN" or in the editor.',
    input: z.object({
      ticket,
      deliver: z.optional(
        z
          .enum(GENERAL_DELIVERY_MODES)
          .check(z.describe('A local branch (the default), a patch, or a draft pull request.')),
      ),
      base: z.optional(createTextSchema('The branch or commit to start from; by default the remote’s default branch.')),
    }),
    readOnly: false,
    async run({ ticket, deliver = 'branch', base }, { frontend, noSandbox, signal, onProgress }) {
      assertNoEditorModels(frontend.settings);
      const [{ startRun }, { buildRunResult }] = await Promise.all([
        import('../../workflows/launch.ts'),
        import('../../journal/selectors/result.ts'),
      ]);
      const request = { ticket: await pinTicket(ticket, repoPath), repoPath, base, deliver, team, noSandbox };
      signal.throwIfAborted();
      const { journal, finished } = await startRun(
        { workflow: 'resolve', autonomy: 'full-auto', ...request },
        { ...frontend, attended: false },
      );
      const stop = () => journal.append({ type: 'stop-requested' });
      const unsubscribe = journal.subscribe((event) => {
        if (event.type === 'step-entered') onProgress(event.step);
        if (event.type === 'progress') onProgress(event.text);
      });
      signal.addEventListener('abort', stop);
      if (signal.aborted) stop();
      const data = buildRunResult(await finished);
      signal.removeEventListener('abort', stop);
      unsubscribe();
      return { texts: [JSON.stringify(data)], data, isError: data.outcome === 'failed' };
    },
  });

export const createCoreTools = (options: McpOptions): McpTool[] => [
  createLocateTool(options),
  createProveTool(options),
  createResolveTool(options),
];
