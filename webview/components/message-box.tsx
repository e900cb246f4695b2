import { getDeliveryMode } from '../../src/journal/selectors/delivery-mode.ts';
import { endedWithDiagnosis } from '../../src/journal/selectors/diagnosis.ts';
import { isResumable, type RunState } from '../../src/journal/state.ts';
import { listGateActions } from '../../src/presentation/gate-actions.ts';
import type { PanelCommands, RunHostState } from '../../src/presentation/protocol.ts';
import { useCommandSender, useDraft } from '../host.ts';
import { getDraftEdits } from './draft-editor.tsx';
import { Icon, IconButton } from './primitives.tsx';
import { Button } from './toolkit.tsx';

interface SendAction {
  label: string;
  placeholder: string;
  /** The gate that the message replies to. */
  gate?: string;
}

function getContinuationLabel(state: RunState): string {
  const { ending, pullRequest, autonomy } = state;
  const action = ending?.outcome === 'delivered' || pullRequest ? 'Revise' : 'Continue';
  const stopsBeforePush = autonomy === 'guided' || autonomy === 'confirm-diff';
  return stopsBeforePush || getDeliveryMode(state) !== 'pr' ? action : `${action} and push`;
}

/** Returns what sending a message does in `state`. */
function getSendAction(state: RunState, owned: boolean): SendAction {
  const { gate, ending } = state;
  const replyLabel = gate && listGateActions(gate, state).replyLabel;
  if (gate && replyLabel)
    return {
      label: replyLabel,
      gate: gate.id,
      placeholder: gate.kind === 'question' ? 'Your answer' : 'Tell the model what to change',
    };
  if (gate)
    return {
      label: 'Queue',
      placeholder: gate.step === 'report' ? 'For the model; never posted' : 'For the model, after you decide',
    };
  if (endedWithDiagnosis(state)) return { label: 'Fix it', placeholder: 'Say how to fix it, or just “Fix it”' };
  if (!isResumable(state))
    return {
      label: getContinuationLabel(state),
      placeholder: 'Request a change, or ask a question',
    };
  if (ending || !owned) return { label: 'Send and resume', placeholder: 'Tell the model how to go on' };
  return { label: 'Send', placeholder: 'Steer the model while it works' };
}

export function MessageBox({ state, hostState }: { state: RunState; hostState: RunHostState }) {
  const sendCommand = useCommandSender();
  const [text, setText] = useDraft(state.id);
  const { attachmentNames, owned, isAnswering } = hostState;
  const { label, placeholder, gate } = getSendAction(state, owned);
  const hasText = !!text.trim();
  const hasComments = !!gate && state.gate?.kind === 'step' && !!state.hunkComments?.length;
  const canInterrupt =
    owned && !state.gate && !state.ending && ['investigate', 'fix', 'inspect'].includes(state.visit?.step ?? '');

  function submit(options: Omit<PanelCommands['sendMessage'], 'text'>): void {
    if (!hasText && !hasComments) return;
    sendCommand('sendMessage', { text, edits: state.gate && getDraftEdits(state.id, state.gate), ...options });
    setText('');
  }

  function submitOnEnter(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit({ gate });
  }

  return (
    <section class="message-box" aria-label="Conversation">
      {attachmentNames.map((name) => (
        <p class="attachment" key={name}>
          <Icon name="file" />
          <span class="title">{name}</span>
          <IconButton icon="close" label={`Remove ${name}`} onClick={() => sendCommand('removeAttachment', { name })} />
        </p>
      ))}
      <textarea
        aria-label="Message"
        rows={1}
        placeholder={placeholder}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={submitOnEnter}
      />
      <div class="toolbar">
        <IconButton icon="new-file" label="Attach files" onClick={() => sendCommand('attachFiles')} />
        <IconButton
          icon="selection"
          label="Attach the editor’s selection"
          onClick={() => sendCommand('attachSelection')}
        />
        <span class="spacer" />
        <Button
          title="Ask a question. Nothing is changed."
          disabled={!hasText || isAnswering}
          onClick={() => submit({ isQuestion: true })}
        >
          Ask
        </Button>
        {canInterrupt && (
          <Button
            title="Abort the model’s request, and send"
            disabled={!hasText}
            onClick={() => submit({ interrupts: true })}
          >
            Interrupt
          </Button>
        )}
        <Button primary={hasText || hasComments} disabled={!hasText && !hasComments} onClick={() => submit({ gate })}>
          {label}
        </Button>
      </div>
    </section>
  );
}
