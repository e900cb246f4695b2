import { formatDuration, formatUsageCost } from '../../src/presentation/format.ts';
import { useCommandSender } from '../host.ts';
import { LinkButton, Icon, IconButton, usePagination } from '../components/primitives.tsx';
import type { RunOverviewItem } from '../../src/presentation/protocol.ts';
import { Button } from '../components/toolkit.tsx';
import { TONE_ICONS, VERDICT_STATUS } from '../../src/presentation/labels.ts';

const MAX_CHARTED_RUNS = 30;

const sumMetric = (runs: RunOverviewItem[], metric: 'costUsd' | 'ms' | 'unpricedRequests') =>
  runs.reduce((sum, run) => sum + run[metric], 0);

function RunList({ title, runs }: { title: string; runs: RunOverviewItem[] }) {
  const sendCommand = useCommandSender();
  const [visibleRuns, showMoreButton] = usePagination(runs, 5);
  if (!runs.length) return null;
  return (
    <section class="section" aria-label={title}>
      <h2>
        {title} <span class="tag">{runs.length}</span>
      </h2>
      <ul class="runs">
        {visibleRuns.map(({ id, title: name, status, question, verdict, needsAttention }) => (
          <li key={id}>
            <Icon name={TONE_ICONS[status.tone]} tone={status.tone} />
            <div class="spacer">
              <LinkButton onClick={() => sendCommand('showRun', { run: id })}>{name}</LinkButton>
              <p class="muted">
                {question && verdict && `${VERDICT_STATUS[verdict].text} · `}
                {question ?? status.text}
              </p>
            </div>
            {needsAttention && (
              <IconButton
                icon="close"
                label={`Dismiss ${name}`}
                onClick={() => sendCommand('dismissRun', { run: id })}
              />
            )}
          </li>
        ))}
      </ul>
      {showMoreButton}
    </section>
  );
}

function OutcomeChart({ runs }: { runs: RunOverviewItem[] }) {
  const statuses = [...new Map(runs.map(({ status }) => [status.text, status])).values()];
  return (
    <ul class="outcomes">
      {statuses.map(({ text, tone }) => {
        const count = runs.filter(({ status }) => status.text === text).length;
        return (
          <li>
            <span>
              <Icon name={TONE_ICONS[tone]} tone={tone} /> {text}
            </span>
            <span class={`bar ${tone}`} style={{ width: `${(100 * count) / runs.length}%` }} />
            {count}
          </li>
        );
      })}
    </ul>
  );
}

/** Draws one column per run, oldest first. Clicking a column opens its run. */
function ColumnChart(props: {
  title: string;
  runs: RunOverviewItem[];
  metric: 'costUsd' | 'ms';
  /** Formats the total of `metric` over some runs. */
  format: (runs: RunOverviewItem[]) => string;
}) {
  const sendCommand = useCommandSender();
  const { title, runs, metric, format } = props;
  const values = runs.map((run) => run[metric]);
  const maxValue = Math.max(...values) || 1;
  return (
    <>
      <h3>
        {title} <span class="muted">{format(runs)} in all</span>
      </h3>
      <div class="columns">
        {runs.toReversed().map((run) => {
          const label = `${run.title}: ${format([run])}`;
          return (
            <button
              type="button"
              title={label}
              aria-label={label}
              onClick={() => sendCommand('showRun', { run: run.id })}
            >
              <span class={`bar ${run.status.tone}`} style={{ height: `${(100 * run[metric]) / maxValue}%` }} />
            </button>
          );
        })}
      </div>
    </>
  );
}

export function HomePage({ runs }: { runs: RunOverviewItem[] }) {
  const sendCommand = useCommandSender();
  const active = runs.filter(({ isActive }) => isActive).reverse();
  const past = runs.filter(({ isActive }) => !isActive).slice(0, MAX_CHARTED_RUNS);
  return (
    <main class="stack home">
      <h1>From issue to proven fix</h1>
      {!runs.length && (
        <p>
          Fixproof works on a private copy of your repository, runs the tests before and after its fix, and shows you
          the diff. Your checkout is never touched.
        </p>
      )}
      <Button primary onClick={() => sendCommand('resolve')}>
        Resolve an issue…
      </Button>
      <div class="row">
        <LinkButton icon="play-circle" onClick={() => sendCommand('trySample')}>
          Try the sample
        </LinkButton>
        <LinkButton icon="beaker" onClick={() => sendCommand('proveBranch')}>
          Prove my current branch
        </LinkButton>
        <LinkButton icon="mortar-board" onClick={() => sendCommand('getStarted')}>
          Get started
        </LinkButton>
      </div>
      <RunList title="Waiting for you" runs={active.filter(({ question }) => question)} />
      <RunList title="Did not finish" runs={runs.filter(({ needsAttention }) => needsAttention)} />
      <RunList title="Working" runs={active.filter(({ question }) => !question)} />
      {past.length > 0 && (
        <section class="section" aria-label="History">
          <div class="space-between">
            <h2>The last {past.length > 1 ? `${past.length} runs` : 'run'}</h2>
            <LinkButton icon="search" onClick={() => sendCommand('searchRuns')}>
              Search
            </LinkButton>
          </div>
          <OutcomeChart runs={past} />
          <ColumnChart
            title="Cost"
            runs={past}
            metric="costUsd"
            format={(some) =>
              formatUsageCost(
                { costUsd: sumMetric(some, 'costUsd'), unpricedRequests: sumMetric(some, 'unpricedRequests') },
                { compact: true },
              )
            }
          />
          <ColumnChart title="Time" runs={past} metric="ms" format={(some) => formatDuration(sumMetric(some, 'ms'))} />
        </section>
      )}
    </main>
  );
}
