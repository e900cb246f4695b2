import * as vscode from 'vscode';
import type { PanelCommands, PanelNotification } from '../../presentation/protocol.ts';
import { type NotificationRequest, onWillShowNotification, registerCommand } from '../host/commands.ts';

const MAX_NOTIFICATIONS = 3;
const INFORMATION_TIMEOUT_MS = 30_000;

/** Takes over Fixproof's notifications while the panel is visible, because the editor shows them on top of its buttons. */
export class PanelNotifications {
  private readonly isPanelVisible: () => boolean;
  private readonly onChange: () => void;

  private requests: (NotificationRequest & { id: number })[] = [];
  private nextId = 0;

  constructor(isPanelVisible: () => boolean, onChange: () => void) {
    this.isPanelVisible = isPanelVisible;
    this.onChange = onChange;
  }

  list(): PanelNotification[] {
    return this.requests.map(({ id, level, message, actions }) => ({
      id,
      level,
      message,
      actionLabels: actions.map(([label]) => label),
    }));
  }

  register(): vscode.Disposable[] {
    return [
      onWillShowNotification((request) => this.add(request)),
      registerCommand('closeNotification', ({ id, action = -1 }: PanelCommands['closeNotification']) => {
        const [, command, ...args] = this.requests.find((request) => request.id === id)?.actions[action] ?? [];
        this.remove(id);
        return command && vscode.commands.executeCommand(command, ...args);
      }),
    ];
  }

  private add(request: NotificationRequest): void {
    if (!this.isPanelVisible() || !vscode.workspace.isTrusted) return;
    request.isHandled = true;
    const id = this.nextId++;
    const others = this.requests.filter(({ message }) => message !== request.message);
    this.requests = [...others, { ...request, id }].slice(-MAX_NOTIFICATIONS);
    if (request.level === 'Information' && !request.actions.length)
      setTimeout(() => this.remove(id), INFORMATION_TIMEOUT_MS);
    this.onChange();
  }

  private remove(id: number): void {
    this.requests = this.requests.filter((request) => request.id !== id);
    this.onChange();
  }
}
