import { useEffect, useRef, useState } from 'preact/hooks';
import type { StepName } from '../../src/journal/constants.ts';
import type { RunState, StepState } from '../../src/journal/state.ts';
import { formatDuration } from '../../src/presentation/format.ts';
import { useCommandSender } from '../host.ts';
import { Icon } from './primitives.tsx';
import type { RunHostState, StatusLabel } from '../../src/presentation/protocol.ts';
import { STEP_RESULTS } from './step-results.tsx';
import { STEP_LABELS, VERDICT_STATUS } from '../../src/presentation/labels.ts';
import type { TranscriptEntry } from '../../src/presentation/transcript.ts';
import { Transcript } from './transcript.tsx';

const MAX_LIVE_ENTRIES = 12;

const STEP_ICONS: Record<StepState['status'], [icon: string, tone: StatusLabel['tone']]> = {
  pending: ['circle-large', 'idle'],
  running: ['loading', 'working'],
  waiting: ['circle-large-filled', 'waiting'],
  done: ['pass', 'good'],
  stopped: ['stop-circle', 'idle'],
};

/** Returns the steps that are expanded by default: the current one, and those that its decision depends on. */
function getExpandedSteps({
  visit,
  proof,
  classification,
  remarks: findings,
  healRounds,
  changeRequests,
}: RunState): (StepName | undefined)[] {
  const step = visit?.step;
  if (healRounds && step !== 'approve') return [step];
  if (changeRequests && step !== 'approve') return ['comments', step];
  if (findings && step !== 'approve') return ['inspect', step];
  if (step === 'approve' || step === 'deliver' || step === 'report') {
    return proof ? ['prove', 'approve'] : [classification ? 'classify' : 'intake', 'investigate'];
  }
  return [step];
}

function getStepIcon(
  { name, status }: StepState,
  { proof, hiddenText }: RunState,
  owned: boolean,
): [string, StatusLabel['tone']] {
  if (name === 'intake' && status === 'done' && hiddenText?.length) return ['warning', 'waiting'];
  const verdict = name === 'prove' && status === 'done' && proof && VERDICT_STATUS[proof.verdict].tone;
  // A check mark next to "Failing" would suggest success.
  if (verdict === 'bad' || verdict === 'waiting') return [verdict === 'bad' ? 'error' : 'warning', verdict];
  return STEP_ICONS[status === 'running' && !owned ? 'stopped' : status];
}

interface TimelineProps {
  state: RunState;
  transcript: TranscriptEntry[];
  hostState: RunHostState;
}

function TimelineStep({ step, state, transcript, hostState }: TimelineProps & { step: StepState }) {
  const [expandedOverride, setExpandedOverride] = useState<boolean>();
  const { name, status, visits, ms, model } = step;
  const sendCommand = useCommandSender();
  const { summary, details } = STEP_RESULTS[name](state, hostState, sendCommand) ?? {};
  const current = state.visit?.step === name && status !== 'done';
  const entries = transcript.filter(({ section }) => section === name);
  const partialText = current ? hostState.partialText : '';
  const hasBody = !!details || entries.length > 0 || !!partialText;
  // The model's reply to the user's last message stays visible when the run moves on.
  const hasLastMessage =
    transcript.findLast(({ kind, section }) => kind === 'user' && section !== 'questions')?.section === name;
  const open = hasBody && (expandedOverride ?? (hasLastMessage || getExpandedSteps(state).includes(name)));
  const isInProgress = current && state.gate?.kind !== 'step';
  const [icon, tone] = getStepIcon(step, state, hostState.owned);

  useEffect(() => {
    if (current) setExpandedOverride(undefined);
  }, [current, state.gate?.id]);

  return (
    <li class={`step is-${status}`} aria-current={current ? 'step' : undefined}>
      <h2>
        <button type="button" disabled={!hasBody} aria-expanded={open} onClick={() => setExpandedOverride(!open)}>
          <Icon name={icon} tone={tone} />
          <span class="name">{STEP_LABELS[name].title}</span>
          <span class="visually-hidden">, {status}, </span>
          <span class="muted summary">{summary}</span>
          <span class="muted">{ms >= 1000 && status !== 'running' && formatDuration(ms)}</span>
          {hasBody && <Icon name={open ? 'chevron-down' : 'chevron-right'} />}
        </button>
      </h2>
      {open && (
        <div class="step-body">
          {details}
          <Transcript
            key={isInProgress}
            entries={entries}
            initialCount={isInProgress || !details ? MAX_LIVE_ENTRIES : 0}
            isActive={current && hostState.owned && !state.ending}
            partialText={partialText}
          />
          {model && <p class="muted">{visits > 1 ? `${model}, ${visits} rounds` : model}</p>}
        </div>
      )}
    </li>
  );
}

export function Timeline({ state, transcript, hostState }: TimelineProps) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    // If the current step and the first expanded step do not both fit, scroll to the earlier one.
    for (const name of [state.visit?.step, getExpandedSteps(state)[0]]) {
      list.current?.children[state.steps.findIndex((step) => step.name === name)]?.scrollIntoView({ block: 'nearest' });
    }
  }, [state.visit?.number, state.gate?.id, state.ending?.outcome]);
  return (
    <ol ref={list} class="timeline" aria-label="Steps">
      {state.steps.map((step) => (
        <TimelineStep key={step.name} step={step} state={state} transcript={transcript} hostState={hostState} />
      ))}
    </ol>
  );
}
