import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { FixproofError } from '../../common/errors.ts';
import { truncateMiddle, toSingleLine } from '../../common/text/format.ts';
import { registerCommand } from '../host/commands.ts';
import { pickRepository, findRepositoryRoot } from '../host/workspace.ts';

const TODO_PATTERN = /(?:\/\/|\/\*|#|--|<!--|;|^\s*\*)\s*((?:TODO|FIXME)\b.*?)\s*(?:\*\/|-->)?\s*$/;
const MAX_OUTPUT_LENGTH = 20_000;

/** Starts from the working tree, because that is where the user saw the problem. */
const resolveFromWorkingTree = (root: string, reference: string) =>
  vscode.commands.executeCommand('fixproof.resolveFromWorkingTree', { root, reference });

const indentText = (text: string) => text.replace(/^/gm, '    ');

async function resolveAtLine(uri: vscode.Uri, line: number, title: string): Promise<void> {
  const file = fs.realpathSync.native(uri.fsPath);
  const root = await findRepositoryRoot(path.dirname(file));
  const location = `${path.relative(root, file).replaceAll(path.sep, '/')}:${line + 1}`;
  // Do not quote the source line: the model must read code only through the guard.
  await resolveFromWorkingTree(root, `${toSingleLine(title, 100)}\n\nAt ${location}:\n\n${indentText(title)}`);
}

function provideCodeActions(
  document: vscode.TextDocument,
  { start }: vscode.Range,
  { diagnostics }: vscode.CodeActionContext,
): vscode.CodeAction[] {
  const problem = diagnostics.find(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
  const text = document.lineAt(start.line).text.slice(0, 1000);
  const title = problem ? `Fix: ${problem.message}` : TODO_PATTERN.exec(text)?.[1];
  if (!title) return [];
  const action = new vscode.CodeAction('Resolve with Fixproof', vscode.CodeActionKind.QuickFix);
  const line = problem?.range.start.line ?? start.line;
  action.command = { title: action.title, command: 'fixproof.resolveAtLine', arguments: [document.uri, line, title] };
  action.diagnostics = problem && [problem];
  return [action];
}

/** The stable API cannot read a terminal's selection, so copy it through the clipboard and restore the clipboard. */
async function readTerminalSelection(): Promise<string> {
  const { clipboard } = vscode.env;
  const previousText = await clipboard.readText();
  try {
    await clipboard.writeText('');
    await vscode.commands.executeCommand('workbench.action.terminal.copySelection');
    return (await clipboard.readText()).trim();
  } finally {
    await clipboard.writeText(previousText);
  }
}

async function resolveTerminalSelection(): Promise<void> {
  const output = await readTerminalSelection();
  if (!output) throw new FixproofError('usage', 'Select the failing output in the terminal first.');
  const lines = output.split('\n');
  const headline = lines.find((line) => /error|fail|exception|panic/i.test(line)) ?? lines[0];
  const body = `This appeared in the terminal:\n\n${indentText(truncateMiddle(output, MAX_OUTPUT_LENGTH))}`;
  await resolveFromWorkingTree(await pickRepository(), `${toSingleLine(`Fix: ${headline}`, 100)}\n\n${body}`);
}

/** Registers "Resolve with Fixproof" for diagnostics, TODO comments and selected terminal output. */
export function registerTicketsFromCode(): vscode.Disposable[] {
  const metadata = { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] };
  return [
    vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, { provideCodeActions }, metadata),
    registerCommand('resolveAtLine', resolveAtLine),
    registerCommand('resolveTerminalSelection', resolveTerminalSelection),
  ];
}
