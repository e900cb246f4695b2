import { loadGrammars } from '../../../src/languages/parser.ts';
import { compareTests } from '../../../src/proof/change/test-edits.ts';
import { toInterruptedResult } from '../../../src/proof/execution/results.ts';
import { runPhases, runRemainingTests } from '../../../src/proof/phases/schedule.ts';
import { ProofSession } from '../../../src/proof/session.ts';
import { computeScope } from '../../../src/proof/verdict/scope.ts';
import { computeVerdict } from '../../../src/proof/verdict/verdict.ts';

const STEP = { id: 'test', kind: 'test', command: 'test', project: { directory: '.' } };
const START_UP_SECONDS = 0.2;
export const OWN_FILE = 'test/own.test.js';
export const getFileName = (index) => `test/${index}.test.js`;

/**
 * Runs the phases on a simulated clock and suite. Each file has one test. The files are in order of distance, and the
 * runner executes them in the reverse order. `getStatus` returns a status, `hangs`, or undefined for `passed`.
 */
export async function simulateProof({
  fileCount = 10,
  dependentCount = 5,
  secondsPerFile = 0.05,
  budgetSeconds = 120,
  addedLines = [] as string[],
  hasOwnTest = true,
  getStatus = (_context: { file: string; side: string; files: string[] }): string | undefined => undefined,
}) {
  const files = Array.from({ length: fileCount }, (_, index) => getFileName(index));
  const ownFiles = hasOwnTest ? [OWN_FILE] : [];
  const distances = new Map([
    ...ownFiles.map((file) => [file, 0]),
    ...files.slice(0, dependentCount).map((file) => [file, 1]),
  ] as any);
  const order: any = { files: [...ownFiles, ...files], distances, directTests: new Map(), addedLines };
  await loadGrammars([OWN_FILE]);
  const edits = compareTests(
    ownFiles.map((path) => ({ path, new: `test('${path}', () => assert.ok(lib.add(1, 2)));` })),
  );
  const change: any = {
    tree: 'after',
    before: 'before',
    original: 'after',
    paths: ['lib.js', ...ownFiles],
    testPaths: new Set(ownFiles),
    edits,
    harness: [],
    declared: '',
  };
  const plan: any = [STEP];
  let seconds = 0;

  async function runSide(side, { selection, limitSeconds = Infinity, timeoutSeconds = 900 }: any): Promise<any> {
    const selectedFiles = order.files
      .filter((file) => (selection?.files.includes(file) ?? true) && !(file === OWN_FILE && side === 'base'))
      .reverse();
    const result: any = { status: 'passed', tests: [], output: '', seconds: START_UP_SECONDS, log: `${seconds}` };
    for (const file of selectedFiles) {
      const isReproduction = file === OWN_FILE && side === 'before';
      const status = getStatus({ file, side, files: selectedFiles }) ?? (isReproduction ? 'failed' : 'passed');
      result.seconds += status === 'hangs' ? Infinity : secondsPerFile;
      if (result.seconds > Math.min(limitSeconds, timeoutSeconds)) {
        result.tests.push({ name: file, title: file, file, status: 'failed', message: 'The test did not finish.' });
        Object.assign(result, { status: 'timed-out', seconds: Math.min(limitSeconds, timeoutSeconds) });
        break;
      }
      result.tests.push({ name: file, title: file, file, status, message: status === 'failed' ? 'wrong' : undefined });
      if (status === 'failed') result.status = 'failed';
    }
    seconds += result.seconds;
    const isCut = result.status === 'timed-out' && limitSeconds < timeoutSeconds;
    return { side, selection, steps: [{ step: STEP, ...(isCut ? toInterruptedResult(result) : result) }] };
  }

  const session = new ProofSession({
    change,
    plan,
    budgetSeconds,
    runSide,
    loadOrder: async () => order,
    getElapsedSeconds: () => seconds,
  });
  function buildResult() {
    const { runs, evidenceSeconds } = session;
    const scope = computeScope(runs, plan, order);
    const checkout = { tracked: [], untracked: [] };
    const proof = computeVerdict({
      change,
      plan,
      runs,
      order,
      scope,
      checkout,
      installs: [],
      lacksDependencies: false,
      bug: true,
    });
    return { ...proof, scope, runs, seconds, evidenceSeconds };
  }
  await runPhases(session);
  return { ...buildResult(), finish: () => runRemainingTests(session).then(buildResult) };
}
