import { setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';
import { requireInput, registerCommand, log } from './host/commands.ts';

const WALKTHROUGH_RETRY_DELAY_MS = 500;

async function openPlaybook(extensionUri: vscode.Uri): Promise<void> {
  const directory = vscode.Uri.joinPath(extensionUri, 'dist', 'playbook');
  const names = (await vscode.workspace.fs.readDirectory(directory)).map(([name]) => name);
  const hint = 'To change a prompt for one repository, commit a copy in .fixproof/playbook/';
  const name = await requireInput(
    vscode.window.showQuickPick(names, { title: 'Fixproof’s prompts', placeHolder: hint }),
  );
  await vscode.window.showTextDocument(vscode.Uri.joinPath(directory, name));
  await vscode.commands.executeCommand('workbench.action.files.setActiveEditorReadonlyInSession');
}

/** Opens twice: in a new profile, the first call only loads the extensions' walkthroughs and shows the editor's own. */
async function openWalkthrough(id: string): Promise<void> {
  const open = () => vscode.commands.executeCommand('workbench.action.openWalkthrough', id);
  await open();
  await setTimeout(WALKTHROUGH_RETRY_DELAY_MS);
  await open();
}

/** Registers the commands that open the walkthrough, the playbook and the log. */
export const registerHelp = ({ extension, extensionUri }: vscode.ExtensionContext): vscode.Disposable[] => [
  registerCommand('getStarted', () => openWalkthrough(`${extension.id}#start`)),
  registerCommand('openPlaybook', () => openPlaybook(extensionUri)),
  registerCommand('showLog', () => log.show()),
];
