import { toSingleLine } from '../../common/text/format.ts';
import type { InstallRun } from '../../environment/installer.ts';
import type { SideRun, StepRun } from '../execution/results.ts';
import { extractErrorLines, findMissingPackage } from './failure-messages.ts';

const listMissingPackages = ({ output, tests = [] }: StepRun) =>
  [tests.length ? '' : output, ...tests.map((test) => test.message)].flatMap((text) => findMissingPackage(text) ?? []);

const hasPassingTest = (stepRun?: StepRun) =>
  stepRun?.status === 'passed' || !!stepRun?.tests?.some((test) => test.status === 'passed');

const normalizePackageName = (text: string) => text.toLowerCase().replaceAll('_', '-');

export function describeFailedInstall({ step }: StepRun, installs: InstallRun[]): string | undefined {
  const failed = installs.find(
    ({ directory, status }) => status !== 'passed' && directory === step.project.install?.directory,
  );
  const cause = failed && toSingleLine(extractErrorLines(failed.output) || `the command ${failed.status}`, 300);
  return cause && `The dependencies could not be installed: ${cause}`;
}

/** Returns a message if `stepRun` failed because of a missing dependency and not because of the change. */
export function findSetupError(
  stepRun: StepRun,
  base: StepRun | undefined,
  installs: InstallRun[],
  declared: string,
): string | undefined {
  const missingAtBase = base ? listMissingPackages(base) : [];
  const missingPackages = listMissingPackages(stepRun);
  // A Go package path starts with its module path.
  const isDeclared = (name: string) =>
    normalizePackageName(declared)
      .split(/[^\w@./-]+/)
      .some((token) => token && `${normalizePackageName(name)}/`.startsWith(`${token}/`));
  const added = missingPackages.find((name) => !missingAtBase.includes(name) && isDeclared(name));
  if (added)
    return `The change needs ${added}, which is not installed. Approve its install, or install it in your checkout.`;
  if (hasPassingTest(base) || hasPassingTest(stepRun)) return undefined;
  if (base?.environmentError && stepRun.environmentError) return stepRun.environmentError;
  const missingPackage = missingPackages.find((name) => missingAtBase.includes(name));
  return (
    describeFailedInstall(stepRun, installs) ??
    (missingPackage && `The tests need ${missingPackage}, which is not installed.`)
  );
}

/** Returns the errors of servers and setup commands that occur at the base too, by step id. */
export const findServiceErrors = (runs: SideRun[]): Map<string, string> =>
  new Map(
    runs
      .flatMap(({ side, steps }) => (side === 'base' ? steps : []))
      .flatMap(({ step, environmentError }) => (environmentError ? [[step.id, environmentError] as const] : [])),
  );
