import { toSingleLine } from '../../common/text/format.ts';
import { loadSettings } from '../../integrations/settings.ts';
import { canConnectAllModels } from '../../models/connect.ts';
import { type SetupResult, setUpEnvironment } from '../../operations/set-up-environment.ts';
import { formatTable } from '../../presentation/format.ts';
import { SETUP_STATUS_LABELS } from '../../presentation/labels.ts';
import { EXIT } from '../exit-codes.ts';
import { cleanUpOnInterrupt, interruptSignal } from '../interrupt.ts';
import { type CommonOptions, isAttended, printOutput, stripControlCharacters } from '../output.ts';
import { askConfirmation } from '../terminal/prompt.ts';

interface SetupOptions extends CommonOptions {
  allowFile?: string[];
  allowPort?: number[];
  reset?: boolean;
  yes?: boolean;
  sandbox: boolean;
}

const NEXT_STEPS =
  'Next: describe the environment in .fixproof/config.yaml, or run this again with an API key (a model proposes it), --allow-file .env or --allow-port PORT.';

function formatResult({ status, results, proposal, modelMessage }: SetupResult): string {
  const proposalLines = proposal?.isSaved
    ? ['Saved for you. To share it, add it to .fixproof/config.yaml:', proposal.yaml]
    : proposal && [
        'This proposal was not saved. To use it, add it to .fixproof/config.yaml:',
        proposal.yaml,
        ...proposal.results,
      ];
  const needsNextStep = (status === 'broken' || status === 'partial') && !proposal;
  return [SETUP_STATUS_LABELS[status], ...results, modelMessage, ...(proposalLines ?? []), needsNextStep && NEXT_STEPS]
    .filter(Boolean)
    .join('\n');
}

export async function run(_args: string[], options: SetupOptions): Promise<number> {
  const { repoPath, allowFile, allowPort, reset, yes = false } = options;
  const access = { settings: await loadSettings() };
  const printProgress = (text: string) => {
    if (options.output === 'human') process.stderr.write(`${stripControlCharacters(text)}\n`);
  };
  cleanUpOnInterrupt();
  const result = await setUpEnvironment(
    { repoPath, allowFiles: allowFile, allowPorts: allowPort, reset, noSandbox: !options.sandbox },
    {
      access,
      signal: interruptSignal,
      onFound: (rows) => printProgress(formatTable(rows)),
      onProgress: (text) => printProgress(toSingleLine(text, 120)),
      approveUnsandboxed: (commands, reason) =>
        askConfirmation([reason, ...commands].join('\n  '), 'Run these without a sandbox?'),
      approveModel: async (results) =>
        yes ||
        ((await canConnectAllModels(access)) &&
          (!isAttended() || (await askConfirmation(results.join('\n'), 'Ask a model to propose a setup?')))),
      approveProposal: async (yaml, results) =>
        yes || askConfirmation([yaml, ...results].join('\n'), 'Save this setup for the repository?'),
    },
  );
  printOutput(options, result, formatResult);
  return result.status === 'broken' ? EXIT.blocked : EXIT.ok;
}
