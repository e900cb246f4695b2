import type { PanelNotification } from '../../src/presentation/protocol.ts';
import { useCommandSender } from '../host.ts';
import { IconButton, LinkButton, Notice } from './primitives.tsx';

const LEVEL_STYLES = {
  Information: { icon: 'info', tone: 'working' },
  Warning: { icon: 'warning', tone: 'waiting' },
  Error: { icon: 'error', tone: 'bad' },
} as const;

export function Notifications({ notifications }: { notifications: PanelNotification[] }) {
  const sendCommand = useCommandSender();
  if (!notifications.length) return null;
  return (
    <section class="notifications" aria-label="Notifications">
      {notifications.map(({ id, level, message, actionLabels }) => (
        <Notice key={id} {...LEVEL_STYLES[level]}>
          <div class="toolbar">
            <p class="spacer plain-text" role="alert">
              {message}
            </p>
            <IconButton icon="close" label="Close" onClick={() => sendCommand('closeNotification', { id })} />
          </div>
          <div class="row">
            {actionLabels.map((label, action) => (
              <LinkButton onClick={() => sendCommand('closeNotification', { id, action })}>{label}</LinkButton>
            ))}
          </div>
        </Notice>
      ))}
    </section>
  );
}
