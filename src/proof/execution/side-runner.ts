import path from 'node:path';
import type { Trees } from '../../git/trees.ts';
import { isInside, listAncestors } from '../../languages/project.ts';
import type { TestResult, TestSelection } from '../../languages/runner.ts';
import { findLanguage } from '../selection/import-graph.ts';
import type { PlannedStep } from '../selection/plan.ts';
import type { CommandRunner } from './command-runner.ts';
import { isSameSelection, type ProofSide, type SideRun } from './results.ts';

export interface SideRunOptions {
  /** If undefined, every test. */
  selection?: TestSelection;
  /** The steps to run, after those that prepare them. By default, the test steps that can contain `selection`. */
  steps?: PlannedStep[];
  /** Their durations determine the timeouts. */
  previousRuns?: SideRun[];
  /** The run is interrupted after this time, and keeps the results that it has. */
  limitSeconds?: number;
  /** Replaces the timeout that `previousRuns` give. */
  timeoutSeconds?: number;
  /** Describes the tree in progress messages. */
  label?: string;
  signal?: AbortSignal;
  /** Called at intervals with the results that the running command has reported so far. */
  onResults?: (results: TestResult[]) => void;
}

const SIDE_LABELS: Record<ProofSide, string> = {
  base: 'At the base',
  before: 'Without the fix',
  after: 'With the change',
  original: 'Old tests on the new code',
};

/** Returns the test steps that can run `file`. If projects in several languages contain it, those in its language. */
export function findStepsOfFile(file: string, plan: PlannedStep[]): PlannedStep[] {
  const steps = plan.filter(({ kind, project }) => kind === 'test' && isInside(file, project.directory));
  const language = findLanguage(file)?.name;
  if (!language || !steps.some(({ project }) => project.language === language)) return steps;
  return steps.filter(({ project }) => (project.language ?? language) === language);
}

/** Adds the steps that must run before `steps`. An unrecognized command that precedes a runner may be its setup. */
const addPreparingSteps = (steps: PlannedStep[], plan: PlannedStep[]) =>
  plan.filter(
    (step, index) =>
      steps.includes(step) ||
      plan
        .slice(index)
        .some(
          (later) =>
            steps.includes(later) &&
            (step.prepares || (step.kind === 'test' && later.kind === 'test' && later.project === step.project)),
        ),
  );

/** Runs the steps of a plan on one tree. */
export class SideRunner {
  private readonly commandRunner: CommandRunner;
  private readonly trees: Trees;
  private readonly maxTimeoutSeconds: number;
  private readonly signal: AbortSignal;

  constructor(commandRunner: CommandRunner, trees: Trees, maxTimeoutSeconds: number, signal: AbortSignal) {
    this.commandRunner = commandRunner;
    this.trees = trees;
    this.maxTimeoutSeconds = maxTimeoutSeconds;
    this.signal = signal;
  }

  async run(side: ProofSide, tree: string, plan: PlannedStep[], options: SideRunOptions = {}): Promise<SideRun> {
    const { selection, previousRuns = [], limitSeconds, signal, onResults } = options;
    const requestedSteps =
      options.steps ??
      (selection
        ? selection.files.flatMap((file) => findStepsOfFile(file, plan))
        : plan.filter(({ kind }) => kind === 'test'));
    const steps = await this.commandRunner.run({
      tree,
      label: options.label ?? SIDE_LABELS[side],
      steps: addPreparingSteps([...new Set(requestedSteps)], plan),
      selection: selection && (await this.restrictToTree(selection, tree)),
      isRerun: previousRuns.some(
        (run) => run.side === side && (side === 'base' || isSameSelection(run.selection, selection)),
      ),
      getTimeoutSeconds: (step) =>
        Math.min(this.maxTimeoutSeconds, options.timeoutSeconds ?? estimateTimeoutSeconds(side, step, options)),
      limitSeconds,
      onResults,
      signal: signal ? AbortSignal.any([this.signal, signal]) : this.signal,
    });
    const testRuns = steps.filter(({ step }) => step.kind === 'test');
    const ranWhole = testRuns.length > 0 && testRuns.every(({ ignoredSelection }) => ignoredSelection);
    return { side, selection: ranWhole ? undefined : selection, steps };
  }

  /**
   * Removes the files that `tree` does not have, since a runner may reject them. If none remains, selects the nearest
   * similar file, so that the run still shows whether the command works on that tree.
   */
  private async restrictToTree(selection: TestSelection, tree: string): Promise<TestSelection> {
    const entries = await this.trees.readEntries(tree);
    const files = selection.files.filter((file) => entries.has(file));
    const [missingFile] = selection.files;
    if (files.length || !missingFile) return { ...selection, files };
    const marker = /^test_|(\.|_|)(test|spec)s?\.\w+$/i.exec(path.posix.basename(missingFile))?.[0];
    const similarFiles = [...entries.keys()].filter(
      (file) => path.extname(file) === path.extname(missingFile) && path.posix.basename(file).includes(marker ?? ''),
    );
    const nearestFile = listAncestors(path.posix.dirname(missingFile))
      .map((directory) => similarFiles.find((file) => isInside(file, directory)))
      .find(Boolean);
    return { ...selection, files: [nearestFile ?? missingFile] };
  }
}

function estimateTimeoutSeconds(side: ProofSide, { id }: PlannedStep, options: SideRunOptions): number {
  const durations = (options.previousRuns ?? [])
    .filter((run) => !run.selection || isSameSelection(run.selection, options.selection))
    .flatMap((run) => run.steps)
    .flatMap(({ step, seconds, interruption }) => (step.id === id && !interruption ? seconds : []));
  if (!durations.length) return Infinity;
  // Tests often hang without the fix. Their passing duration is known by then, so `before` has a shorter timeout.
  return side === 'before' ? 15 + 4 * Math.max(...durations) : 120 + 10 * Math.max(...durations);
}
