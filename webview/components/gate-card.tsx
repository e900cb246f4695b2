import { useState } from 'preact/hooks';
import type { ChangeType } from '../../src/journal/constants.ts';
import type { Gate, GateDecision } from '../../src/journal/schema/events.ts';
import type { RunState } from '../../src/journal/state.ts';
import { formatCount } from '../../src/presentation/format.ts';
import { listGateActions } from '../../src/presentation/gate-actions.ts';
import { CHANGE_TYPE_LABELS, VERDICT_STATUS } from '../../src/presentation/labels.ts';
import { useCommandSender } from '../host.ts';
import { OpenAllChanges } from './changed-files.tsx';
import { DraftEditor, getDraftEdits } from './draft-editor.tsx';
import { DiffView, FooterCard, LinkButton, Notice, PlainText, StatusLine } from './primitives.tsx';
import { Button, Checkbox, Dropdown } from './toolkit.tsx';

function DecisionButtons({ gate, state }: { gate: Gate; state: RunState }) {
  const sendCommand = useCommandSender();
  const [type, setType] = useState(state.classification?.type ?? 'bug');
  const [remember, setRemember] = useState(false);
  const offers = new Set(gate.offers);
  const { approve, alternatives, rejectLabel, isApprovalPrimary, publicEffect } = listGateActions(gate, state);
  const decide = (decision: GateDecision) => sendCommand('decide', { gate: gate.id, decision });
  const approveWith = (decision: GateDecision) =>
    decide({
      ...decision,
      ...(offers.has('change-type') && { type }),
      ...(remember && { remember }),
      edits: getDraftEdits(state.id, gate),
    });
  return (
    <>
      {offers.has('change-type') && (
        <div class="field">
          Treat it as
          <Dropdown<ChangeType>
            label="Type"
            value={type}
            options={Object.entries(CHANGE_TYPE_LABELS) as [ChangeType, string][]}
            onChange={setType}
          />
        </div>
      )}
      {offers.has('remember') && (
        <Checkbox checked={remember} onChange={setRemember}>
          Remember for this repository
        </Checkbox>
      )}
      <div class="buttons">
        <Button primary={isApprovalPrimary} onClick={() => approveWith(approve.decision)}>
          {approve.label}
        </Button>
        <Button onClick={() => decide({ choice: 'reject' })}>{rejectLabel}</Button>
      </div>
      {publicEffect && <p class="muted">{publicEffect}</p>}
      <div class="row">
        {alternatives.map(({ icon, label, decision }) => (
          <LinkButton icon={icon} onClick={() => approveWith(decision)}>
            {label}
          </LinkButton>
        ))}
      </div>
    </>
  );
}

function GateDetail({ gate, state }: { gate: Gate; state: RunState }) {
  const { kind, step, detail, diff, drafts } = gate;
  if (drafts?.length)
    return (
      <>
        {drafts.map((draft) => (
          <DraftEditor key={draft.name} runId={state.id} gate={gate} draft={draft} />
        ))}
      </>
    );
  if (kind === 'step' && step === 'update') return <DiffView diff={detail ?? ''} />;
  const isVerbatim = kind === 'command' || (kind === 'step' && (step === 'deliver' || step === 'report'));
  return (
    <>
      {detail && (isVerbatim ? <code class="block">{detail}</code> : <PlainText text={detail} />)}
      {diff && <DiffView diff={diff} />}
    </>
  );
}

export function GateCard({ gate, state }: { gate: Gate; state: RunState }) {
  const step = gate.kind === 'step' ? gate.step : undefined;
  const verdict = step === 'approve' ? state.proof?.verdict : undefined;
  const isInTimeline = verdict === 'proven' || step === 'classify';
  return (
    <FooterCard label="Your decision" tone="waiting">
      <h2>
        <span role="alert">{gate.title}</span>
      </h2>
      {verdict && (
        <div class="space-between">
          <StatusLine status={VERDICT_STATUS[verdict]} />
          <OpenAllChanges />
        </div>
      )}
      {verdict === 'proven' && !!state.readdedHunks?.length && (
        <Notice icon="warning" tone="waiting">
          The model has restored {formatCount(state.readdedHunks.length, 'hunk')} that you rejected.
        </Notice>
      )}
      {gate.detail && !isInTimeline && (
        <div class={gate.drafts || gate.diff ? 'detail tall' : 'detail'} tabIndex={0}>
          <GateDetail gate={gate} state={state} />
        </div>
      )}
      <DecisionButtons gate={gate} state={state} />
    </FooterCard>
  );
}
