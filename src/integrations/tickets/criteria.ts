import { toSingleLine } from '../../common/text/format.ts';
import { splitHiddenText } from '../../common/text/untrusted.ts';

const TITLE_PATTERN =
  /^[\W\d_]*(?:acceptance(?: criteria| tests?)?|success criteria|definition of done|done when)[\W_]*$/i;
/** A Markdown heading, a line in bold, or a horizontal rule. */
const SECTION_END_PATTERN = /^(?:#{1,6} |(\*\*|__)[^*_]+\1:?\s*$|[-=*]{3,}\s*$)/;
const LIST_ITEM_PATTERN = /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?/;
const MAX_CRITERION_CHARS = 400;

function splitCriteria(lines: string[]): string[] {
  const items = lines.filter((line) => LIST_ITEM_PATTERN.test(line));
  if (!items.length) return lines.join('\n').split(/\n\s*\n/);
  const outerIndentation = items.reduce((least, line) => Math.min(least, line.search(/\S/)), Infinity);
  const criteria: string[] = [];
  let isInItem = false;
  for (const [index, line] of lines.entries()) {
    const isIndented = line.search(/\S/) > outerIndentation;
    if (LIST_ITEM_PATTERN.test(line) && !isIndented) {
      criteria.push(line.replace(LIST_ITEM_PATTERN, ''));
      isInItem = true;
    } else if (line.trim() && !isIndented && !lines[index - 1]?.trim()) isInItem = false;
    else if (isInItem) criteria[criteria.length - 1] += ` ${line}`;
  }
  return criteria;
}

/** Returns the list items, or else the paragraphs, of the acceptance criteria in a ticket's Markdown `body`. */
export function findAcceptanceCriteria(body: string): string[] {
  const sections: string[][] = [];
  let section: string[] | undefined;
  let isInCode = false;
  for (const line of splitHiddenText(body).visible.split(/\r\n?|\n/)) {
    if (/^\s*(```|~~~)/.test(line)) isInCode = !isInCode;
    else if (isInCode) section?.push(`    ${line}`);
    else if (line.length < 100 && TITLE_PATTERN.test(line)) sections.push((section = []));
    // An underline or a subheading directly after the title does not end its section.
    else if (SECTION_END_PATTERN.test(line)) section = section?.some((text) => text.trim()) ? undefined : section;
    else section?.push(line);
  }
  const criteria = sections.flatMap(splitCriteria).map((text) => toSingleLine(text, MAX_CRITERION_CHARS));
  // GitHub's issue forms write `_No response_` for an empty field.
  return [...new Set(criteria.filter((text) => !/^\W*(?:_No response_|n\/a|none)?\W*$/i.test(text)))];
}
