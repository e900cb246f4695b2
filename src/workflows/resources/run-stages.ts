import { memoizeAsync } from '../../common/memoize.ts';
import type { Trees } from '../../git/trees.ts';
import type { Journal } from '../../journal/journal.ts';
import type { StagedChange } from '../../journal/schema/shared.ts';
import type { Stage } from '../../stage/stage.ts';
import { describeStagedChange, openTrees } from '../change/staged-change.ts';

/** The stage that holds the run's change. */
export const WORK_STAGE = 'work';

/** A run's object store and stages, each opened on first use. */
export class RunStages {
  private readonly journal: Journal;
  private readonly stagesByName = new Map<string, Promise<Stage>>();
  private readonly backgroundTasks: Promise<unknown>[] = [];
  private hasPrefetched = false;

  /** Set for stages on a commit other than the run's base. They never include the work stage. */
  private readonly baseCommit: string | undefined;

  constructor(journal: Journal, baseCommit?: string) {
    this.baseCommit = baseCommit;
    this.journal = journal;
  }

  readonly getTrees: () => Promise<Trees> = memoizeAsync(async () => {
    const trees = await openTrees(this.journal, this.baseCommit);
    // Every file, diff and command output of the run is read after this.
    const { registerCommittedSecrets } = await import('../../git/configured-secrets.ts');
    await registerCommittedSecrets(trees.root, trees.baseCommit);
    return trees;
  });

  getStage(name: string): Promise<Stage> {
    const stage = this.stagesByName.get(name) ?? this.openStage(name);
    this.stagesByName.set(name, stage);
    return stage;
  }

  /** Restores `tree` on the work stage and returns its description. The caller records that as `change`. */
  async stageTree(tree: string): Promise<StagedChange> {
    const change = await describeStagedChange(await this.getTrees(), tree);
    await (await this.getStage(WORK_STAGE)).restore(tree);
    return change;
  }

  /** Restores the recorded change, so that files which the user left on the work stage do not become part of it. */
  async discardUntrackedFiles(): Promise<void> {
    const stage = await this.stagesByName.get(WORK_STAGE);
    await stage?.restore(this.journal.state.change?.tree ?? stage.trees.baseTree);
  }

  /** Opens the work stage and removes abandoned stages of other runs, in the background. */
  prefetch(): void {
    if (this.hasPrefetched) return;
    this.hasPrefetched = true;
    this.runInBackground(this.getStage(WORK_STAGE));
    this.runInBackground(import('../../stage/claims.ts').then(({ sweepStages }) => sweepStages()));
  }

  /** Makes `release` wait for `task`. A rejection is ignored here, and surfaces where the result is awaited. */
  runInBackground(task: Promise<unknown>): void {
    this.backgroundTasks.push(task.catch(() => {}));
  }

  /** Waits for the background tasks, then closes the stages. A paused run sets `keepStages`, so the user can inspect them. */
  async release({ keepStages }: { keepStages: boolean }): Promise<void> {
    await Promise.all(this.backgroundTasks);
    if (keepStages) return;
    if (!this.stagesByName.size && !this.journal.state.stagePath) return;
    await Promise.allSettled(this.stagesByName.values());
    const { Stage } = await import('../../stage/stage.ts');
    await Stage.closeAll(await this.getTrees());
    if (this.journal.state.stagePath && !this.baseCommit) this.journal.record({ stagePath: null });
  }

  /** The journal defines the staged tree, so an existing directory is restored to match it. */
  private async openStage(name: string): Promise<Stage> {
    const [{ Stage }, trees] = await Promise.all([import('../../stage/stage.ts'), this.getTrees()]);
    const stage = await Stage.open(trees, name);
    const { change, attempts, stagePath } = this.journal.state;
    const tree = name === WORK_STAGE ? change?.tree : attempts?.[name];
    if (tree || !stage.isFresh) await stage.restore(tree ?? trees.baseTree);
    if (name === WORK_STAGE && stagePath !== stage.root) this.journal.record({ stagePath: stage.root });
    return stage;
  }
}
