import * as vscode from 'vscode';
import { type ErrorCode, normalizeError } from '../../common/errors.ts';
import { maskKnownSecrets } from '../../common/secrets/known-secrets.ts';

export const log = vscode.window.createOutputChannel('Fixproof', { log: true });

const STATUS_MESSAGE_TIMEOUT_MS = 20_000;

export type NotificationAction = [label: string, command: string, ...args: unknown[]];

const SET_KEY_ACTION: NotificationAction = ['Set a Key or Token', 'fixproof.setApiKey'];

const ACTIONS_BY_ERROR_CODE: Partial<Record<ErrorCode, NotificationAction[]>> = {
  'no-key': [SET_KEY_ACTION, ['Choose Model', 'fixproof.chooseModel'], ['Try the Sample', 'fixproof.trySample']],
  auth: [SET_KEY_ACTION],
  'no-git': [['Download Git', 'vscode.open', vscode.Uri.parse('https://git-scm.com/downloads')]],
  'no-repository': [
    ['Open Folder', 'workbench.action.files.openFolder'],
    ['Try the Sample', 'fixproof.trySample'],
  ],
  'bad-config': [['Open Settings', 'workbench.action.openSettings', 'fixproof.']],
  internal: [['Show Log', 'fixproof.showLog']],
};

/** Notifications and input prompts render `[text](command:…)` as a link, and `text` may come from a ticket. */
export const escapeLinks = (text: string): string => text.replaceAll('](', ']\u200b(');

/** Quick pick labels and the status bar render `$(name)` as an icon. */
export const escapeIcons = (text: string): string => text.replaceAll('$(', '\\$(');

export interface NotificationRequest {
  level: 'Information' | 'Warning' | 'Error';
  message: string;
  actions: NotificationAction[];
  /** A listener that shows the notification itself sets this. */
  isHandled: boolean;
}

const notificationRequested = new vscode.EventEmitter<NotificationRequest>();
export const onWillShowNotification = notificationRequested.event;

/** Shows a notification whose `actions` are buttons that execute commands. Does not wait for it to close. */
export function showNotification(
  level: 'Information' | 'Warning' | 'Error',
  message: string,
  ...actions: NotificationAction[]
): void {
  const request = { level, message, actions, isHandled: false };
  notificationRequested.fire(request);
  if (request.isHandled) return;
  void vscode.window[`show${level}Message`](escapeLinks(message), ...actions.map(([label]) => label)).then(
    (selectedLabel) => {
      const [, name, ...args] = actions.find(([label]) => label === selectedLabel) ?? [];
      if (name) void vscode.commands.executeCommand(name, ...args);
    },
  );
}

/** Shows `message` in the status bar, because a notification would cover the buttons at the bottom of the panel. */
export function showStatusMessage(message: string): void {
  vscode.window.setStatusBarMessage(`$(info) ${escapeIcons(message)}`, STATUS_MESSAGE_TIMEOUT_MS);
}

export function logError(error: unknown): void {
  const { code, message } = normalizeError(error);
  log.error(maskKnownSecrets((code === 'internal' && error instanceof Error && error.stack) || message));
}

export function showError(error: unknown): void {
  const { code, message } = normalizeError(error);
  logError(error);
  showNotification('Error', maskKnownSecrets(message), ...(ACTIONS_BY_ERROR_CODE[code] ?? []));
}

/** Registers `fixproof.NAME`. An error from `handler` is shown as a notification with the actions for its code. */
export function registerCommand<Args extends unknown[]>(
  name: string,
  handler: (...args: Args) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(`fixproof.${name}`, async (...args: Args) => {
    if (!vscode.workspace.isTrusted) {
      const message = 'Fixproof runs this repository’s tests, so it needs you to trust the workspace.';
      return showNotification('Warning', message, ['Manage Workspace Trust', 'workbench.trust.manage']);
    }
    try {
      await handler(...args);
    } catch (error) {
      if (!(error instanceof vscode.CancellationError)) showError(error);
    }
  });
}

/**
 * Returns the result of `prompt`. If the user dismisses it, throws CancellationError, which ends the command silently.
 */
export async function requireInput<T>(prompt: Thenable<T | undefined>): Promise<T> {
  const input = await prompt;
  if (input === undefined) throw new vscode.CancellationError();
  return input;
}

export function setContext(key: string, value: unknown): void {
  void vscode.commands.executeCommand('setContext', `fixproof.${key}`, value);
}
