import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, h } from 'preact';
import { useMemo } from 'preact/hooks';
import { WebLink } from './primitives.tsx';

const INLINE_TAGS = { strong: 'strong', em: 'em', del: 'del' };

const renderTokens = (tokens: Token[] = []): ComponentChildren =>
  tokens.map((token) => renderToken(token as MarkedToken));

function renderTable({ header, rows }: Tokens.Table): ComponentChildren {
  return (
    <table>
      <tbody>
        {[header, ...rows].map((cells) => (
          <tr>{cells.map((cell) => h(cell.header && cell.text ? 'th' : 'td', {}, renderTokens(cell.tokens)))}</tr>
        ))}
      </tbody>
    </table>
  );
}

function renderToken(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'paragraph':
      return <p>{renderTokens(token.tokens)}</p>;
    case 'heading':
      // A heading element would corrupt the panel's outline.
      return (
        <p>
          <strong>{renderTokens(token.tokens)}</strong>
        </p>
      );
    case 'strong':
    case 'em':
    case 'del':
      return h(INLINE_TAGS[token.type], {}, renderTokens(token.tokens));
    case 'codespan':
      return <code>{token.text}</code>;
    case 'code':
      return <code class="block">{token.text}</code>;
    case 'blockquote':
      return <blockquote>{renderTokens(token.tokens)}</blockquote>;
    case 'list':
      return h(
        token.ordered ? 'ol' : 'ul',
        { start: token.start || undefined },
        token.items.map((item) => <li>{renderTokens(item.tokens)}</li>),
      );
    case 'table':
      return renderTable(token);
    case 'link':
      // The address is always visible, so a link's text cannot disguise it.
      return token.text === token.href ? (
        <WebLink url={token.href}>{token.href}</WebLink>
      ) : (
        <>
          {renderTokens(token.tokens)} (<WebLink url={token.href}>{token.href}</WebLink>)
        </>
      );
    case 'text':
      return token.tokens ? renderTokens(token.tokens) : token.text;
    case 'escape':
      return token.text;
    case 'br':
      return <br />;
    case 'hr':
      return <hr />;
    case 'space':
      return null;
    default:
      return token.raw;
  }
}

/** Renders untrusted Markdown as elements. HTML and images are shown as their source, and only web links work. */
export function Markdown({ text }: { text: string }) {
  const content = useMemo(() => {
    try {
      return renderTokens(Lexer.lex(text, { gfm: true, breaks: true }));
    } catch {
      // Thousands of nested quotes or lists overflow the stack.
      return <p class="plain-text">{text}</p>;
    }
  }, [text]);
  return <div class="markdown">{content}</div>;
}
