import type { HealRound } from '../../src/journal/schema/heal.ts';
import {
  type HealFixRow,
  listHealFixes,
  computeHealScore,
  formatIgnoredFailures,
} from '../../src/journal/selectors/heal.ts';
import type { RunState } from '../../src/journal/state.ts';
import { formatCount } from '../../src/presentation/format.ts';
import { CodeLink } from './findings.tsx';
import { BulletList, Icon, Notice, usePagination } from './primitives.tsx';
import type { StatusLabel } from '../../src/presentation/protocol.ts';
import { CI_STATUS, TONE_ICONS } from '../../src/presentation/labels.ts';

const FIX_TONES: Record<HealFixRow['status'], StatusLabel['tone']> = {
  fixed: 'good',
  'awaiting CI': 'waiting',
  open: 'bad',
  answered: 'good',
  'not-done': 'bad',
};
const SOURCE_LABELS = { local: '', ci: ', only in CI', reviewer: ', from a reviewer' };

function getRoundTone({ failures, cured, ci }: HealRound, isWorking: boolean): StatusLabel['tone'] {
  if (ci && ci !== 'none') return CI_STATUS[ci].tone;
  if (!cured) return isWorking ? 'working' : 'idle';
  return cured.length < failures.length ? 'bad' : 'good';
}

function RoundNotice({ round, state, isWorking }: { round: HealRound; state: RunState; isWorking: boolean }) {
  const { number, failures, cured, title, ci } = round;
  const tone = getRoundTone(round, isWorking);
  const details = [
    formatCount(failures.length, 'failure'),
    cured && `${cured.length} fixed`,
    state.commitIds?.[number]?.slice(0, 7),
    ci && CI_STATUS[ci].text,
  ];
  return (
    <Notice icon={TONE_ICONS[tone]} tone={tone}>
      <strong>Round {number}</strong> {title}
      <p class="muted">{details.filter(Boolean).join(' · ')}</p>
    </Notice>
  );
}

function FixTable({ rows }: { rows: HealFixRow[] }) {
  const [visibleRows, showMoreButton] = usePagination(rows, 10);
  return (
    <>
      <table>
        <thead>
          <tr>
            <th scope="col">Failure</th>
            <th scope="col">Round</th>
            <th scope="col">Status</th>
          </tr>
        </thead>
        <tbody>
          {visibleRows.map(({ name, type, source, path, line, round, status }) => (
            <tr>
              <th scope="row">
                {name}
                <div class="muted">
                  {type}
                  {SOURCE_LABELS[source]} {path && <CodeLink path={path} line={line} />}
                </div>
              </th>
              <td class="result">{round}</td>
              <td class="result" title={status}>
                <Icon name={TONE_ICONS[FIX_TONES[status]]} tone={FIX_TONES[status]} />
                <span class="visually-hidden">{status}</span>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {showMoreButton}
    </>
  );
}

/** Shows the rounds, fixes and score of a heal run. */
export function HealSummary({ state, isWorking }: { state: RunState; isWorking: boolean }) {
  const { healRounds = [] } = state;
  const [score, ignoredLines] = [computeHealScore(state), formatIgnoredFailures(state)];
  if (!healRounds.length && !ignoredLines.length) return null;
  return (
    <section class="section" aria-label="Rounds and fixes">
      {score && healRounds.length > 0 && (
        <p>
          <strong>Score {score.total}</strong>{' '}
          <span class="muted">
            {score.base} for the result, +{score.speedBonus} for speed, −{score.roundPenalty} for further rounds
          </span>
        </p>
      )}
      {healRounds.map((round) => (
        <RoundNotice round={round} state={state} isWorking={isWorking} />
      ))}
      {healRounds.length > 0 && <FixTable rows={listHealFixes(state)} />}
      <BulletList items={ignoredLines} />
    </section>
  );
}
