import type { ProofProgress } from '../../src/journal/schema/proof.ts';
import { formatProofProgress } from '../../src/journal/selectors/proof-scope.ts';
import { Icon, Notice, PlainText } from './primitives.tsx';

/** Shows a proof that is still running. It is not a live region, because it changes every few seconds. */
export function ProofProgressView({ progress }: { progress: ProofProgress }) {
  return (
    <>
      {progress.evidence && (
        <Notice icon="beaker" tone="working">
          <strong>Reproduced</strong>
          <PlainText text={`${progress.evidence} The other tests are running.`} />
        </Notice>
      )}
      <p class="muted" aria-live="off">
        <Icon name="loading" /> {formatProofProgress(progress)}
      </p>
    </>
  );
}
