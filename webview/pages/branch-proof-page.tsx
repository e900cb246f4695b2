import { formatDuration } from '../../src/presentation/format.ts';
import { useCommandSender } from '../host.ts';
import { LinkButton, ActivityLog, Notice, PlainText, StatusLine } from '../components/primitives.tsx';
import { ProofProgressView } from '../components/proof-progress.tsx';
import { ProofTable } from '../components/proof-table.tsx';
import type { BranchProof } from '../../src/presentation/protocol.ts';
import { Button } from '../components/toolkit.tsx';

export function BranchProofPage({ branch }: { branch: BranchProof }) {
  const sendCommand = useCommandSender();
  const { root, base, title, lines, proof, error } = branch;
  const running = !proof && !error;
  return (
    <>
      <header>
        <h1>{title}</h1>
        <div class="space-between">
          {running && <StatusLine status={{ tone: 'working', text: 'Running the tests' }} />}
          {proof && <p class="muted">{formatDuration(proof.seconds * 1000)} · no model was used</p>}
          <Button onClick={() => (running ? sendCommand('stopProof') : sendCommand('proveBranch', { root, base }))}>
            {running ? 'Stop' : 'Prove again'}
          </Button>
        </div>
      </header>
      <main class="stack" tabIndex={0} aria-live="polite">
        {error && (
          <Notice icon="error" tone="bad">
            <PlainText text={error} />
          </Notice>
        )}
        {running && branch.progress && <ProofProgressView progress={branch.progress} />}
        {proof && (
          <ProofTable
            proof={proof}
            openTest={(path, line) => sendCommand('openFile', { file: `${root}/${path}`, line })}
          />
        )}
        {proof?.scope?.complete === false && !branch.full && (
          <LinkButton icon="run-all" onClick={() => sendCommand('proveBranch', { root, base, full: true })}>
            Run every test
          </LinkButton>
        )}
        {!running && (
          <LinkButton icon="git-compare" onClick={() => sendCommand('proveBranch', { root, askForBase: true })}>
            Compare with another base…
          </LinkButton>
        )}
        <ActivityLog lines={lines} newest={running ? 10 : 0} />
      </main>
    </>
  );
}
