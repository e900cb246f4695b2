// Adds a reporter and the selection to the arguments of `playwright test`.
'use strict';
const path = require('path');
const { claimProcess, escapeRegExp, replaceArguments, scriptPath, selection } = require('./report.cjs');

const PLAYWRIGHT_PATH_PATTERN = /\/(\.bin\/playwright|(@playwright\/test|playwright)\/cli\.js)$/;
/** Options that stop early, open a window, update snapshots, or duplicate one that is added here. */
const REMOVED_OPTION_PATTERN =
  /(?<![^\0])(-x|-u|--ui|--headed|--update-snapshots(=[^\0]*)?|--(reporter|max-failures)[=\0][^\0]*)(?![^\0])/g;

module.exports = function installPlaywrightHook() {
  if (!PLAYWRIGHT_PATH_PATTERN.test(scriptPath) || process.argv[2] !== 'test') return;
  claimProcess();
  const reporterOption = `--reporter=list,${path.join(__dirname, 'playwright-reporter.cjs')}`;
  const filters = selection ? ['--pass-with-no-tests', ...selection.files.map((file) => `${escapeRegExp(file)}$`)] : [];
  replaceArguments(REMOVED_OPTION_PATTERN, [...filters, reporterOption, '--max-failures=0']);
};
