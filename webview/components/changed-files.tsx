import type { ChangedFile } from '../../src/journal/schema/shared.ts';
import type { RunState } from '../../src/journal/state.ts';
import { getCommentId } from '../../src/journal/selectors/hunk-comments.ts';
import { useCommandSender } from '../host.ts';
import { LinkButton, Icon, IconButton, PlainText, usePagination } from './primitives.tsx';

function FileRow({ file, reviewing, accepted }: { file: ChangedFile; reviewing: boolean; accepted: boolean }) {
  const sendCommand = useCommandSender();
  const { path, status, additions, deletions } = file;
  return (
    <li>
      <Icon name={`diff-${status === 'deleted' ? 'removed' : status}`} />
      <LinkButton onClick={() => sendCommand('openChanges', { path })}>{path}</LinkButton>
      <span class="muted counts">
        <span class="visually-hidden">{status}, </span>+{additions} −{deletions}
      </span>
      {reviewing && accepted && (
        <span class="icon-button" role="img" aria-label="Accepted" title="Accepted">
          <Icon name="pass-filled" tone="good" />
        </span>
      )}
      {reviewing && !accepted && (
        <IconButton icon="check" label={`Accept ${path}`} onClick={() => sendCommand('acceptFile', { path })} />
      )}
      {reviewing && (
        <IconButton icon="discard" label={`Reject ${path}`} onClick={() => sendCommand('rejectFile', { path })} />
      )}
    </li>
  );
}

export function OpenAllChanges() {
  const sendCommand = useCommandSender();
  return (
    <LinkButton icon="diff-multiple" onClick={() => sendCommand('openChanges', {})}>
      Open all changes
    </LinkButton>
  );
}

function Rejections({
  state: { rejections = [], readdedHunks = [] },
  reviewing,
}: {
  state: RunState;
  reviewing: boolean;
}) {
  const sendCommand = useCommandSender();
  const [visibleRejections, showMoreButton] = usePagination(rejections.toReversed(), 5);
  if (!rejections.length) return null;
  return (
    <>
      <h3>Rejected by you</h3>
      <ul class="files" aria-label="Rejections">
        {visibleRejections.map(({ id, path, hunks }) => {
          const isReadded = readdedHunks.some(({ rejection }) => rejection === id);
          const firstLine = hunks.flatMap(({ added, removed }) => [...added, ...removed]).find((line) => line.trim());
          return (
            <li key={id}>
              <div class="spacer">
                {path}
                {hunks.length > 1 && `, ${hunks.length} hunks`}
                {firstLine && <code class="command">{firstLine.trim()}</code>}
                {isReadded && <strong>The model has added it again.</strong>}
              </div>
              {reviewing && !isReadded && (
                <IconButton
                  icon="redo"
                  label={`Undo the rejection in ${path}`}
                  onClick={() => sendCommand('undoRejection', { rejection: id })}
                />
              )}
            </li>
          );
        })}
      </ul>
      {showMoreButton}
    </>
  );
}

function Comments({ state: { hunkComments = [] }, reviewing }: { state: RunState; reviewing: boolean }) {
  const sendCommand = useCommandSender();
  const [visibleComments, showMoreButton] = usePagination(hunkComments);
  if (!hunkComments.length) return null;
  return (
    <>
      <h3>Your comments, not sent yet</h3>
      <ul class="files" aria-label="Your comments">
        {visibleComments.map((each) => {
          const [comment, location] = [getCommentId(each), `${each.path}:${each.line}`];
          return (
            <li key={comment}>
              <div class="spacer">
                <PlainText text={`\`${location}\` ${each.text}`} />
              </div>
              {reviewing && (
                <IconButton
                  icon="edit"
                  label={`Edit the comment on ${location}`}
                  onClick={() => sendCommand('editHunkComment', { comment })}
                />
              )}
              {reviewing && (
                <IconButton
                  icon="trash"
                  label={`Delete the comment on ${location}`}
                  onClick={() => sendCommand('deleteHunkComment', { comment })}
                />
              )}
            </li>
          );
        })}
      </ul>
      {showMoreButton}
    </>
  );
}

export function ChangedFiles({ state, accepted = [] }: { state: RunState; accepted?: string[] }) {
  const sendCommand = useCommandSender();
  const [files, showMoreButton] = usePagination(state.change?.files ?? []);
  const reviewing = state.gate?.step === 'approve';
  if (!files.length) return <Rejections state={state} reviewing={reviewing} />;
  return (
    <>
      <ul class="files" aria-label="Changed files">
        {files.map((file) => (
          <FileRow key={file.path} file={file} reviewing={reviewing} accepted={accepted.includes(file.path)} />
        ))}
      </ul>
      {showMoreButton}
      <div class="row">
        {!reviewing && <OpenAllChanges />}
        {state.stagePath && (
          <LinkButton icon="terminal" onClick={() => sendCommand('openStage')}>
            Try it in a terminal
          </LinkButton>
        )}
      </div>
      <Rejections state={state} reviewing={reviewing} />
      <Comments state={state} reviewing={reviewing} />
    </>
  );
}
