// AVA's main process receives each test result in a message from a worker, and its listener adds the file to it.
'use strict';
const EventEmitter = require('events');
const path = require('path');
const { formatError, openReport, replaceArguments, scriptPath, selection, titlePattern } = require('./report.cjs');

const AVA_PATH_PATTERN = /\/(\.bin\/ava|ava\/(entrypoints\/)?cli\.m?js)$/;
/** Options that stop early, watch or update snapshots. */
const REMOVED_OPTION_PATTERN = /(?<![^\0])(--fail-fast|--watch|-w|--update-snapshots|-u)(?![^\0])/g;
const STATUSES_BY_TYPE = { 'selected-test': 'not-run', 'test-passed': 'passed', 'test-failed': 'failed' };

function formatAvaError(error) {
  const details = (error.formattedDetails || error.values || []).map((part) => `${part.label}\n${part.formatted}`);
  return formatError([error.message, error.formattedError || error.formatted, ...details].filter(Boolean).join('\n'));
}

function recordMessage({ type, title, testFile: file, skip, todo, knownFailing, err }, writeEvent) {
  const message = err && formatAvaError(err);
  if (STATUSES_BY_TYPE[type]) {
    const isSkipped = skip || todo || (knownFailing && type === 'test-passed');
    writeEvent({
      key: file + title,
      name: title,
      file,
      status: isSkipped ? 'skipped' : STATUSES_BY_TYPE[type],
      message,
    });
  } else if (err && file) {
    const name = title || path.relative('.', file);
    writeEvent({ key: file + name, name, file, status: title ? 'failed' : 'error', blocker: true, message });
  }
}

module.exports = function installAvaHook() {
  if (!AVA_PATH_PATTERN.test(scriptPath)) return;
  const writeEvent = openReport();
  const canFilter =
    titlePattern &&
    !selection.titles.some((title) => /^!|\\/.test(title)) &&
    !process.argv.some((argument) => /^(-m|--match)/.test(argument));
  const filters = canFilter ? selection.titles.map((title) => `--match=${title}`) : [];
  replaceArguments(REMOVED_OPTION_PATTERN, ['--no-fail-fast', ...filters]);
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (event, message) {
    const result = emit.apply(this, arguments);
    if (event === 'message' && message && message.ava) recordMessage(message.ava, writeEvent);
    return result;
  };
};
