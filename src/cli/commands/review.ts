import { FixproofError } from '../../common/errors.ts';
import { formatCount } from '../../common/text/format.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import { buildQueueRequests, buildTargetRequests } from '../../operations/requests/run-requests.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';
import { interruptSignal } from '../interrupt.ts';
import { type RunCommandOptions, toRequestFields } from '../run-options.ts';
import { getRunsExitCode } from '../terminal/run-results.ts';
import { createTerminalFrontend, superviseRuns } from '../terminal/terminal.ts';

interface ReviewOptions extends RunCommandOptions {
  all?: boolean;
  repo?: string[];
  author?: string[];
  label?: string[];
  drafts?: boolean;
  dryRun?: boolean;
  localState?: boolean;
  afresh?: boolean;
  autoMerge?: boolean;
}

async function parseRequests(targets: string[], options: ReviewOptions, frontend: Frontend): Promise<RunRequest[]> {
  const { all, repo: repoUrls = [], author: authors = [], label: labels = [], drafts } = options;
  const { dryRun, localState, afresh, autoMerge, repoPath } = options;
  const isQueue = all || authors.length || labels.length || (repoUrls.length && !targets.length);
  if (targets.length && (isQueue || repoUrls.length > 1)) {
    throw new FixproofError(
      'usage',
      'Name pull requests, or choose them with --all, --author and --label, but not both.',
    );
  }
  if (isQueue && options.base !== undefined) {
    throw new FixproofError('usage', 'Pull requests have their own base. Leave out --base.');
  }
  const fields = { review: { dryRun, localState, afresh, autoMerge }, ...toRequestFields(options) };
  const context = { frontend, repoPath, signal: interruptSignal };
  if (!isQueue) return buildTargetRequests({ workflow: 'review', targets, repoUrl: repoUrls[0] }, fields, context);
  const { requests, postponed } = await buildQueueRequests(
    { repoUrls, filters: { authors, labels, drafts } },
    fields,
    context,
  );
  if (postponed) process.stderr.write(`Left for the next call: ${formatCount(postponed, 'pull request')}\n`);
  return requests;
}

export async function run(targets: string[], options: ReviewOptions): Promise<number> {
  const frontend = await createTerminalFrontend();
  return getRunsExitCode(await superviseRuns(await parseRequests(targets, options, frontend), frontend, options));
}
