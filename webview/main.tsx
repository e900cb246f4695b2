import { render } from 'preact';
import { reduceRunState } from '../src/journal/state.ts';
import { BranchProofPage } from './pages/branch-proof-page.tsx';
import { HomePage } from './pages/home-page.tsx';
import { getDraft, RunIdContext, saveDraft, sendReady } from './host.ts';
import './styles/panel.css';
import type { PanelNotification, PanelPage, HostMessage } from '../src/presentation/protocol.ts';
import { RunPage } from './pages/run-page.tsx';
import { mergeEntries } from '../src/presentation/transcript.ts';
import { Notifications } from './components/notifications.tsx';

function reducePage(page: PanelPage | undefined, message: HostMessage): PanelPage | undefined {
  if (message.type === 'page') return message.page;
  if (message.type !== 'events' || page?.kind !== 'run') return page;
  return {
    kind: 'run',
    state: message.events.reduce(reduceRunState, page.state),
    transcript: mergeEntries(page.transcript, message.entries),
    hostState: message.hostState,
  };
}

function Panel({ page }: { page: PanelPage }) {
  if (page.kind === 'run')
    return <RunPage key={page.state.id} state={page.state} transcript={page.transcript} hostState={page.hostState} />;
  return page.kind === 'home' ? <HomePage runs={page.runs} /> : <BranchProofPage branch={page.branch} />;
}

let currentPage: PanelPage | undefined;
let notifications: PanelNotification[] = [];
window.addEventListener('message', ({ data }: MessageEvent<HostMessage>) => {
  if (data.type === 'notifications') ({ notifications } = data);
  if (data.type === 'message-refused') saveDraft(data.run, [data.text, getDraft(data.run)].filter(Boolean).join('\n'));
  currentPage = reducePage(currentPage, data);
  const runId = currentPage?.kind === 'run' ? currentPage.state.id : undefined;
  render(
    <RunIdContext.Provider value={runId}>
      <Notifications notifications={notifications} />
      {currentPage && <Panel page={currentPage} />}
    </RunIdContext.Provider>,
    document.body,
  );
});
sendReady();
