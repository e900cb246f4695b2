import * as vscode from 'vscode';
import { FixproofError } from '../../common/errors.ts';
import type { AttachmentSource } from '../../operations/conversation/attachments.ts';
import type { PanelCommands } from '../../presentation/protocol.ts';
import { registerCommand, requireInput } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { Panel, RunTarget } from '../panel/panel.ts';
import { getStagedPath, isStaged } from '../review/staged-files.ts';
import type { TrackedRun } from '../runs/run-tracker.ts';

const MAX_ATTACHMENTS = 10;

const getRootUri = ({ state }: TrackedRun) => vscode.Uri.file(state.repository?.root ?? state.request.repoPath);

/** Without a selection, returns the whole document. */
function readSelection(run: TrackedRun): AttachmentSource {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new FixproofError('usage', 'Open a file and select the text to attach.');
  const { document, selection } = editor;
  const { uri } = document;
  const file = (isStaged(uri) ? vscode.Uri.joinPath(getRootUri(run), getStagedPath(uri)) : uri).fsPath;
  if (selection.isEmpty) return { file, text: document.getText() };
  const { start, end } = selection;
  return { file, text: document.getText(selection), lines: [start.line + 1, end.character ? end.line + 1 : end.line] };
}

async function pickFiles(run: TrackedRun): Promise<AttachmentSource[]> {
  const options = { title: 'Attach files', openLabel: 'Attach', canSelectMany: true, defaultUri: getRootUri(run) };
  return (await requireInput(vscode.window.showOpenDialog(options))).map(({ fsPath: file }) => ({
    file,
    text: vscode.workspace.textDocuments
      .find(({ isDirty, uri }) => isDirty && uri.scheme === 'file' && uri.fsPath === file)
      ?.getText(),
  }));
}

/** Registers the commands that attach files and selections to the next message. */
export function registerAttachments(frontends: FrontendFactory, panel: Panel): vscode.Disposable[] {
  async function attachSources(run: TrackedRun, sources: AttachmentSource[]): Promise<void> {
    const [{ createAttachment }, settings] = await Promise.all([
      import('../../operations/conversation/attachments.ts'),
      frontends.loadSettings(),
    ]);
    const added = await Promise.all(sources.map((source) => createAttachment(source, run.state, settings)));
    const kept = (run.attachments ?? []).filter(({ name }) => !added.some((each) => each.name === name));
    if (kept.length + added.length > MAX_ATTACHMENTS)
      throw new FixproofError('usage', `A message can have ${MAX_ATTACHMENTS} attachments.`);
    run.attachments = [...kept, ...added];
    await panel.showRun(run);
  }

  return [
    registerCommand('attachFiles', async (target?: RunTarget) => {
      const run = panel.getTargetRun(target);
      await attachSources(run, await pickFiles(run));
    }),
    registerCommand('attachSelection', (target?: RunTarget) => {
      const run = panel.getTargetRun(target);
      return attachSources(run, [readSelection(run)]);
    }),
    registerCommand('removeAttachment', (target: RunTarget & PanelCommands['removeAttachment']) => {
      const run = panel.getTargetRun(target);
      run.attachments = run.attachments?.filter(({ name }) => name !== target.name);
      panel.refresh();
    }),
  ];
}
