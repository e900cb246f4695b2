import assert from 'node:assert/strict';
import { trxRunner } from '../../src/languages/dotnet/trx.ts';
import { createTempDirectory } from '../support/environment.ts';
import { writeFiles } from '../support/repository.ts';

// The fixture is a report in the documented format, because `dotnet test` needs test frameworks from NuGet.
describe('trxRunner', () => {
  it('reads a TRX report', () => {
    const root = createTempDirectory();
    const createDefinition = (id, name) =>
      `<UnitTest id="${id}"><TestMethod className="App.Tests.CalcTests" name="${name}"/></UnitTest>`;
    const report = `\uFEFF<?xml version="1.0" encoding="utf-8"?><TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
      <UnitTestResult testId="1" testName="App.Tests.CalcTests.Adds(a: 1)" outcome="Failed"><Output><ErrorInfo><Message>Expected &lt;3&gt;</Message></ErrorInfo></Output></UnitTestResult>
      <UnitTestResult testId="2" testName="Later" outcome="NotExecuted"/></Results>
      <TestDefinitions>${createDefinition(1, 'Adds')}${createDefinition(2, 'Later')}</TestDefinitions></TestRun>`;
    writeFiles(root, { 'App.Tests/TestResults/run.trx': report });
    const context: any = { root, directory: '.', paths: ['App.Tests/App.Tests.csproj', 'App.Tests/CalcTests.cs'] };
    assert.deepEqual(trxRunner.readResults('', context), [
      {
        name: 'CalcTests > Adds(a: 1)',
        title: 'Adds',
        file: 'App.Tests/CalcTests.cs',
        status: 'failed',
        message: 'Expected <3>',
      },
      {
        name: 'CalcTests > Later',
        title: 'Later',
        file: 'App.Tests/CalcTests.cs',
        status: 'skipped',
        message: undefined,
      },
    ]);
    trxRunner.prepare?.('dotnet test', context);
    assert.equal(trxRunner.readResults('', context), undefined);
  });
});
