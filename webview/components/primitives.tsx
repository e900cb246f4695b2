import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { StatusLabel } from '../../src/presentation/protocol.ts';
import { TONE_ICONS } from '../../src/presentation/labels.ts';

const PAGE_SIZE = 25;

export function Icon({ name, tone }: { name: string; tone?: StatusLabel['tone'] }) {
  const spin = name === 'loading' ? 'codicon-modifier-spin' : '';
  return <span class={`codicon codicon-${name} ${spin} ${tone ?? ''}`} aria-hidden="true" />;
}

export function StatusLine({ status }: { status: StatusLabel }) {
  return (
    <p class="status" role="status">
      <Icon name={TONE_ICONS[status.tone]} tone={status.tone} /> {status.text}
    </p>
  );
}

/** A button that is styled as a link. */
export function LinkButton(props: { icon?: string; onClick(this: void): void; children: ComponentChildren }) {
  return (
    <button type="button" class="link" onClick={props.onClick}>
      {props.icon && <Icon name={props.icon} />}
      <span>{props.children}</span>
    </button>
  );
}

export function IconButton(props: { icon: string; label: string; onClick(this: void): void }) {
  return (
    <button type="button" class="icon-button" title={props.label} aria-label={props.label} onClick={props.onClick}>
      <Icon name={props.icon} />
    </button>
  );
}

export function WebLink({ url, children }: { url: string | null | undefined; children: ComponentChildren }) {
  return url && /^https?:\/\//.test(url) ? <a href={url}>{children}</a> : <span>{children}</span>;
}

/** Renders untrusted `text` from a ticket or a model. Only backticks are interpreted: no markup, links or images. */
export function PlainText({ text }: { text: string }) {
  const pieces = text.trim().split(/```[^\n`]*\n([^]*?)\n?```\n*|`([^`\n]+)`/);
  const renderPiece = (piece: string | undefined, index: number) => {
    if (index % 3 === 0 || piece === undefined) return piece;
    return <code class={index % 3 === 1 ? 'block' : undefined}>{piece}</code>;
  };
  return <p class="plain-text">{pieces.map(renderPiece)}</p>;
}

const DIFF_LINE_CLASSES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'muted' };

/** Renders a unified diff, with one element for each run of added, removed or unchanged lines. */
export function DiffView({ diff }: { diff: string }) {
  const runs: { className?: string; text: string }[] = [];
  for (const line of diff.split('\n')) {
    const [className, last] = [DIFF_LINE_CLASSES[line.charAt(0)], runs.at(-1)];
    if (last && last.className === className) last.text += `\n${line}`;
    else runs.push({ className, text: line });
  }
  return (
    <code class="block diff">
      {runs.map(({ className, text }) => (
        <span class={className}>{text}</span>
      ))}
    </code>
  );
}

export function Notice(props: { icon: string; tone: StatusLabel['tone']; children: ComponentChildren }) {
  return (
    <div class={`notice edge-${props.tone}`}>
      <Icon name={props.icon} tone={props.tone} />
      <div>{props.children}</div>
    </div>
  );
}

/** The card at the bottom of the panel. Takes the focus when the panel has it and no element in the panel does. */
export function FooterCard(props: { label: string; tone: StatusLabel['tone']; children: ComponentChildren }) {
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    const takeFocus = () => document.hasFocus() && document.activeElement === document.body && card.current?.focus();
    takeFocus();
    window.addEventListener('focus', takeFocus);
    return () => window.removeEventListener('focus', takeFocus);
  }, []);
  return (
    <section ref={card} class={`footer-card edge-${props.tone}`} aria-label={props.label} tabIndex={-1}>
      {props.children}
    </section>
  );
}

/** Returns the visible prefix of `rows`, and a button that shows the next page. */
export function usePagination<T>(rows: T[], initialCount = PAGE_SIZE): [T[], ComponentChildren] {
  const [limit, setLimit] = useState(initialCount);
  const showMoreButton = rows.length > limit && (
    <LinkButton onClick={() => setLimit(limit + PAGE_SIZE)}>Show more ({rows.length - limit} left)</LinkButton>
  );
  return [rows.slice(0, limit), showMoreButton];
}

export function BulletList({ items }: { items: string[] | undefined }) {
  const [visibleItems, showMoreButton] = usePagination(items ?? []);
  if (!visibleItems.length) return null;
  return (
    <>
      <ul class="bullets">
        {visibleItems.map((item) => (
          <li>
            <PlainText text={item} />
          </li>
        ))}
      </ul>
      {showMoreButton}
    </>
  );
}

/** Shows the last `newest` progress `lines`, and the earlier ones on request. */
export function ActivityLog({ lines, newest }: { lines: string[]; newest: number }) {
  const [all, setAll] = useState(false);
  const visibleItems = all ? lines : lines.slice(Math.max(0, lines.length - newest));
  return (
    <>
      {visibleItems.length < lines.length && (
        <LinkButton onClick={() => setAll(true)}>{newest ? 'Show earlier activity' : 'Show activity'}</LinkButton>
      )}
      {visibleItems.length > 0 && (
        <ul class="activity">
          {visibleItems.map((line) => (
            <li>{line}</li>
          ))}
        </ul>
      )}
    </>
  );
}
