import type { CheckRow, Proof, ProofWarning, TestRow } from '../../src/journal/schema/proof.ts';
import { formatScope } from '../../src/journal/selectors/proof-scope.ts';
import { useCommandSender } from '../host.ts';
import { LinkButton, BulletList, Icon, Notice, PlainText, usePagination } from './primitives.tsx';
import { Screenshots } from './screenshots.tsx';
import { RESULT_LABELS, ROLE_LABELS, TONE_ICONS, VERDICT_STATUS } from '../../src/presentation/labels.ts';

function ResultCells({ row }: { row: TestRow | CheckRow }) {
  return [row.before, row.after].map((status) => {
    const [text, icon, tone] = RESULT_LABELS[status];
    return (
      <td class="result" title={text}>
        <Icon name={icon} tone={tone} />
        <span class="visually-hidden">{text}</span>
      </td>
    );
  });
}

type OpenTest = (path: string, line?: number) => void;

function TestResultRow({ row, open }: { row: TestRow; open: OpenTest }) {
  const { file, line, name, role, message } = row;
  return (
    <tr>
      <th scope="row">
        {file ? <LinkButton onClick={() => open(file, line)}>{name}</LinkButton> : name}
        <div class="muted">{ROLE_LABELS[role]}</div>
        {message && role !== 'proves' && <code class="block">{message.slice(0, 600)}</code>}
      </th>
      <ResultCells row={row} />
    </tr>
  );
}

function CheckResultRow({ row }: { row: CheckRow }) {
  const sendCommand = useCommandSender();
  const { project, kind, command, newProblems, log } = row;
  return (
    <tr>
      <th scope="row">
        <code class="command" title={command}>
          {command}
        </code>
        <div class="muted">
          {project === '.' ? kind : `${kind} in ${project}`}
          {log && ' · '}
          {log && <LinkButton onClick={() => sendCommand('openFile', { file: log })}>log</LinkButton>}
        </div>
        <BulletList items={newProblems} />
      </th>
      <ResultCells row={row} />
    </tr>
  );
}

function WarningNotice({ warning: { message, path, line }, open }: { warning: ProofWarning; open: OpenTest }) {
  return (
    <Notice icon="warning" tone="waiting">
      <strong>Warning</strong>{' '}
      {path && <LinkButton onClick={() => open(path, line)}>{line ? `${path}:${line}` : path}</LinkButton>}
      <PlainText text={message} />
    </Notice>
  );
}

export function ProofTable({ proof, stale, openTest }: { proof: Proof; stale?: boolean; openTest: OpenTest }) {
  const { tone, text } = VERDICT_STATUS[proof.verdict];
  const totals = Object.entries(proof.totals).filter(([, count]) => count);
  const [tests, moreTests] = usePagination(proof.tests, 10);
  const [checks, moreChecks] = usePagination(proof.checks, 10);
  return (
    <>
      {stale ? (
        <Notice icon="history" tone="waiting">
          <strong>Stale</strong>
          <p>The change has been edited since these results. They no longer apply.</p>
        </Notice>
      ) : (
        <Notice icon={tone === 'waiting' ? 'warning' : tone === 'idle' ? 'info' : TONE_ICONS[tone]} tone={tone}>
          <strong>
            {proof.scope?.complete === false && tone !== 'bad' && tone !== 'waiting'
              ? `${text}, on part of the suite`
              : text}
          </strong>
          <PlainText text={proof.summary} />
        </Notice>
      )}
      {!stale && proof.warnings?.map((warning) => <WarningNotice warning={warning} open={openTest} />)}
      {tests.length + checks.length > 0 && (
        <table class={stale ? 'stale' : undefined}>
          <thead>
            <tr>
              <th scope="col">Test or check</th>
              <th scope="col">Before</th>
              <th scope="col">After</th>
            </tr>
          </thead>
          <tbody>
            {tests.map((row) => (
              <TestResultRow row={row} open={openTest} />
            ))}
            {checks.map((row) => (
              <CheckResultRow row={row} />
            ))}
          </tbody>
        </table>
      )}
      {moreTests || moreChecks}
      {!stale && <Screenshots screenshots={proof.screenshots} />}
      {totals.length > 0 && (
        <p class="muted">
          After: {totals.map(([label, count]) => `${count.toLocaleString('en')} ${label}`).join(', ')}
        </p>
      )}
      {proof.scope && !proof.summary.includes(formatScope(proof.scope)) && (
        <p class="muted">{formatScope(proof.scope)}</p>
      )}
      <BulletList items={proof.notes} />
    </>
  );
}
