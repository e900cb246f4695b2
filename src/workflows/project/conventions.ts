import { truncateMiddle } from '../../common/text/format.ts';

export const CONTRIBUTING_FILES = ['', '.github/', 'docs/'].flatMap((directory) =>
  ['CONTRIBUTING.md', 'Contributing.md', 'contributing.md', 'CONTRIBUTING.rst', 'CONTRIBUTING'].map(
    (name) => directory + name,
  ),
);
const MAX_CONTRIBUTING_CHARS = 1500;
const CONVENTION_PATTERN =
  /\b(style|conventions?|conventional|commit messages?|branch nam\w+|changelog|naming|sign(ed)?-off)\b/i;

/** Extracts the code and commit conventions from a contributing guide. The rest is omitted to save prompt tokens. */
export function extractConventions(guide: string): string {
  const sections = guide.replace(/\r\n/g, '\n').split(/^(?=#{1,6} |.+\n[-=~]{3,}$)/m);
  const rules = sections.flatMap((section) => {
    const [heading = ''] = section.split('\n', 1);
    if (/releas/i.test(heading)) return [];
    // A paragraph that ends in a colon stays joined to the next block.
    const passages = section.split(/(?<!:\n*)\n(?:\n+|(?= *(?:[-*]|\d+\.) ))/);
    return CONVENTION_PATTERN.test(heading)
      ? [section]
      : passages.filter((passage) => CONVENTION_PATTERN.test(passage));
  });
  return truncateMiddle(rules.map((rule) => rule.trim()).join('\n'), MAX_CONTRIBUTING_CHARS);
}

const OPERATIONAL_HEADING_PATTERN =
  /^#{2,6} .*\b(set ?up|install\w*|building|commands?|running|releas\w+|commits?|pull requests?|structure|layout|overview)\b/i;

/** Removes the sections about setting up, running and navigating a project, which a reviewer of a diff does not need. */
export const removeOperationalSections = (instructions: string): string =>
  instructions
    .split(/^(?=#{2,6} )/m)
    .filter((section) => !OPERATIONAL_HEADING_PATTERN.test(section))
    .join('');
