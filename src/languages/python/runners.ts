import path from 'node:path';
import { readHookFiles } from '../hook-files.ts';
import type { TestRunner } from '../runner.ts';
import { readEvents } from '../shared/event-reports.ts';
import { platform } from '../../common/platform.ts';
import { addTestLabels } from './django.ts';

const HOOK_DIRECTORY = 'python';

/** A command that sets PYTHONPATH would otherwise drop the hooks. */
const keepHookPath = (command: string) =>
  platform.isWindows ? command : command.replace(/\bPYTHONPATH=[^\s"']+(?=\s)/g, '$&":$PYTHONPATH"');

/** Puts `hooks/runners` on PYTHONPATH, and reads the events that its pytest and unittest hooks write. */
export const pythonRunner: TestRunner = {
  getToolFiles: () => readHookFiles('python/hooks/runners', HOOK_DIRECTORY),
  getVariables({ toolsDirectory, root, directory, importRoots = [] }) {
    const importPaths = importRoots.map((importRoot) => path.join(root, directory, importRoot));
    return { PYTHONPATH: [path.join(toolsDirectory, HOOK_DIRECTORY), ...importPaths].join(path.delimiter) };
  },
  prepare: (command, context) => keepHookPath(addTestLabels(command, context)),
  readResults: (_output, context) => readEvents(context, '.python'),
};
