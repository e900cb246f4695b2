import { useState } from 'preact/hooks';
import type { Gate, GateDraft } from '../../src/journal/schema/events.ts';
import { getDraft, useCommandSender, useDraft } from '../host.ts';
import { Markdown } from './markdown.tsx';
import { IconButton, Notice } from './primitives.tsx';

/** A stored edit has this prefix, which distinguishes an emptied text from no edit. */
const EDIT_PREFIX = '=';

const getStorageKey = (runId: string, gate: Gate, { name }: GateDraft) => `${runId} ${gate.id} ${name}`;

/** Returns the drafts of `gate` that the user has changed, by name. */
export function getDraftEdits(runId: string, gate: Gate): Record<string, string> | undefined {
  const edits = (gate.drafts ?? []).flatMap((draft) => {
    const stored = getDraft(getStorageKey(runId, gate, draft));
    return stored && stored !== EDIT_PREFIX + draft.text
      ? [[draft.name, stored.slice(EDIT_PREFIX.length)] as const]
      : [];
  });
  return edits.length ? Object.fromEntries(edits) : undefined;
}

/** Shows a commit message, a pull request's text or a comment as it will appear, and lets the user edit it. */
export function DraftEditor({ runId, gate, draft }: { runId: string; gate: Gate; draft: GateDraft }) {
  const sendCommand = useCommandSender();
  const [stored, setStored] = useDraft(getStorageKey(runId, gate, draft));
  const [isEditing, setEditing] = useState(false);
  const { label, format } = draft;
  const text = stored ? stored.slice(EDIT_PREFIX.length) : draft.text;
  const name = label.toLowerCase();
  const preview = format === 'markdown' ? <Markdown text={text} /> : <p class="plain-text">{text}</p>;
  return (
    <div class="draft">
      <div class="toolbar">
        <h3 class="muted">
          {label}
          {text !== draft.text && ' · edited'}
        </h3>
        <span class="spacer" />
        {format === 'markdown' && (
          <IconButton
            icon="open-preview"
            label={`Open a preview of the ${name}`}
            onClick={() => sendCommand('previewDraft', { text })}
          />
        )}
        <IconButton
          icon={isEditing ? 'eye' : 'edit'}
          label={`${isEditing ? 'Preview' : 'Edit'} ${name}`}
          onClick={() => setEditing(!isEditing)}
        />
      </div>
      {draft.isOutdated && (
        <Notice icon="warning" tone="waiting">
          You wrote this before the change was revised.
        </Notice>
      )}
      {isEditing ? (
        <textarea
          aria-label={label}
          value={text}
          onInput={(event) => setStored(EDIT_PREFIX + event.currentTarget.value)}
        />
      ) : (
        preview
      )}
    </div>
  );
}
