import type { ReviewFinding } from '../../src/journal/schema/review.ts';
import { listFindings } from '../../src/journal/selectors/findings.ts';
import type { RunState } from '../../src/journal/state.ts';
import { formatCount } from '../../src/presentation/format.ts';
import { useCommandSender } from '../host.ts';
import { LinkButton, Notice, PlainText, usePagination } from './primitives.tsx';
import { isChoosingFindings, FINDING_STATUS } from '../../src/presentation/labels.ts';

export function CodeLink({ path, line }: { path: string; line?: number }) {
  const sendCommand = useCommandSender();
  return (
    <LinkButton onClick={() => sendCommand('openCode', { path, line, side: 'base' })}>
      {line ? `${path}:${line}` : path}
    </LinkButton>
  );
}

function FindingNotice({ finding, state }: { finding: ReviewFinding; state: RunState }) {
  const sendCommand = useCommandSender();
  const { id, severity, title, problem, remedy, status, note } = finding;
  const isSelectable = isChoosingFindings(state) && status === 'open';
  const choice = isSelectable ? state.remarkChoices?.[id] : undefined;
  const { icon, tone, text } = FINDING_STATUS[choice ?? status];
  return (
    <Notice icon={icon} tone={tone}>
      <strong>{title}</strong>
      <p class="muted">
        {severity} · {text} · <CodeLink {...finding} />
      </p>
      {status !== 'fixed' && <PlainText text={`${problem} ${remedy}`} />}
      {note && <PlainText text={note} />}
      {isSelectable && (
        <div class="row">
          {choice !== 'fix' && (
            <LinkButton icon="wrench" onClick={() => sendCommand('fixFinding', { finding: id })}>
              Fix
            </LinkButton>
          )}
          {choice !== 'dismiss' && (
            <LinkButton icon="close" onClick={() => sendCommand('dismissFinding', { finding: id })}>
              Dismiss
            </LinkButton>
          )}
        </div>
      )}
    </Notice>
  );
}

export function FindingList({ state }: { state: RunState }) {
  const [visibleFindings, showMoreButton] = usePagination(listFindings(state), 10);
  const { summary = '', dropped } = state.inspection ?? {};
  return (
    <>
      <PlainText text={summary} />
      {visibleFindings.map((finding) => (
        <FindingNotice finding={finding} state={state} />
      ))}
      {showMoreButton}
      {!!dropped && (
        <p class="muted">Dropped {formatCount(dropped, 'finding')}: not in the code, too minor, or already reported.</p>
      )}
    </>
  );
}
