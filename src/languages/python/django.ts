import path from 'node:path';
import { isInside, joinPath } from '../project.ts';
import { listSelectedFiles, NO_TESTS_COMMAND, readStageFile, type RunnerContext } from '../runner.ts';

/** Captures the script of a command that has options but no test labels. */
const COMMAND_PATTERN =
  /^python3? (?:-m django test|(\S*manage\.py) test|(\S*run[-_]?tests?\.py))(?: --[\w-]+[= ]\S+)*$/;

/** Whether a custom script passes its positional arguments to Django's runner as labels. */
const acceptsLabels = (script: string) => /\b(get_runner|DiscoverRunner)\b/.test(script) && /nargs=["']\*/.test(script);

/**
 * Appends the selected modules to a command of Django's runner. Without labels, it imports every test module and
 * creates the tables of every test application.
 */
export function addTestLabels(command: string, context: RunnerContext): string {
  const [match, manageScript, customScript] = COMMAND_PATTERN.exec(command) ?? [];
  if (!match || !context.selection) return command;
  if (customScript && !acceptsLabels(readStageFile(joinPath(context.directory, customScript), context))) return command;
  const importRoot = path.posix.dirname(manageScript ?? customScript ?? '.');
  const files = listSelectedFiles(context, /(^|\/)test[^/]*\.py$/);
  if (!files.length) return NO_TESTS_COMMAND;
  const labels = files.map((file) =>
    path.posix.relative(importRoot, file).slice(0, -'.py'.length).replaceAll('/', '.'),
  );
  const areImportable = files.every((file) => isInside(file, importRoot) && !file.startsWith('src/'));
  return areImportable && labels.every((label) => /^[\w.]+$/.test(label)) ? [command, ...labels].join(' ') : command;
}
