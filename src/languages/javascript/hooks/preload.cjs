// Loaded into every Node process of a test command, so that a runner is found however it was started.
// The project's own Node runs the files in this directory: keep them CommonJS, with syntax that Node 10 accepts.
'use strict';

/** Each is a file in this directory that exports a function, which instruments one runner. */
const HOOK_NAMES = ['jest', 'mocha', 'node-test', 'ava', 'tap', 'tape', 'jasmine', 'playwright'];

/** Wrappers such as cross-env replace NODE_OPTIONS, and each shim removes itself from PATH. This restores both. */
function propagateToChildProcesses() {
  const path = require('path');
  const { prototype } = require('child_process').ChildProcess;
  const { spawn } = prototype;
  const preloadOption = ` --require ${JSON.stringify(__filename)}`;
  const fileName = path.basename(__filename);
  const addPreload = (pair) =>
    pair.startsWith('NODE_OPTIONS=') && !pair.includes(fileName) ? pair + preloadOption : pair;
  prototype.spawn = function (options) {
    if (process.env.FIXPROOF_REPORTS && options.envPairs) options.envPairs = options.envPairs.map(addPreload);
    return spawn.call(this, options);
  };
  process.env.PATH = path.join(__dirname, '..', 'bin') + path.delimiter + process.env.PATH;
}

if (process.env.FIXPROOF_REPORTS) {
  propagateToChildProcesses();
  // All are loaded first, because a hook that claims the process deletes FIXPROOF_REPORTS.
  const hooks = HOOK_NAMES.map((name) => require(`./${name}.cjs`));
  for (const installHook of hooks) installHook();
}
