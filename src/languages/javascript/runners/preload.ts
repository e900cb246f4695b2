import path from 'node:path';
import { readHookFiles } from '../../hook-files.ts';
import { createShim, type TestRunner } from '../../runner.ts';
import { readEvents } from '../../shared/event-reports.ts';

const PRELOAD_PATH = 'javascript/preload.cjs';

/** Loads `hooks/preload.cjs` into every Node process, and reads the events that its hooks write. */
export const preloadRunner: TestRunner = {
  getToolFiles: () => ({
    ...readHookFiles('javascript/hooks', 'javascript'),
    // A script that sets NODE_OPTIONS would otherwise drop the preload.
    ...createShim(
      'node',
      `case $NODE_OPTIONS in *${PRELOAD_PATH}*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS --require \\"\${here%/*}/${PRELOAD_PATH}\\"" ;; esac`,
    ),
  }),
  getVariables: ({ toolsDirectory }) => ({
    NODE_OPTIONS: `--require ${JSON.stringify(path.join(toolsDirectory, PRELOAD_PATH))}`,
  }),
  readResults: (_output, context) => readEvents(context, '.node'),
};
