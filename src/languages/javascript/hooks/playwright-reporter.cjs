// A Playwright reporter. playwright.cjs passes it on the command line.
'use strict';
const { formatError, openReport } = require('./report.cjs');

const STATUSES_BY_OUTCOME = { expected: 'passed', flaky: 'passed', skipped: 'skipped', unexpected: 'failed' };

module.exports = class Reporter {
  constructor() {
    this.writeEvent = openReport();
    this.errorCount = 0;
  }

  record(test, status, error) {
    // The path is the root suite, the project, the file, then the titles.
    const [, project, , ...titles] = test.titlePath();
    let fileSuite = test.parent;
    while (fileSuite.parent && fileSuite.parent.location) fileSuite = fileSuite.parent;
    const { file } = fileSuite.location || test.location;
    const name = [project, ...titles].filter(Boolean).join(' > ');
    this.writeEvent({ key: test.id, name, title: test.title, file, status, message: error && formatError(error) });
  }

  onBegin(_config, suite) {
    for (const test of suite.allTests()) this.record(test, 'not-run');
  }

  onTestBegin(test) {
    this.record(test, 'running');
  }

  onTestEnd(test, result) {
    const status = STATUSES_BY_OUTCOME[test.outcome()];
    const willRetry = status === 'failed' && result.retry < test.retries;
    // Playwright skips the tests that follow a failed hook or a failed serial test.
    const isUnreached = status === 'skipped' && test.expectedStatus !== 'skipped';
    if (!willRetry) this.record(test, isUnreached ? 'not-run' : status, result.error);
  }

  onError(error) {
    const key = `error ${this.errorCount++}`;
    this.writeEvent({ key, name: 'Playwright', status: 'error', blocker: true, message: formatError(error) });
  }

  printsToStdio() {
    return false;
  }
};
