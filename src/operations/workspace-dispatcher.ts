import { FixproofError } from '../common/errors.ts';
import { copyDependencies } from '../environment/dependencies/copy.ts';
import { chooseBase, openRepository } from '../git/repository.ts';
import { withScratchTrees } from '../stage/scratch.ts';
import type { Shell } from '../sandbox/shell.ts';
import { getSandboxStatus } from '../sandbox/status.ts';
import { Stage, sweepStages } from '../stage/stage.ts';
import type { Trees } from '../git/trees.ts';
import { type Consultation, buildConsultationPrompt } from '../team/consultation.ts';
import { MemberDispatcher, type MemberResult } from '../team/dispatcher.ts';
import type { Member, Team } from '../team/member.ts';
import type { Frontend } from '../workflows/engine/frontend.ts';
import { loadProjectContext } from '../workflows/project/project-context.ts';
import { snapshotWorkingTree } from '../stage/working-tree.ts';

export interface WorkspaceCallOptions {
  frontend: Pick<Frontend, 'settings' | 'credentials'>;
  noSandbox: boolean;
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

const GIT_TIMEOUT_MS = 120_000;
const COMMIT_ALL_COMMAND =
  'git add -A && git -c user.name=Fixproof -c user.email=fixproof@localhost commit -q -m "Later commits"';

async function openCheckout(repoPath: string) {
  return chooseBase(await openRepository(repoPath), { fetch: false });
}

/** Returns the uncommitted changes as a patch on the checked-out commit, without secret files. */
export async function createUncommittedPatch(
  repoPath: string,
  frontend: WorkspaceCallOptions['frontend'],
): Promise<Buffer> {
  const repository = await openCheckout(repoPath);
  const { policy } = await loadProjectContext(repository, frontend);
  return withScratchTrees(repository.root, repository.baseCommit, async (trees) =>
    trees.createPatch((await snapshotWorkingTree(trees, policy)).current),
  );
}

/** Calls members on copies of the checkout's current state, outside any run. Their stages exist until `close`. */
export class WorkspaceDispatcher {
  private readonly repoPath: string;

  private readonly dispatcher = new MemberDispatcher();
  private store?: Promise<Trees>;
  private release = async (): Promise<void> => {};

  constructor(repoPath: string) {
    this.repoPath = repoPath;
  }

  /** The returned `patch` applies to the checkout's state at the start of the call. */
  async consult(
    team: Team,
    member: Member,
    input: Consultation,
    options: WorkspaceCallOptions,
  ): Promise<MemberResult & { patch: Buffer }> {
    const { frontend, noSandbox, signal } = options;
    const [repository, sandbox] = await Promise.all([openCheckout(this.repoPath), getSandboxStatus()]);
    if (!sandbox.available && !noSandbox) {
      throw new FixproofError('sandbox', `Members run only in a sandbox, or with --no-sandbox. ${sandbox.reason}`);
    }
    const [{ policy }, trees] = await Promise.all([
      loadProjectContext(repository, frontend),
      this.getTrees(repository.root, repository.baseCommit),
    ]);

    async function prepareStage(shell: Shell): Promise<string> {
      const { committed, current } = await snapshotWorkingTree(trees, policy);
      if (committed !== trees.baseTree) {
        // Commit the newer commits on the stage, so that the member's `git diff` shows only uncommitted changes.
        await shell.stage.restore(committed);
        await shell.run(COMMIT_ALL_COMMAND, { signal, timeoutMs: GIT_TIMEOUT_MS });
      }
      await shell.stage.restore(current);
      await copyDependencies(shell.stage);
      return current;
    }

    const result = await this.dispatcher.call(team, member, {
      conversation: 'host',
      buildPrompt: () => buildConsultationPrompt(input),
      writes: true,
      openStage: (name) => Stage.open(trees, name),
      prepareStage,
      sandboxed: !noSandbox,
      policy,
      sandbox: frontend.settings.sandbox,
      // No user can answer a gate, so an action that needs approval is denied.
      onDecision: async () => false,
      signal,
      onProgress: options.onProgress,
    });
    return { ...result, patch: await trees.runGit(['diff-tree', '-p', '--binary', result.before, result.after]) };
  }

  close(): Promise<void> {
    return this.release();
  }

  /** All calls share one object store even if HEAD moves, because a peer's conversation is tied to its stage. */
  private getTrees(root: string, baseCommit: string): Promise<Trees> {
    return (this.store ??= new Promise((resolve, reject) => {
      const closed = withScratchTrees(root, baseCommit, async (trees) => {
        await sweepStages();
        await new Promise<void>((finish) => {
          this.release = () => (finish(), closed);
          resolve(trees);
        });
      });
      closed.catch((error: unknown) => {
        this.store = undefined;
        reject(error);
      });
    }));
  }
}
