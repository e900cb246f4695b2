import { combineLanguagePatterns } from '../../languages/registry.ts';

/** Classifies failures by their messages. */

const LOAD_ERROR_PATTERN = combineLanguagePatterns((language) => language.loadErrorPattern);

const SANDBOX_ERROR_PATTERN =
  /\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|EROFS|UnknownHostException|gaierror|NameResolutionError)\b|network is unreachable|temporary failure in name resolution|name or service not known|nodename nor servname|no such host|dial (tcp|udp):? lookup|failed to lookup address|could not resolve host|read-only file system/i;

const MISSING_PACKAGE_PATTERN = combineLanguagePatterns((language) => language.missingPackagePattern);

const ERROR_LINE_PATTERN = /Error\b|\berror\b|\bERROR\b|^not ok|FAIL|panic|not found|^\s*[✘✖✗]/;
/** Excluded from error lines, because the title of a passing test may contain "error". */
const PASSING_TEST_PATTERN = /^\s*([✔✓√]|ok |PASS|# )/;

export const isLoadError = (message = ''): boolean => LOAD_ERROR_PATTERN.test(message);

export const isSandboxError = (message = ''): boolean => SANDBOX_ERROR_PATTERN.test(message);

export const findMissingPackage = (message = ''): string | undefined =>
  MISSING_PACKAGE_PATTERN.exec(message)?.slice(1).find(Boolean);

/** Returns 12 lines of `output` from the first error line, or else the last 12. */
export function extractErrorLines(output: string): string {
  const lines = output
    .trim()
    .split('\n')
    .map((line) => line.slice(0, 500));
  const firstErrorIndex = lines.findIndex((line) => ERROR_LINE_PATTERN.test(line) && !PASSING_TEST_PATTERN.test(line));
  return (firstErrorIndex < 0 ? lines.slice(-12) : lines.slice(firstErrorIndex, firstErrorIndex + 12))
    .join('\n')
    .trim();
}
