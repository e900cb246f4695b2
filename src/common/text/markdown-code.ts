export type MarkdownSegment =
  { kind: 'prose' | 'span'; text: string } | { kind: 'block'; text: string; body: string; info: string };

const MAX_SPAN_LENGTH = 1000;

/** Splits Markdown into prose, single-line code spans and fenced blocks. Backticks in HTML comments are ignored. */
export function splitMarkdownCode(markdown: string): MarkdownSegment[] {
  const opening = /^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)\r?$|(`+)|<!--|\\[\\`]/gm;
  const segments: MarkdownSegment[] = [];
  let offset = 0;
  for (let match = opening.exec(markdown); match; match = opening.exec(markdown)) {
    const [opener, fence, info = '', ticks] = match;
    const from = opening.lastIndex;
    let code: MarkdownSegment | undefined;
    if (fence) {
      const closing = /^ {0,3}(`{3,}|~{3,})[ \t]*$/gm;
      closing.lastIndex = from;
      let close = closing.exec(markdown);
      while (close && !close[1]?.startsWith(fence)) close = closing.exec(markdown);
      const body = markdown.slice(from, close?.index).replace(/^\n|\r?\n$/g, '');
      code = { kind: 'block', text: markdown.slice(match.index, close ? closing.lastIndex : undefined), body, info };
    } else if (ticks) {
      const [line = ''] = markdown.slice(from, from + MAX_SPAN_LENGTH).split(/[\r\n]/, 1);
      const runs = /`+/g;
      let close = runs.exec(line);
      while (close && close[0] !== ticks) close = runs.exec(line);
      if (close && markdown[from + runs.lastIndex] !== '`')
        code = { kind: 'span', text: ticks + line.slice(0, runs.lastIndex) };
    } else if (opener === '<!--') {
      const close = markdown.indexOf('-->', from - 2);
      opening.lastIndex = close < 0 ? markdown.length : close;
    }
    if (!code) continue;
    segments.push({ kind: 'prose', text: markdown.slice(offset, match.index) }, code);
    offset = opening.lastIndex = match.index + code.text.length;
  }
  return [...segments, { kind: 'prose', text: markdown.slice(offset) }];
}
