import { decodeLeniently } from '../../common/text/decode.ts';
import { FixproofError } from '../../common/errors.ts';
import { readGitRecords } from '../../git/command.ts';
import { readCommittedFiles } from '../../git/repository.ts';
import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';

async function readTemplateFile({ root, baseCommit, baseBranch = '' }: RunRepository, host: CodeHost) {
  const paths = await readGitRecords(root, ['ls-tree', '-r', '-z', '--name-only', baseCommit]);
  const candidates = host
    .getTemplatePatterns(baseBranch)
    .flatMap((pattern) => paths.filter((path) => pattern.test(path)));
  const files = await readCommittedFiles(root, baseCommit, candidates);
  const bytes = candidates.map((path) => files.get(path)).find(Boolean);
  return bytes && decodeLeniently(bytes);
}

/** Returns the template that `host` would apply to a new pull request, or an empty string. */
export async function readPullRequestTemplate(repository: RunRepository, host: CodeHost): Promise<string> {
  const [file, hosted] = await Promise.all([
    readTemplateFile(repository, host),
    host.fetchHostedTemplate?.().catch((error: unknown) => {
      // Most owners have no shared template, and a token may have no access to one.
      if (!(error instanceof FixproofError)) throw error;
      return undefined;
    }),
  ]);
  return hosted?.overridesFiles ? hosted.text : (file ?? hosted?.text ?? '');
}
