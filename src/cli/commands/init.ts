import { FixproofError } from '../../common/errors.ts';
import { findRemoteLocation } from '../../integrations/sites/remote.ts';
import { openRepository } from '../../git/repository.ts';
import { loadServiceContext } from '../../workflows/project/service-context.ts';
import { type CiSystem, isCiSystem, writeTemplates } from '../ci/templates.ts';
import { type CommonOptions, printOutput } from '../output.ts';
import { createTerminalFrontend } from '../terminal/terminal.ts';

async function detectCiSystem(root: string): Promise<CiSystem> {
  const service = findRemoteLocation(await loadServiceContext(root, await createTerminalFrontend()))?.site.service;
  if (service && isCiSystem(service)) return service;
  throw new FixproofError('usage', 'The remote is on no known host. Choose --ci github, gitlab, azure or jenkins.');
}

export async function run(_args: string[], options: CommonOptions & { from: string; ci?: CiSystem }): Promise<number> {
  const { root } = await openRepository(options.repoPath);
  const result = writeTemplates(root, options.ci ?? (await detectCiSystem(root)), options.from);
  printOutput(options, result, ({ written, kept, next }) =>
    [
      ...written.map((file) => `Wrote ${file}`),
      ...kept.map((file) => `Kept your ${file}`),
      '\nNext:',
      ...next.map((step) => `  - ${step}`),
    ].join('\n'),
  );
  return 0;
}
