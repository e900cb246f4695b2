import type { InstallRun } from '../environment/installer.ts';
import type { Trees } from '../git/trees.ts';
import type { Proof } from '../journal/schema/proof.ts';
import { listUntrackedPaths } from './execution/leftovers.ts';
import { hasFailure, listScreenshots, listTestResults } from './execution/results.ts';
import { runPhases, runRemainingTests } from './phases/schedule.ts';
import { findSilencedCheck, findStrengthWarnings } from './phases/strength.ts';
import { type ProgressListeners, ProgressReporter } from './progress.ts';
import { loadTestOrder } from './selection/test-order.ts';
import { ProofSession, type SessionOptions } from './session.ts';
import type { StrengthResult } from './strength/mutation-testing.ts';
import { computeScope } from './verdict/scope.ts';
import { findTestWarnings, findUnusedCode } from './verdict/test-warnings.ts';
import { computeVerdict, describeEvidence } from './verdict/verdict.ts';

interface ProofRunOptions extends Pick<SessionOptions, 'change' | 'plan' | 'baseline' | 'budgetSeconds' | 'runSide'> {
  trees: Trees;
  bug: boolean;
  /** From `performance.now`. */
  startTime: number;
  installs: InstallRun[];
  lacksDependencies: boolean;
  maxMutantCount: number;
  listeners: ProgressListeners;
  /** How the environment differs from the one that the repository asks for. */
  environmentNotes: string[];
}

const MAX_WARNINGS = 20;
const UNCONFIRMED_FAILURE_NOTE =
  'A test failed among other tests, and the budget did not allow repeating that run on both sides. Use --full to decide it.';

const roundSeconds = (seconds: number) => Math.round(seconds * 10) / 10;

/** Runs the phases of one proof after the first, and assembles its result. */
export class ProofRun {
  private readonly options: ProofRunOptions;

  readonly tree: string;
  private readonly session: ProofSession;
  private readonly progress: ProgressReporter;
  private signal?: AbortSignal;
  private silencedChecks: string[] = [];
  private strength?: StrengthResult;
  /** The duration of the calls that have ended. Undefined until `run` has returned a proof. */
  private activeSeconds?: number;

  constructor(options: ProofRunOptions) {
    this.options = options;
    const { trees, change, bug, startTime, listeners } = options;
    this.tree = change.tree;
    const progress = (this.progress = new ProgressReporter(listeners, () => this.session.getRemainingSeconds()));
    this.session = new ProofSession({
      ...options,
      loadOrder: () => loadTestOrder(trees, change.tree),
      getElapsedSeconds: () => (performance.now() - startTime) / 1000,
      onEvidence: (findings) => progress.reportEvidence(findings, { bug }),
      runSide: async (side, runOptions) => {
        const isCounted = side === 'after' && !runOptions.tree;
        const run = await options.runSide(side, {
          ...runOptions,
          signal: this.signal,
          onResults(results) {
            if (isCounted) progress.countTests(results);
            progress.reportStatus();
          },
        });
        if (isCounted) progress.countTests(listTestResults(run));
        return run;
      },
    });
  }

  get hasResult(): boolean {
    return this.activeSeconds !== undefined;
  }

  async run(signal?: AbortSignal): Promise<Proof> {
    const { session } = this;
    this.signal = signal;
    await runPhases(session);
    await this.runStrengthPhase();
    this.activeSeconds = session.getElapsedSeconds();
    return this.buildProof(this.activeSeconds);
  }

  /** Runs the tests that the budget left out. */
  async finish(signal: AbortSignal): Promise<Proof> {
    const startSeconds = this.session.getElapsedSeconds();
    this.signal = signal;
    this.progress.clearEvidence();
    await runRemainingTests(this.session);
    await this.runStrengthPhase();
    this.activeSeconds = (this.activeSeconds ?? 0) + this.session.getElapsedSeconds() - startSeconds;
    return this.buildProof(this.activeSeconds);
  }

  /** Runs phase 5, or repeats it if the budget ended it. */
  private async runStrengthPhase(): Promise<void> {
    const { session } = this;
    const { trees, change, bug, maxMutantCount } = this.options;
    if (session.isFailing() || change.fix.syntaxErrors.length) return;
    if (!this.silencedChecks.length) this.silencedChecks = await findSilencedCheck(session, trees);
    const isComplete = this.strength?.notes.length === 0;
    if (!isComplete && describeEvidence(session.findings, bug))
      this.strength = await findStrengthWarnings(session, trees, maxMutantCount);
  }

  private async buildProof(seconds: number): Promise<Proof> {
    const { trees, change, plan, bug, installs, lacksDependencies } = this.options;
    const { runs, evidenceSeconds = seconds, hasUnconfirmedFailure } = this.session;
    const [order, tracked, untracked] = await Promise.all([
      this.session.getOrder(),
      trees.listFiles(change.tree),
      runs.some((run) => run.side === 'after' && hasFailure(run)) ? listUntrackedPaths(trees.root) : [],
    ]);
    const scope = computeScope(runs, plan, order);
    scope.complete &&= !hasUnconfirmedFailure;
    const checkout = {
      tracked,
      untracked: untracked.filter((entry) => !tracked.some((file) => file.startsWith(entry))),
    };
    const { environmentNotes } = this.options;
    const { syntaxErrors, codeChanges, warnings, notes } = change.fix;
    const { findings, history } = this.session;
    const harness = [...change.harness, ...this.silencedChecks];
    const verdict = computeVerdict({
      change: { ...change, harness },
      syntaxErrors,
      plan,
      runs,
      order,
      scope,
      checkout,
      installs,
      lacksDependencies,
      bug,
    });
    // The first run of each side is that of the change's own tests.
    const [before = [], after = []] = ['before', 'after'].map((side) =>
      listScreenshots(runs.find((run) => run.side === side && !run.isCached)),
    );
    return {
      ...verdict,
      ...(before.length + after.length > 0 && { screenshots: { before, after } }),
      summary: [verdict.summary, ...(verdict.verdict === 'unchecked' ? environmentNotes : [])].join(' '),
      notes: [
        ...syntaxErrors,
        ...verdict.notes,
        ...notes,
        ...(this.strength?.notes ?? []),
        ...(hasUnconfirmedFailure ? [UNCONFIRMED_FAILURE_NOTE] : []),
        ...environmentNotes,
      ],
      baseCommit: trees.baseCommit,
      tree: change.tree,
      seconds: roundSeconds(seconds),
      scope,
      evidenceSeconds: roundSeconds(evidenceSeconds),
      warnings: [
        ...warnings,
        ...findUnusedCode(codeChanges, change.edits, findings),
        ...(this.strength?.warnings ?? []),
        ...findTestWarnings(change.edits, findings, history),
      ].slice(0, MAX_WARNINGS),
    };
  }
}
