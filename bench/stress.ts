// Every case of the stress tests that test/stress samples (Linux). It prints how each run first ended, and fails if one lost anything.
// Run: unshare --map-root-user --mount node bench/stress.ts [NAME [FROM [TO]]]
import '../test/support/environment.ts';
import { stressConcurrentRuns } from '../test/stress/concurrent-runs.ts';
import { stressTruncatedJournal } from '../test/stress/truncated-journal.ts';
import { stressFullDisk } from '../test/stress/full-disk.ts';
import { stressHugeFile } from '../test/stress/huge-file.ts';
import { stressInterruption } from '../test/stress/interruptions.ts';
import { stressManyFiles } from '../test/stress/many-files.ts';
import { HOST_ERRORS, stressHostOutage, MODEL_ERRORS, stressModelOutage } from '../test/stress/outages.ts';
import { closeScenarios } from '../test/support/scenario.ts';

const createErrorCases = (errors, name, runCase) =>
  Object.fromEntries(Object.keys(errors).map((errorKind) => [`${name}, ${errorKind}`, (n) => runCase(n, errorKind)]));
const createCaseList =
  (...cases) =>
  (n) =>
    cases[n - 1]?.();

/** Each is called with 1, 2, 3… until it has no such case. */
const STRESS_CASES = {
  crowd: createCaseList(
    () => stressConcurrentRuns(1, 20),
    () => stressConcurrentRuns(20, 1),
  ),
  ...createErrorCases(MODEL_ERRORS, 'model', stressModelOutage),
  ...createErrorCases(HOST_ERRORS, 'host', (n, errorKind) => stressHostOutage((_, number) => number === n, errorKind)),
  'disk, home': (n) => stressFullDisk(n, 'home'),
  'disk, repository': (n) => stressFullDisk(n, 'repository'),
  'huge file': createCaseList(() => stressHugeFile(50)),
  'many files': createCaseList(() => stressManyFiles(100_000)),
  journal: stressTruncatedJournal,
  'ctrl-c': stressInterruption,
};
const MAX_CASES = 60;

const [namePrefix = '', from = 1, to = MAX_CASES] = process.argv.slice(2);
for (const [name, runCase] of Object.entries<any>(STRESS_CASES).filter(([name]) => name.startsWith(namePrefix))) {
  for (let n = Number(from); n <= Number(to); n++) {
    const outcome = await Promise.resolve(runCase(n)).catch((error) => {
      process.exitCode = 1;
      return `FAILED ${error.message}`;
    });
    await closeScenarios();
    if (!outcome) break;
    console.log(`${name} ${n}: ${outcome}`);
  }
}
