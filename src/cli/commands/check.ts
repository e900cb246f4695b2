import { isInputError } from '../../common/errors.ts';
import { checkSetup } from '../../operations/check-setup.ts';
import type { TeamCheckOptions } from '../../operations/check-team.ts';
import { formatTable } from '../../presentation/format.ts';
import { EXIT } from '../exit-codes.ts';
import { cleanUpOnInterrupt, interruptSignal } from '../interrupt.ts';
import { type CommonOptions, printOutput } from '../output.ts';

export async function run(_args: string[], options: CommonOptions & TeamCheckOptions): Promise<number> {
  cleanUpOnInterrupt();
  const checks = await checkSetup(options.repoPath, options, interruptSignal);
  interruptSignal.throwIfAborted();
  const ok = checks.every(({ status }) => status !== 'fail');
  printOutput(options, { ok, checks }, () =>
    formatTable(checks.map(({ status, name, detail }) => [status, name, detail])),
  );
  if (checks.some(({ code }) => code && isInputError({ code, message: '' }))) return EXIT.badInput;
  return ok ? EXIT.ok : EXIT.error;
}
