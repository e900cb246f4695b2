import { readSavedSetup, writeSavedSetup } from '../../environment/application/saved-setup.ts';
import type { StepContext } from '../engine/step-context.ts';
import { createProposalTurn, formatSetupConfig, type SetupProposal } from './proposal-turn.ts';
import { verifyTests } from './verify-tests.ts';

/** Asks a model for a setup, and saves it if the user approves. Returns whether the tests' environment changed. */
export async function setUpInRun(context: StepContext): Promise<boolean> {
  const { journal, frontend, stages, consent, models, gates, signal, reportProgress, loadProject } = context;
  const [trees, { config, playbook }] = await Promise.all([stages.getTrees(), loadProject()]);
  const options = {
    config,
    settings: frontend.settings,
    saved: readSavedSetup(trees.root),
    sandboxed: await consent.isSandboxed(),
    signal,
    onProgress: reportProgress,
  };
  // The user may have fixed the cause while the gate was open.
  const current = await verifyTests(trees, options);
  if (current.status === 'ready' || current.status === 'partial') return true;
  const proposal =
    options.sandboxed || journal.state.request.noSandbox
      ? await models.ask<SetupProposal>('fix', {
          ...(await createProposalTurn(trees, options, current)),
          system: playbook.setup,
        })
      : { reason: 'A model’s proposal is verified only in the sandbox.' };
  if ('reason' in proposal) {
    await gates.confirm('setup-failed', {
      kind: 'command',
      title: 'No setup was found. Continue without tests?',
      detail: proposal.reason,
    });
    return false;
  }
  const { choice } = await gates.ask('setup-save', {
    kind: 'command',
    title: 'Save this setup for the repository?',
    detail: [await formatSetupConfig(proposal.config), ...proposal.verification.results].join('\n'),
  });
  if (choice === 'approve') writeSavedSetup(trees.root, { ...options.saved, ...proposal.config });
  return choice === 'approve';
}
