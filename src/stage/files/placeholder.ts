import { FileRefusal } from './refusal.ts';

const COMMENT_PATTERN =
  /^(?:\{?\/\*+|\/\/+|#+|--|<!--|;+|%+|'|\(\*|\*|(?=\.{3} |…|\[|\())\s*(.*?)\s*(?:\*\/\}?|-->|\*\))?$/;
const ELLIPSIS_PATTERN = /^[[(]?(?:\.{3}|…)|(?:\.{3}|…)[\])]?$/;

const CODE_NOUNS = String.raw`(?:file|code|class|functions?|methods?|module|components?|implementation|contents?|tests?|test cases|imports|lines|logic|config(?:uration)?|document|routes|styles|sections?)`;
const OMISSION_PHRASES =
  '(?:unchanged|the same|same as (?:before|above)|as before|as[ -]is|omitted|truncated|(?:goes |go )?here)';
const LINKING_VERBS = String.raw`(?: (?:is|are|remains?|stays?|left|kept))?`;

/** Matches comments whose only meaning is that code was omitted. */
const PLACEHOLDER_PATTERN = new RegExp(
  `^(?:${[
    `(?:the )?(?:rest|remainder) of (?:the |your |this )?(?:\\w+ )?${CODE_NOUNS}(?:${LINKING_VERBS} ${OMISSION_PHRASES})?`,
    `(?:(?:all |the )?(?:existing|previous|original|remaining|other)(?: \\w+)? ${CODE_NOUNS}|(?:the )?rest|everything else)${LINKING_VERBS} ${OMISSION_PHRASES}`,
    `(?:keep )?(?:the )?existing code|keep (?:all |the )?(?:existing|remaining|other) ${CODE_NOUNS}(?: ${OMISSION_PHRASES})?`,
    `(?:.{0,40} )?(?:omitted|truncated|unchanged) for brevity`,
  ].join('|')})$`,
  'i',
);
const HINT_PATTERN =
  /\b(?:rest|remaining|remainder|existing|unchanged|omitted|same as before|as before|previous|other|more)\b/i;

const UNCHANGED_PATTERN = new RegExp(
  String.raw`^(?:unchanged|no changes(?: below| here)?|same as before)$|^(?:the )?(?:rest|remainder|remaining|everything (?:else|below|above)|all other|other|existing)\b.{0,60}\b(?:unchanged|the same|as before|as it was|omitted)$`,
  'i',
);
const TRAILING_COMMENT_PATTERN = /\s(?:\/\/|#|\/\*) (.*?)(?: \*\/)?$/;

/** An ambiguous comment counts as a placeholder only if the edit removes at least this many lines. */
const MIN_REMOVED_LINES = 3;
const MAX_PLACEHOLDER_LENGTH = 160;

/** Throws if `after` has a placeholder comment instead of code, such as `// ... rest unchanged ...`. */
export function assertNoPlaceholder(before: string, after: string): void {
  const [oldLines, lines] = [before, after].map((text) => text.split('\n').map((line) => line.trim())) as [
    string[],
    string[],
  ];
  const [oldLineSet, newLineSet] = [new Set(oldLines), new Set(lines)];
  const losesCode = oldLines.length - lines.length >= MIN_REMOVED_LINES;
  const replacesCode = !before || oldLines.some((line) => !newLineSet.has(line));
  const placeholder = lines.find((line) => {
    const comment =
      line.length > MAX_PLACEHOLDER_LENGTH || oldLineSet.has(line)
        ? undefined
        : (COMMENT_PATTERN.exec(line) ?? TRAILING_COMMENT_PATTERN.exec(line))?.[1];
    if (!comment) return false;
    const commentText = comment
      .replace(/[.…[\]()]+/g, ' ')
      .replace(/\s+/g, ' ')
      .trim();
    if (PLACEHOLDER_PATTERN.test(commentText)) return replacesCode;
    if (ELLIPSIS_PATTERN.test(comment))
      return losesCode && !/[,;{]$/.test(comment) && (!commentText || HINT_PATTERN.test(commentText));
    return losesCode && UNCHANGED_PATTERN.test(commentText);
  });
  if (!placeholder) return;
  throw new FileRefusal(
    `"${placeholder}" is a placeholder for code, which would be lost. Nothing was changed. Edit only the lines that differ, or give all of the text.`,
  );
}
