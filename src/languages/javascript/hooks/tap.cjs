// node-tap runs each file in a child process that prints TAP. The report is the file's path, then a copy of that output.
'use strict';
const { openSync, writeSync } = require('fs');
const { claimProcess, createReportPath, formatError } = require('./report.cjs');
const { isFileSelected, replaceArguments, scriptPath } = require('./report.cjs');

const TAP_PATH_PATTERN = /\/(\.bin\/tap|tap\/(bin\/run\.js|dist\/\w+\/run\.mjs))$/;
/** Options that stop early, watch or update snapshots. */
const REMOVED_OPTION_PATTERN = /(?<![^\0])(--bail|-b|--watch|-w|--snapshot)(?![^\0])/g;

const isTestFileProcess = () =>
  process.env.TAP_CHILD_ID &&
  scriptPath &&
  require('worker_threads').isMainThread &&
  !scriptPath.includes('/node_modules/');

function instrumentTestFile() {
  claimProcess();
  if (!isFileSelected(scriptPath)) {
    writeSync(1, 'TAP version 13\n1..0 # SKIP\n');
    process.exit(0);
  }
  const descriptor = openSync(createReportPath('.tap'), 'a');
  writeSync(descriptor, `${scriptPath}\n`);
  const { write } = process.stdout;
  process.stdout.write = function (chunk) {
    writeSync(descriptor, chunk);
    return write.apply(this, arguments);
  };
  process.on('uncaughtExceptionMonitor', (error) => {
    writeSync(descriptor, `\n# ${formatError(error).replace(/\n/g, '\n# ')}\n`);
  });
}

module.exports = function installTapHook() {
  if (TAP_PATH_PATTERN.test(scriptPath)) {
    replaceArguments(REMOVED_OPTION_PATTERN, []);
    process.argv.splice(2, 0, '--no-bail');
  } else if (isTestFileProcess()) {
    instrumentTestFile();
  }
};
