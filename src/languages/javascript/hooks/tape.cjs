// Tape's harness subscribes to each test's `result` event when the test is declared. That identifies the test.
'use strict';
const EventEmitter = require('events');
const fs = require('fs');
const path = require('path');
const { formatError, openReport } = require('./report.cjs');

const { on } = EventEmitter.prototype;
const instrumentedTests = new Set();
let writeEvent;
/** The test that is emitting its `test` event, during which the harness subscribes to the subtest. */
let pendingParent;

/** Returns the first file in the call stack that is neither a hook nor a package. */
function findCallingFile() {
  const frames = String(new Error().stack).match(/(\/|[A-Z]:\\)[^()\n]*(?=:\d+:\d+\)?$)/gm) || [];
  return frames
    .map((frame) => frame.replace(/^\/\/(?=\/)/, ''))
    .filter((file) => path.isAbsolute(file) && fs.existsSync(file))
    .find((file) => path.dirname(file) !== __dirname && !/[\\/]node_modules[\\/]/.test(file));
}

function instrumentTest(test) {
  const parent = pendingParent;
  const identity = {
    key: instrumentedTests.size,
    title: test.name,
    name: (parent ? `${parent.name} > ` : '') + test.name,
    file: parent ? parent.file : findCallingFile(),
  };
  instrumentedTests.add(test);
  const record = (status, message) => {
    writeEvent({ ...identity, status, message });
    if (status === 'failed' && parent) parent.record(status, message);
  };
  record('not-run');
  test.prependListener('test', () => (pendingParent = { ...identity, record }));
  on.call(test, 'prerun', () => record('running'));
  on.call(test, 'end', () => record(test._skip || test._todo ? 'skipped' : 'passed'));
  on.call(test, 'result', (result) => {
    if (typeof result === 'string' || result.ok || result.todo) return;
    const values = require('util').inspect({ expected: result.expected, actual: result.actual });
    record('failed', formatError(`${result.name}\n${values}`));
  });
  pendingParent = undefined;
}

module.exports = function installTapeHook() {
  const previousOn = EventEmitter.prototype.on;
  EventEmitter.prototype.on = function (event) {
    const isTest = event === 'result' && this._assert && this.plan;
    if (isTest && !instrumentedTests.has(this) && (writeEvent || process.env.FIXPROOF_REPORTS)) {
      writeEvent = writeEvent || openReport();
      instrumentTest(this);
    }
    return previousOn.apply(this, arguments);
  };
};
