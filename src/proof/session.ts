import { memoizeAsync } from '../common/memoize.ts';
import type { TestSelection } from '../languages/runner.ts';
import type { AnalyzedChange } from './change/split.ts';
import { selectEditedTests } from './change/test-edits.ts';
import { getRunSeconds, isInterrupted, isSameSelection, type ProofSide, type SideRun } from './execution/results.ts';
import type { SideRunOptions } from './execution/side-runner.ts';
import type { PlannedStep } from './selection/plan.ts';
import type { TestOrder } from './selection/test-order.ts';
import { compareChecks } from './verdict/checks.ts';
import { classifyTests, type TestFinding } from './verdict/roles.ts';
import { hasRunWhole } from './verdict/scope.ts';
import { TestHistory } from './verdict/test-history.ts';

export interface SessionOptions {
  change: AnalyzedChange;
  plan: PlannedStep[];
  /** The cached results of the whole suite at the base. */
  baseline?: SideRun;
  /** `Infinity` for no budget. */
  budgetSeconds: number;
  /** Runs `side`, or `options.tree` in its place. */
  runSide(side: ProofSide, options: SideRunOptions & { tree?: string }): Promise<SideRun>;
  loadOrder: () => Promise<TestOrder>;
  /** Returns the seconds since the start of the proof. */
  getElapsedSeconds(): number;
  /** Called when the tests that fail without the fix and pass with it are first known. */
  onEvidence?(findings: TestFinding[]): void;
}

type RunOptions = Omit<SideRunOptions, 'selection' | 'previousRuns'>;

/** A run that takes less than this is repeated freely, whatever remains of the budget. */
export const QUICK_RUN_SECONDS = 3;

/** The runs of one proof, and what they show so far. The phases decide what to run, and `computeVerdict` evaluates it. */
export class ProofSession {
  private readonly options: SessionOptions;

  readonly change: AnalyzedChange;
  readonly plan: PlannedStep[];
  /** The tests that the change added or edited. */
  readonly ownSelection: TestSelection | undefined;
  readonly runs: SideRun[];
  readonly getOrder: () => Promise<TestOrder>;
  /** Identifies the failures and interruptions that have been compared with the base. */
  readonly comparedKeys = new Set<string>();
  /** The elapsed seconds at which the budget ends. */
  deadlineSeconds: number;
  evidenceSeconds?: number;
  /** A failure could not be repeated within the budget, so the proof's scope is incomplete. */
  hasUnconfirmedFailure = false;
  private hasReportedEvidence = false;
  private cachedHistory?: TestHistory;
  private cachedFindings?: TestFinding[];

  constructor(options: SessionOptions) {
    this.options = options;
    this.change = options.change;
    this.plan = options.plan;
    this.ownSelection = selectEditedTests(options.change.edits, 'new');
    this.runs = options.baseline?.steps.length ? [options.baseline] : [];
    this.getOrder = memoizeAsync(options.loadOrder);
    this.deadlineSeconds = options.budgetSeconds;
  }

  get history(): TestHistory {
    return (this.cachedHistory ??= new TestHistory(this.runs));
  }

  get findings(): TestFinding[] {
    return (this.cachedFindings ??= classifyTests(this.history, this.change.edits));
  }

  getElapsedSeconds(): number {
    return this.options.getElapsedSeconds();
  }

  getRemainingSeconds(): number {
    return Math.max(0, this.deadlineSeconds - this.getElapsedSeconds());
  }

  hasTimeLeft(): boolean {
    return this.getRemainingSeconds() > 0;
  }

  /** Moves the deadline so that `seconds` remain, or the whole budget if that is less. */
  reserveSeconds(seconds: number): void {
    const deadline = this.getElapsedSeconds() + Math.min(seconds, this.options.budgetSeconds);
    this.deadlineSeconds = Math.max(this.deadlineSeconds, deadline);
  }

  canRepeat(run: SideRun): boolean {
    return !isInterrupted(run) && getRunSeconds(run) <= Math.max(QUICK_RUN_SECONDS, this.getRemainingSeconds());
  }

  hasProof(): boolean {
    return this.findings.some(({ provesChange }) => provesChange);
  }

  isFailing(): boolean {
    return (
      this.findings.some(({ role }) => role === 'broken') ||
      compareChecks(this.runs, this.change.paths).some(({ broken }) => broken)
    );
  }

  /** Whether every test command has run to its end on `side` with no selection. */
  hasRunWholeSuite(side: ProofSide): boolean {
    return this.plan.every((step) => step.kind !== 'test' || hasRunWhole(this.runs, side, step));
  }

  /** Returns the finished runs of `selection` on `side` that include a test command. */
  listRuns(side: ProofSide, selection: TestSelection | undefined): SideRun[] {
    return this.runs.filter(
      (run) =>
        run.side === side &&
        isSameSelection(run.selection, selection) &&
        run.steps.some(({ step }) => step.kind === 'test') &&
        !isInterrupted(run),
    );
  }

  record(run: SideRun): void {
    this.runs.push(run);
    this.cachedHistory = this.cachedFindings = undefined;
  }

  /** Runs `selection`, or else the whole suite, on `side`, and records the result. */
  async run(side: ProofSide, selection: TestSelection | undefined, options: RunOptions = {}): Promise<SideRun> {
    const run = await this.options.runSide(side, { ...options, selection, previousRuns: this.runs });
    this.record(run);
    return run;
  }

  /** Like `run`, but returns the first earlier run of the same selection if there is one. */
  async ensureRun(side: ProofSide, selection: TestSelection | undefined, options?: RunOptions): Promise<SideRun> {
    return this.listRuns(side, selection)[0] ?? this.run(side, selection, options);
  }

  /** Records the time of the evidence, and reports the tests that prove the change as soon as there are any. */
  reportEvidence(): void {
    if (this.hasReportedEvidence) return;
    this.hasReportedEvidence = this.hasProof();
    if (this.hasReportedEvidence || this.evidenceSeconds === undefined) this.evidenceSeconds = this.getElapsedSeconds();
    if (this.hasReportedEvidence) this.options.onEvidence?.(this.findings.filter(({ provesChange }) => provesChange));
  }

  /** Runs the own tests, or `selection`, on `tree` without recording the result. Returns undefined if the budget ends. */
  runOwnTests(tree: string, selection = this.ownSelection): Promise<SideRun | undefined> {
    return this.runWithinBudget('before', { tree, selection, label: 'Testing the tests' });
  }

  /** Like `runOwnTests`, for the lint and build commands. */
  runChecks(tree: string): Promise<SideRun | undefined> {
    const steps = this.plan.filter(({ kind }) => kind !== 'test');
    return this.runWithinBudget('after', { tree, steps, label: 'Checking a variant of the change' });
  }

  private async runWithinBudget(side: ProofSide, options: SideRunOptions & { tree: string }) {
    if (!this.hasTimeLeft()) return undefined;
    const limitSeconds = this.getRemainingSeconds();
    const run = await this.options.runSide(side, { ...options, limitSeconds, previousRuns: this.runs });
    return isInterrupted(run) ? undefined : run;
  }
}
