import * as vscode from 'vscode';
import type { SetupRequest, SetupResult } from '../operations/set-up-environment.ts';
import { SETUP_STATUS_LABELS } from '../presentation/labels.ts';
import { escapeIcons, escapeLinks, registerCommand, requireInput } from './host/commands.ts';
import type { FrontendFactory } from './host/frontend.ts';
import { pickRepository } from './host/workspace.ts';

type NextRequest = Omit<SetupRequest, 'repoPath'> & { usesModel?: boolean };

interface SetupItem extends vscode.QuickPickItem {
  /** Undefined for an item that only informs, or that ends the setup. */
  getRequest?(): NextRequest | Promise<NextRequest>;
}

const TITLE = 'Set Up Test Environment';
const DONE_ITEM = { label: '$(check) Done' };
const MAX_PORT = 65_535;

const confirm = async (question: string, lines: string[], buttonLabel: string) =>
  !!(await vscode.window.showInformationMessage(question, { modal: true, detail: lines.join('\n') }, buttonLabel));

/** A dialog collapses leading spaces. */
const preserveIndentation = (text: string) => text.replace(/^ +/gm, (spaces) => '\u00a0'.repeat(2 * spaces.length));

async function askForFile(): Promise<NextRequest> {
  const prompt = 'The tests and the model’s commands can read it. Its values are masked in their output.';
  return {
    allowFiles: [
      await requireInput(vscode.window.showInputBox({ title: 'Allow a secret file', value: '.env', prompt })),
    ],
  };
}

async function askForPort(): Promise<NextRequest> {
  const port = await requireInput(
    vscode.window.showInputBox({
      title: 'Allow a port on this machine',
      prompt: 'The tests and the model’s commands can change that server’s data, and it is not reset between runs.',
      validateInput: (text) =>
        /^[1-9]\d*$/.test(text) && Number(text) <= MAX_PORT ? undefined : `Enter a port from 1 to ${MAX_PORT}.`,
    }),
  );
  return { allowPorts: [Number(port)] };
}

function listItems({ status, results, found, modelMessage }: SetupResult): SetupItem[] {
  const createSection = (label: string, items: SetupItem[]) => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...items,
  ];
  // A result can be longer than a row, so each of its sentences gets one.
  const sentences = [...results, modelMessage ?? []].flat().flatMap((text) => text.split(/(?<=\.) (?=[A-Z])/));
  const modelItem = { label: '$(sparkle) Ask a model to propose a setup', getRequest: () => ({ usesModel: true }) };
  return [
    ...createSection('Next', [
      ...(status === 'broken' || status === 'partial' ? [modelItem] : []),
      DONE_ITEM,
      { label: '$(key) Allow a secret file, such as .env…', getRequest: askForFile },
      { label: '$(plug) Allow a port on this machine…', getRequest: askForPort },
      { label: '$(refresh) Run the tests again', getRequest: () => ({}) },
      { label: '$(discard) Delete the saved setup', getRequest: () => ({ reset: true }) },
    ]),
    ...createSection(
      'Result',
      sentences.map((text) => ({ label: escapeIcons(text) })),
    ),
    ...createSection(
      'Found',
      found.map(([label = '', text = '']) => ({ label, description: escapeIcons(text) })),
    ),
  ];
}

function runSetup(frontends: FrontendFactory, repoPath: string, { usesModel = false, ...request }: NextRequest) {
  const options = { location: vscode.ProgressLocation.Notification, title: TITLE, cancellable: true };
  return vscode.window.withProgress(options, async (progress, token) => {
    const { setUpEnvironment } = await import('../operations/set-up-environment.ts');
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort(new vscode.CancellationError()));
    return setUpEnvironment(
      { repoPath, ...request },
      {
        access: await frontends.createFrontend(),
        signal: controller.signal,
        onFound() {},
        onProgress: (text) => progress.report({ message: escapeLinks(text) }),
        approveUnsandboxed: (commands, reason) => confirm('Run these without a sandbox?', [reason, ...commands], 'Run'),
        approveModel: () => Promise.resolve(usesModel),
        approveProposal: (yaml, results) =>
          confirm('Save this setup for the repository?', [preserveIndentation(yaml), '', ...results], 'Save'),
      },
    );
  });
}

/** Registers the guided equivalent of `fixproof setup`: it runs the tests, shows the result, and offers the next step. */
export const registerSetUpEnvironment = (frontends: FrontendFactory): vscode.Disposable =>
  registerCommand('setUpEnvironment', async () => {
    const root = await pickRepository();
    for (let request: NextRequest | undefined = {}; request;) {
      const result = await runSetup(frontends, root, request);
      const options = { title: TITLE, placeHolder: SETUP_STATUS_LABELS[result.status], ignoreFocusOut: true };
      let item: SetupItem | undefined;
      do item = await vscode.window.showQuickPick(listItems(result), options);
      while (item && item !== DONE_ITEM && !item.getRequest);
      request = await item?.getRequest?.();
    }
  });
