export interface TemplateSection {
  heading: string;
  text: string;
  /** Matches the template heading under which the section is inserted. */
  headingPattern: RegExp;
}

const HEADING_PATTERN = /^(?:#{1,6} +(.+)|\*\*(.+?)\*\*:? *)$/;

const formatSection = ({ heading, text }: TemplateSection) => `### ${heading}\n\n${text}`;

/**
 * Inserts each of `sections` under the first matching heading of `template`, or else before the template.
 * The template's text is kept, and its checkboxes are left for the user to select.
 */
export function fillTemplate(template: string, sections: TemplateSection[]): string {
  const lines = template
    .replace(/\r\n/g, '\n')
    .replace(/<!--[\s\S]*?-->/g, '')
    .split('\n');
  let unmatched = sections.filter(({ text }) => text);
  let inCode = false;
  const filled = lines.flatMap((line) => {
    if (/^\s*(```|~~~)/.test(line)) inCode = !inCode;
    const heading = inCode ? undefined : HEADING_PATTERN.exec(line)?.slice(1).join('');
    if (!heading || /checklist|type of|kind of/i.test(heading)) return [line];
    const matched = unmatched.filter(({ headingPattern }) => headingPattern.test(heading));
    unmatched = unmatched.filter((section) => !matched.includes(section));
    return [line, ...matched.flatMap(({ text }) => ['', text, ''])];
  });
  const rest = filled
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
  return [...unmatched.map(formatSection), rest].filter(Boolean).join('\n\n');
}
