import { redactSecrets } from '../../common/secrets/redact.ts';
import { truncateMiddle, toSingleLine } from '../../common/text/format.ts';

const CONTEXT_LINES = 6;
const TAIL_LINES = 30;
const MAX_LINE_CHARS = 400;
const MAX_EXCERPT_CHARS = 5000;

const ERROR_PATTERN = /\b(error|fail(ed|ure|ing)?|fatal|panic(ked)?|traceback|not ok)\b|\w(Error|Exception)\b|[✖✗×●]/i;
const CLEANUP_SECTION_PATTERN =
  /^(Post job cleanup|Cleaning up (project directory|orphan processes)|Uploading artifacts for failed job)/m;
const INFRASTRUCTURE_ERROR_PATTERN =
  /runner has received a shutdown signal|lost communication with the server|stopped hearing from agent|system failure|No space left on device|Could not resolve host|Temporary failure in name resolution|EAI_AGAIN|npm (ERR!|error) (network|code E(CONNRESET|TIMEDOUT|5\d\d|429))|TLS handshake timeout|toomanyrequests|API rate limit exceeded|50[234] (Bad Gateway|Service Unavailable|Gateway Time-?out)|job was not (started|acquired)|The operation was canceled/i;
/** The output of a failed test can contain text that matches `INFRASTRUCTURE_ERROR_PATTERN`. */
const TEST_FAILURE_PATTERN =
  /AssertionError|^not ok |^FAILED |--- FAIL|test result: FAILED|\b[1-9]\d* (failed|failing)\b/m;
const LOCATION_PATTERN = /(?<![\w@./\\-])([\w@./\\-]+\.[a-z]{1,6})(?:"?, line |[:(])(\d+)/gi;

/** Returns the error lines of `log` with their context, and its last lines, without secrets or invisible characters. */
export async function extractLogExcerpt(log: string): Promise<string> {
  // Redact before truncating, because a partial key is not recognized as a secret.
  const [work = ''] = (await redactSecrets(log.replace(/\p{Default_Ignorable_Code_Point}/gu, ''))).split(
    CLEANUP_SECTION_PATTERN,
  );
  const lines = work
    .trimEnd()
    .split('\n')
    .map((line) => line.slice(0, MAX_LINE_CHARS).toWellFormed());
  const isErrorLine = lines.map((line) => ERROR_PATTERN.test(line));
  const isKept = (index: number) =>
    index >= lines.length - TAIL_LINES ||
    isErrorLine.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES).includes(true);
  return truncateMiddle(lines.filter((_, index) => isKept(index)).join('\n'), MAX_EXCERPT_CHARS);
}

/** Returns the runner or network error that ended the job, if there is one. */
export function findInfrastructureError(excerpt: string): string | undefined {
  if (!excerpt.trim()) return 'it left no log';
  const line = excerpt
    .split('\n')
    .slice(-TAIL_LINES)
    .find((text) => INFRASTRUCTURE_ERROR_PATTERN.test(text));
  return line && !TEST_FAILURE_PATTERN.test(excerpt) ? toSingleLine(line) : undefined;
}

/** Returns the locations in `text` that refer to `files`, in order. Paths match by suffix, because CI has its own checkout directory. */
export function findSourceLocations(text: string, files: string[]): { path: string; line: number }[] {
  const known = new Set(files);
  return [...text.matchAll(LOCATION_PATTERN)].flatMap(([, cited = '', line]) => {
    const parts = cited.replaceAll('\\', '/').split('/');
    if (parts.includes('node_modules') || parts.includes('site-packages')) return [];
    const suffixes = parts.map((_, from) => parts.slice(from).join('/'));
    const path = suffixes.find((suffix) => known.has(suffix)) ?? files.find((file) => file.endsWith(`/${suffixes[0]}`));
    return path ? { path, line: Number(line) } : [];
  });
}
