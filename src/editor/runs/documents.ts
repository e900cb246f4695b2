import * as vscode from 'vscode';
import { registerCommand } from '../host/commands.ts';
import type { Panel, RunTarget } from '../panel/panel.ts';
import type { RunTracker } from './run-tracker.ts';

const SCHEME = 'fixproof-text';

/** Serves text that is too long for the panel as read-only documents: the transcript and the draft to be posted. */
export function registerRunDocuments(runs: RunTracker, panel: Panel): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<vscode.Uri>();

  let previewText: string | undefined;

  function refreshDocumentUri(target: RunTarget | undefined, name: string): vscode.Uri {
    const { id, ticket } = panel.getTargetRun(target).state;
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${ticket?.id ?? id} ${name}`, query: id });
    changed.fire(uri);
    return uri;
  }

  return [
    changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      async provideTextDocumentContent({ path, query }) {
        const { state, events } = runs.get(query).journal;
        if (path.endsWith('.md')) return previewText ?? state.gate?.detail ?? '';
        return (await import('../../journal/selectors/transcript.ts')).formatTranscript(events);
      },
    }),
    registerCommand('openTranscript', (target?: RunTarget) =>
      vscode.window.showTextDocument(refreshDocumentUri(target, 'prompts and replies.txt')),
    ),
    registerCommand('previewDraft', (target?: RunTarget & { text?: string }) => {
      previewText = target?.text;
      return vscode.commands.executeCommand('markdown.showPreview', refreshDocumentUri(target, 'draft.md'));
    }),
  ];
}
