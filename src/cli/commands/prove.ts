import { createReadStream } from 'node:fs';
import { getSystemErrorCode, FixproofError, getErrorMessage } from '../../common/errors.ts';
import { readStreamWithLimit } from '../../common/files/read-stream.ts';
import { loadSettings } from '../../integrations/settings.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { formatProofText } from '../../proof/report.ts';
import { type ChangeProof, type ProveRequest, proveChange } from '../../operations/prove-change.ts';
import { EXIT } from '../exit-codes.ts';
import { cleanUpOnInterrupt, interruptSignal } from '../interrupt.ts';
import { type CommonOptions, printOutput } from '../output.ts';
import { ProofStatusDisplay } from '../terminal/proof-status.ts';
import { askConfirmation } from '../terminal/prompt.ts';

type ProveOptions = CommonOptions &
  Pick<ProveRequest, 'head' | 'base' | 'hunks' | 'full'> & { patch?: string; sandbox: boolean };

const MAX_PATCH_MB = 100;

async function readPatch(file: string): Promise<Buffer> {
  const stream = file === '-' ? process.stdin : createReadStream(file);
  const patch = await readStreamWithLimit(stream, MAX_PATCH_MB * 2 ** 20).catch((error: unknown) => {
    const cause =
      { ENOENT: 'there is no such file', EISDIR: 'it is a directory' }[getSystemErrorCode(error) ?? ''] ??
      getErrorMessage(error);
    throw new FixproofError('usage', `The patch ${file} cannot be read: ${cause}.`);
  });
  if (!patch) throw new FixproofError('too-large', `The patch is larger than ${MAX_PATCH_MB} MB.`);
  return patch;
}

const confirmCommands = (reason: string, commands: string[], question: string) =>
  askConfirmation([reason, ...commands].join('\n  '), question);

function formatChangeProof(proof: ChangeProof): string {
  const hunks = (proof.hunks ?? []).map(({ path, line, neededBy }) => {
    const need = neededBy
      ? neededBy.length
        ? `needed by ${toSingleLine(neededBy.join(', '))}`
        : 'no test needs it'
      : 'not tried in time';
    return `  ${path}:${line}: ${need}`;
  });
  const logs = proof.checks
    .filter(({ after, log }) => log && after !== 'passed' && proof.verdict !== 'proven')
    .map(({ log }) => `Log: ${log}`);
  return [formatProofText(proof), ...(hunks.length ? ['Hunks:', ...hunks] : []), ...logs].join('\n');
}

export async function run(_args: string[], options: ProveOptions): Promise<number> {
  const { repoPath, head, base, hunks } = options;
  const patch = options.patch === undefined ? undefined : await readPatch(options.patch);
  const display = options.output === 'human' ? new ProofStatusDisplay() : undefined;
  cleanUpOnInterrupt();
  const proof = await proveChange(
    { repoPath, patch, head, base, hunks, full: options.full, noSandbox: !options.sandbox },
    {
      settings: await loadSettings(),
      signal: interruptSignal,
      onProgress: (text) => display?.showLine(text),
      onStatus: display?.showStatus,
      approveUnsandboxed: (commands, reason) => confirmCommands(reason, commands, 'Run these without a sandbox?'),
      approveInstall: (commands, declared) =>
        confirmCommands(`The change declares: ${toSingleLine(declared)}`, commands, 'Run these with the network?'),
    },
  ).finally(() => display?.clear());
  printOutput(options, proof, formatChangeProof);
  return proof.verdict === 'proven' || proof.verdict === 'no-regressions' ? 0 : EXIT.blocked;
}
