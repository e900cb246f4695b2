import path from 'node:path';
import { readHookFiles } from '../hook-files.ts';
import { quoteArgument } from '../project.ts';
import { createShim, listSelectedFiles, NO_TESTS_COMMAND, type RunnerContext, type TestRunner } from '../runner.ts';
import { readEvents } from '../shared/event-reports.ts';
import { LOADER_COMMAND, SPEC_FILE_PATTERN, TEST_FILE_PATTERN } from './projects.ts';

const HOOK_DIRECTORY = 'ruby';

/** Returns the part of `command` that precedes its test paths, and the selected files that it can run. */
function splitCommand(command: string, context: RunnerContext): [string, string[]] | undefined {
  if (/(^|[ /])rspec( --[\w=-]+)*$/.test(command)) return [command, listSelectedFiles(context, SPEC_FILE_PATTERN)];
  if (/\brails test$/.test(command)) return [command, listSelectedFiles(context, /^test\/.*_test\.rb$/)];
  const [launcher, globs] = command.split(LOADER_COMMAND);
  if (globs === undefined) return undefined;
  const files = listSelectedFiles(context, TEST_FILE_PATTERN).filter((file) =>
    globs.includes(`${file.split('/')[0]}/`),
  );
  return [launcher + LOADER_COMMAND, files];
}

/** Loads `hooks/fixproof_hook.rb` into every Ruby process, and reads the events that it writes. */
export const rubyRunner: TestRunner = {
  getToolFiles: () => ({
    ...readHookFiles('ruby/hooks', HOOK_DIRECTORY),
    // If the bundle could not be installed, the system's gems may still run the tests.
    ...createShim('bundle', 'if [ "$1" = exec ] && ! bundle check >/dev/null 2>&1; then shift; exec "$@"; fi'),
  }),
  getVariables: ({ toolsDirectory }) => ({
    RUBYLIB: path.join(toolsDirectory, HOOK_DIRECTORY),
    RUBYOPT: '-rfixproof_hook',
  }),
  prepare(command, context) {
    const [program, files = []] = (context.selection && splitCommand(command, context)) ?? [];
    if (!program) return command;
    return files.length ? [program, ...files.map(quoteArgument)].join(' ') : NO_TESTS_COMMAND;
  },
  readResults: (_output, context) => readEvents(context, '.ruby'),
};
