const LOCATION_PATTERN = /\.[a-z]\w*(:\[?\d+|\(\d+,\d+\)|: line \d+)|^\s*\d+:\d+\s+error/;
const FAILURE_PATTERN = /^\s*(not ok\b|FAIL(ED)?\b)/;
const IGNORED_LINE_PATTERN = /^\s*(at |File "|\d+:\d+\s+warning)|\bwarning(\[|:| [A-Z]+\d)|: note:|\[WARNING]/;
const FILE_HEADING_PATTERN = /^\S+\.\w+$/;

interface Diagnostic {
  text: string;
  /** `text` without numbers and temporary directories, which differ between runs. */
  key: string;
}

function parseDiagnostics(output: string, changedPaths: string[]): Diagnostic[] {
  const lines = output.split('\n').map((line) => line.slice(0, 500).trimEnd());
  const hasLocations = lines.some((line) => LOCATION_PATTERN.test(line) && !IGNORED_LINE_PATTERN.test(line));
  let heading = '';
  return lines.flatMap((line, index) => {
    if (FILE_HEADING_PATTERN.test(line)) heading = line;
    // Formatters and small scripts name only the file.
    const namesFile = !hasLocations && changedPaths.some((file) => line.includes(file));
    if (!(LOCATION_PATTERN.test(line) || FAILURE_PATTERN.test(line) || namesFile)) return [];
    const context = /^\s*-->/.test(line) ? lines[index - 1] : /^\s*\d+:\d+/.test(line) ? heading : '';
    const text = `${context} ${line}`.replace(/\s+/g, ' ').trim();
    return IGNORED_LINE_PATTERN.test(line) || IGNORED_LINE_PATTERN.test(text)
      ? []
      : [{ text, key: text.replace(/\/(tmp|var\/folders)\/\S*\/|\d+(\.\d+)?/g, '#') }];
  });
}

/** Returns the diagnostics that occur more often in `after` than in `before`. */
export function findNewProblems(before: string, after: string, changedPaths: string[]): string[] {
  const baseCounts = new Map<string, number>();
  for (const { key } of parseDiagnostics(before, changedPaths)) baseCounts.set(key, (baseCounts.get(key) ?? 0) + 1);
  return parseDiagnostics(after, changedPaths).flatMap(({ key, text }) => {
    baseCounts.set(key, (baseCounts.get(key) ?? 0) - 1);
    return (baseCounts.get(key) ?? 0) < 0 ? [text] : [];
  });
}
