import { verifyEvidence } from '../../agent/evidence.ts';
import type { UnverifiedFinding } from '../../agent/tools/review-findings-tool.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { decodeLeniently } from '../../common/text/decode.ts';
import { formatCount, toSingleLine } from '../../common/text/format.ts';
import { readCommittedFiles } from '../../git/repository.ts';
import { evaluateAction } from '../../guard/policy.ts';
import { SEVERITIES } from '../../journal/constants.ts';
import type { ReviewFinding, StoredFinding } from '../../journal/schema/review.ts';
import type { ProjectContext } from '../project/project-context.ts';
import type { ReviewSettings } from './settings.ts';

type FindingText = Pick<ReviewFinding, 'quote' | 'title'>;

/** The commit in which quotes are looked up, and the policy that says which of its files may be read. */
export interface QuoteSource {
  root: string;
  commit: string;
  policy: ProjectContext['policy'];
}

interface FindingFilter {
  source: QuoteSource;
  /** The findings of earlier reviews. */
  known: StoredFinding[];
  /** The last reviewed commit. */
  since: string | undefined;
  settings: Pick<ReviewSettings, 'minSeverity' | 'maxFixes'>;
  /** If set, every finding is left unfixed, with this note. */
  reportOnlyReason: string | undefined;
}

/** The most severe finding has the lowest rank. */
export const getSeverityRank = ({ severity }: Pick<ReviewFinding, 'severity'>) => SEVERITIES.indexOf(severity);

/** Redacts and truncates `quote` and `title` to the form that the review memory stores. */
export const toStoredText = async ({ quote, title }: FindingText): Promise<FindingText> => ({
  quote: toSingleLine(await redactSecrets(quote)).replace(/…$/, ''),
  title: toSingleLine(await redactSecrets(title), 100),
});

/** Returns the `findings` whose `quote` occurs in their file, each with `line` corrected. */
export async function locateFindings<Finding extends Pick<ReviewFinding, 'path' | 'line' | 'quote'>>(
  findings: Finding[],
  { root, commit, policy }: QuoteSource,
): Promise<Finding[]> {
  const paths = findings
    .map(({ path }) => path)
    .filter((path) => evaluateAction({ kind: 'read', path }, policy).verdict === 'allow');
  const files = await readCommittedFiles(root, commit, paths);
  const located: Finding[] = [];
  for (const finding of findings) {
    const text = decodeLeniently(files.get(finding.path) ?? Buffer.alloc(0));
    // The model quotes a line that contains a secret in its redacted form.
    const evidence = verifyEvidence(finding, text) ?? verifyEvidence(finding, await redactSecrets(text));
    if (evidence) located.push({ ...finding, line: evidence.line });
  }
  return located;
}

const normalizeTitle = (title: string) =>
  title
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s`.。]/g, '');

/** An uncertain match counts as a new finding, because a duplicate is harmless and a missed finding can be merged. */
async function wasAlreadyReported(
  finding: UnverifiedFinding,
  { source, known, since }: FindingFilter,
): Promise<boolean> {
  const { quote, title } = await toStoredText(finding);
  const candidates = known.filter(
    (stored) => stored.path === finding.path && getSeverityRank(stored) <= getSeverityRank(finding),
  );
  // An unfixed finding with the same quote matches under any title. It remains open and still blocks the merge.
  if (candidates.some((stored) => stored.quote === quote && stored.status === 'unfixed')) return true;
  const sameTitle = candidates.filter((stored) => normalizeTitle(stored.title) === normalizeTitle(title));
  if (sameTitle.some((stored) => stored.quote === quote)) return true;
  // A fix changes the quoted line, so a fixed finding matches by title, unless the quoted code was added after `since`.
  if (!since || !sameTitle.some(({ status }) => status === 'fixed')) return false;
  return (await locateFindings([finding], { ...source, commit: since })).length > 0;
}

/** Keeps the new findings that have a verified quote and at least `minSeverity`. The most severe `maxFixes` are `open`. */
export async function filterFindings(unverified: UnverifiedFinding[], filter: FindingFilter): Promise<ReviewFinding[]> {
  const { minSeverity, maxFixes } = filter.settings;
  const normalized = unverified.map((finding) => ({ ...finding, path: finding.path.replace(/^\.\//, '') }));
  const accepted: UnverifiedFinding[] = [];
  for (const finding of await locateFindings(normalized, filter.source)) {
    const isSevereEnough = getSeverityRank(finding) <= getSeverityRank({ severity: minSeverity });
    if (isSevereEnough && !(await wasAlreadyReported(finding, filter))) accepted.push(finding);
  }
  return accepted
    .sort((a, b) => getSeverityRank(a) - getSeverityRank(b))
    .map((finding, index) => {
      const note =
        filter.reportOnlyReason ??
        (index < maxFixes ? undefined : `One review fixes ${formatCount(maxFixes, 'finding')}.`);
      return { ...finding, id: String(index + 1), status: note ? 'unfixed' : 'open', note };
    });
}
