// Subscribes to the event stream of node:test in each test file's process, so the command's reporters are unaffected.
'use strict';
const EventEmitter = require('events');
const fs = require('fs');
const path = require('path');
const { createReportPath, formatError, isFileSelected, openReport } = require('./report.cjs');
const { scriptPath, selection, titlePattern } = require('./report.cjs');

const isParent = process.execArgv.includes('--test') && !process.execArgv.some((flag) => /isolation=none/.test(flag));
const isChild = !isParent && !!process.env.NODE_TEST_CONTEXT;

/** Restricts the `node --test` process, which starts one child per file, to the selection. */
function instrumentParent() {
  // An empty report shows that the runner started, even if no file is selected.
  fs.openSync(createReportPath('.node'), 'a');
  const args = process.argv
    .slice(1)
    .filter((argument) => !/\.[cm]?[jt]sx?$/.test(argument) || argument.includes('*') || isFileSelected(argument));
  if (selection && !scriptPath) {
    // Without file arguments, Node would start a process for every test file.
    const files = selection.files
      .map((file) => path.relative('.', path.join(selection.root, file)))
      .filter((file) => !file.startsWith('..'));
    if (files.every((file) => /^[\w./\\-]+\.[cm]?js$/.test(file) && fs.existsSync(file))) args.push(...files);
  }
  if (args.length) process.argv.splice(1, Infinity, ...args);
  if (titlePattern && !process.execArgv.some((flag) => flag.startsWith('--test-name-pattern')))
    process.execArgv.push(`--test-name-pattern=${titlePattern}`);
}

function subscribeToTests(stream, writeEvent, onFailure) {
  const titlesByNesting = [];
  const runningKeys = new Map();
  let lastKey = 0;
  const getLocation = (test) => [test.nesting, test.name, test.line, test.column].join();
  const getFile = (test) => (isChild || !test.file ? scriptPath : test.file.replace(/^file:\/\//, ''));
  const recordResult = (test, outcome) => {
    const error = test.details && test.details.error;
    const isSuite = test.details && test.details.type === 'suite';
    let status = test.skip !== undefined || test.todo !== undefined ? 'skipped' : outcome;
    if (isSuite && (status !== 'failed' || error.failureType === 'subtestsFailed')) status = 'suite';
    if (status === 'failed') onFailure();
    const name = titlesByNesting.slice(0, test.nesting).concat(test.name).join(' > ');
    const key = (runningKeys.get(getLocation(test)) || []).shift() || ++lastKey;
    const message = error && formatError(error.cause || error);
    writeEvent({ key, name, title: test.name, file: getFile(test), status, message, blocker: isSuite });
  };
  // Suite names arrive only with the results, so a test that hangs is reported by its title alone.
  stream.on('test:dequeue', (test) => {
    runningKeys.set(getLocation(test), (runningKeys.get(getLocation(test)) || []).concat(++lastKey));
    writeEvent({ key: lastKey, name: test.name, file: getFile(test), status: 'running', blocker: true });
  });
  stream.on('test:start', (test) => (titlesByNesting[test.nesting] = test.name));
  stream.on('test:pass', (test) => recordResult(test, 'passed'));
  stream.on('test:fail', (test) => recordResult(test, 'failed'));
}

/** Instruments a process that may run tests: a child of `node --test`, or any other script. */
function instrumentTestProcess() {
  let writeEvent = isChild ? openReport() : undefined;
  let hasFailure, hasStream, isEventLoopDrained, uncaughtError;
  const { init } = EventEmitter;
  EventEmitter.init = function () {
    const result = init.apply(this, arguments);
    if (this.constructor.name === 'TestsStream' && (writeEvent || process.env.FIXPROOF_REPORTS)) {
      EventEmitter.init = init;
      writeEvent = writeEvent || openReport();
      hasStream = true;
      subscribeToTests(this, writeEvent, () => (hasFailure = true));
    }
    return result;
  };
  process.on('uncaughtExceptionMonitor', (error) => (uncaughtError = uncaughtError || error));
  process.on('beforeExit', () => (isEventLoopDrained = true));
  process.on('exit', (exitCode) => {
    if (!isChild || hasFailure) return;
    const name = path.relative(process.cwd(), scriptPath).replace(/\\/g, '/');
    const fileEvent = { key: 'file', name, file: scriptPath };
    // As in Node's own report, a file that never calls test() counts as one test.
    const isPlainScript = !hasStream && /test|spec/.test(path.basename(scriptPath));
    if (!exitCode && !uncaughtError) {
      if (isPlainScript) writeEvent({ ...fileEvent, status: 'passed', halts: !isEventLoopDrained });
      return;
    }
    const message = uncaughtError ? formatError(uncaughtError) : `The process ended with exit code ${exitCode}.`;
    const isAssertionFailure = isPlainScript && uncaughtError && uncaughtError.name === 'AssertionError';
    writeEvent({
      ...fileEvent,
      status: isAssertionFailure ? 'failed' : 'error',
      blocker: !isAssertionFailure,
      message,
    });
  });
}

module.exports = function installNodeTestHook() {
  if (isParent) instrumentParent();
  else if (isChild && !isFileSelected(scriptPath)) process.exit(0);
  else instrumentTestProcess();
};
