import { useEffect, useRef, useState } from 'preact/hooks';
import { computeConfidence } from '../../src/journal/selectors/confidence.ts';
import type { Autonomy } from '../../src/journal/constants.ts';
import { isWorking, type RunState } from '../../src/journal/state.ts';
import { formatCount, formatUsageCost, formatDuration } from '../../src/presentation/format.ts';
import { OutcomeCard } from '../components/outcome-card.tsx';
import { GateCard } from '../components/gate-card.tsx';
import { HealSummary } from '../components/heal-summary.tsx';
import { useCommandSender } from '../host.ts';
import { LinkButton, BulletList, Icon, Notice, StatusLine } from '../components/primitives.tsx';
import type { RunHostState } from '../../src/presentation/protocol.ts';
import { Timeline } from '../components/timeline.tsx';
import { Button, Dropdown } from '../components/toolkit.tsx';
import { AUTONOMY_LABELS, canStop, getRunStatus, getRunTitle } from '../../src/presentation/labels.ts';
import type { TranscriptEntry } from '../../src/presentation/transcript.ts';
import { MessageBox } from '../components/message-box.tsx';
import { Transcript } from '../components/transcript.tsx';

const AUTONOMY_OPTIONS = Object.entries(AUTONOMY_LABELS).map(
  ([level, { label }]) => [level, label] as [Autonomy, string],
);

function UsageSummary({ state, ticking }: { state: RunState; ticking: boolean }) {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = ticking ? setInterval(() => setNow(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [ticking]);
  const cost = formatUsageCost(state.usage, { compact: true });
  const elapsed = formatDuration(state.ms + (ticking ? Math.max(0, now - state.updatedAt) : 0));
  const usageLabels = state.request.replay
    ? ['replayed model', 'no cost']
    : [cost, formatCount(state.usage.requests, 'request')];
  return <p class="muted">{[elapsed, ...usageLabels].join(' · ')}</p>;
}

function Questions({ entries, isAnswering }: { entries: TranscriptEntry[]; isAnswering: boolean }) {
  if (!entries.length) return null;
  return (
    <section class="section" aria-label="Questions" aria-live="polite">
      <h2>Questions</h2>
      <Transcript entries={entries} initialCount={4} isActive={false} />
      {isAnswering && (
        <p class="muted">
          <Icon name="loading" tone="working" /> Answering
        </p>
      )}
    </section>
  );
}

/** Keeps the newest entry in view, except between the user's scrolling or clicking and their next message. */
function useFollowedScroll(transcript: TranscriptEntry[], { visit, gate, ending }: RunState, partialText: string) {
  const main = useRef<HTMLElement>(null);
  const isFollowing = useRef(true);
  const last = transcript.at(-1);
  useEffect(() => {
    isFollowing.current = true;
  }, [visit?.number, transcript.findLast(({ kind }) => kind === 'user')?.id]);
  useEffect(() => {
    if (!isFollowing.current || ((gate || ending) && last?.section !== 'questions' && last?.kind !== 'user')) return;
    const selector = partialText ? '[aria-busy]' : `[data-entry="${last?.id}"]`;
    main.current?.querySelector(selector)?.scrollIntoView({ block: 'nearest' });
  }, [last?.id, partialText]);
  const stopFollowing = () => (isFollowing.current = false);
  return { ref: main, onWheel: stopFollowing, onPointerDown: stopFollowing, onKeyDown: stopFollowing };
}

interface RunPageProps {
  state: RunState;
  transcript: TranscriptEntry[];
  hostState: RunHostState;
}

export function RunPage({ state, transcript, hostState }: RunPageProps) {
  const scrollProps = useFollowedScroll(transcript, state, hostState.partialText);
  const sendCommand = useCommandSender();
  const { gate, ending, escalations } = state;
  const { owned, otherWaitingRunIds } = hostState;
  const { revises: revisedRunId } = state.request;
  const confidence = computeConfidence(state);
  return (
    <>
      <header>
        <h1>{getRunTitle(state)}</h1>
        <div class="space-between">
          <StatusLine status={getRunStatus(state, owned)} />
          <UsageSummary state={state} ticking={owned && isWorking(state)} />
        </div>
        {canStop(state) && (
          <div class="field">
            <Dropdown
              label="Autonomy"
              value={state.autonomy}
              options={AUTONOMY_OPTIONS}
              onChange={(autonomy) => sendCommand('changeAutonomy', { autonomy })}
            />
            <Button onClick={() => sendCommand('stop')}>Stop</Button>
          </div>
        )}
        {!!otherWaitingRunIds[0] && (
          <LinkButton
            icon="arrow-right"
            onClick={() => sendCommand('showRun', { run: otherWaitingRunIds[0] as string })}
          >
            {formatCount(otherWaitingRunIds.length, 'other run')} waiting for you
          </LinkButton>
        )}
      </header>
      <main tabIndex={0} {...scrollProps}>
        {revisedRunId && (
          <LinkButton icon="arrow-left" onClick={() => sendCommand('showRun', { run: revisedRunId })}>
            Show the run that this revises
          </LinkButton>
        )}
        {state.request.replay && (
          <Notice icon="play-circle" tone="working">
            <strong>This is a replay.</strong> Only the model’s replies are recorded; the tests, diffs and commit are
            real.
          </Notice>
        )}
        {!!escalations?.length && (
          <Notice icon="warning" tone="waiting">
            <strong>Why this needs your review</strong>
            <BulletList items={escalations} />
          </Notice>
        )}
        <Timeline state={state} transcript={transcript} hostState={hostState} />
        <HealSummary state={state} isWorking={owned && isWorking(state)} />
        <Questions
          entries={transcript.filter(({ section }) => section === 'questions')}
          isAnswering={hostState.isAnswering}
        />
        <div class="section">
          {confidence !== null && (
            <p class="muted">
              <Icon name="comment" /> The model’s own confidence is {Math.round(confidence * 100)}%. That is an opinion;
              only the proof counts.
            </p>
          )}
          {state.usage.requests > 0 && (
            <LinkButton icon="comment-discussion" onClick={() => sendCommand('openTranscript')}>
              Read the prompts and replies
            </LinkButton>
          )}
        </div>
      </main>
      {gate && <GateCard key={gate.id} gate={gate} state={state} />}
      {!gate && (ending || !owned) && <OutcomeCard state={state} hostState={hostState} />}
      <MessageBox state={state} hostState={hostState} />
    </>
  );
}
