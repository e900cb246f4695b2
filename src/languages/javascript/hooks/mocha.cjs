// In every version of Mocha, the runner subscribes to its own `test end` event, whether the CLI, Grunt or a script
// created it. That subscription identifies the runner.
'use strict';
const EventEmitter = require('events');
const { formatError, isFileSelected, openReport, reportsDirectory } = require('./report.cjs');
const { scriptPath, selection, titlePattern } = require('./report.cjs');

const EXIT_TIMEOUT_MS = 3000;

const { on } = EventEmitter.prototype;

function listTitles(test) {
  if (test.titlePath) return test.titlePath();
  return test.parent ? listTitles(test.parent).concat(test.title) : [];
}

const isTestSelected = (test) => isFileSelected(test.file) && (!titlePattern || selection.titles.includes(test.title));

function instrumentRunner(runner) {
  const writeEvent = openReport();
  const keysByIdentity = new Map();
  let firstAttempt;
  const record = (test, status, error) => {
    const name = listTitles(test).join(' > ');
    const file = test.file || (test.parent && test.parent.file);
    // A retry is a copy of the test, and parallel workers send a new copy with each event.
    if (test.type === 'test' && !test._currentRetry) firstAttempt = test;
    const isParallel = runner.isParallelMode && runner.isParallelMode();
    const identity = isParallel ? file + name : test._currentRetry ? firstAttempt : test;
    if (!keysByIdentity.has(identity)) keysByIdentity.set(identity, keysByIdentity.size);
    const blocker = test.type !== 'test' || undefined;
    const message = error && formatError(error);
    writeEvent({ key: keysByIdentity.get(identity), name, title: test.title, file, status, blocker, message });
  };
  const matchesGrep = (test) => !runner._grep || runner._grep.test(test.fullTitle()) !== !!runner._invert;
  const prepareSuite = (suite) => {
    suite._bail = false;
    if (selection) suite.tests = suite.tests.filter(isTestSelected);
    for (const test of suite.tests.filter(matchesGrep)) record(test, 'not-run');
    suite.suites.forEach(prepareSuite);
  };
  const { run } = runner;
  runner.run = function (_done, runOptions) {
    // Parallel workers take their options from this argument.
    if (runOptions && runOptions.options) runOptions.options.bail = false;
    return run.apply(this, arguments);
  };
  on.call(runner, 'start', () => prepareSuite(runner.suite));
  on.call(runner, 'test', (test) => record(test, 'running'));
  on.call(runner, 'pass', (test) => record(test, 'passed'));
  on.call(runner, 'pending', (test) => record(test, 'skipped'));
  on.call(runner, 'fail', (test, error) => record(test, 'failed', error));
  on.call(runner, 'end', () => {
    process.env.FIXPROOF_REPORTS = reportsDirectory;
    // A server that a failed test left open would keep the process alive until the command's timeout.
    const isMochaCli = /\/_?mocha(\.c?js)?$/.test(scriptPath);
    if (isMochaCli) setTimeout(() => process.exit(runner.failures ? 1 : 0), EXIT_TIMEOUT_MS).unref();
  });
}

module.exports = function installMochaHook() {
  const instrumentedRunners = new WeakSet();
  const previousOn = EventEmitter.prototype.on;
  EventEmitter.prototype.on = function (event) {
    const isRunner = event === 'test end' && this.suite && this.runSuite;
    if (isRunner && process.env.FIXPROOF_REPORTS && !instrumentedRunners.has(this)) {
      instrumentedRunners.add(this);
      instrumentRunner(this);
    }
    return previousOn.apply(this, arguments);
  };
};
