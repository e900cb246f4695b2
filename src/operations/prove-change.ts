import { FixproofError } from '../common/errors.ts';
import { tryGit } from '../git/command.ts';
import { createProofLogDirectory } from '../proof/log-directory.ts';
import { loadRepositoryConfig } from '../integrations/settings.ts';
import type { Settings } from '../config/schema.ts';
import { createPolicy } from '../guard/policy.ts';
import { resolveApplication } from '../environment/application/application.ts';
import { describeCommands, findProjects } from '../environment/projects.ts';
import { Prover, type ProverOptions } from '../proof/prover.ts';
import { isTestPath } from '../common/test-paths.ts';
import type { Proof } from '../journal/schema/proof.ts';
import { chooseBase, openRepository, type Repository, readCommittedConfig } from '../git/repository.ts';
import { withScratchTrees } from '../stage/scratch.ts';
import { createShell } from '../environment/shell.ts';
import { getSandboxStatus } from '../sandbox/status.ts';
import { Stage } from '../stage/stage.ts';
import { registerCommittedSecrets } from '../git/configured-secrets.ts';
import { type CheckoutAccess, startAtWorkingTree } from '../workflows/project/uncommitted-work.ts';
import { describeSnapshot } from '../journal/selectors/snapshot.ts';
import { findForkPoint } from '../git/ancestry.ts';
import { storeProof } from './store-proof.ts';
import { changesExistingCode } from '../proof/change/existing-code.ts';

export interface ProveRequest {
  repoPath: string;
  /** The change is a patch or a commit. If neither is set, it is the working tree. */
  patch?: Buffer;
  head?: string;
  base?: string;
  /** Also find which test needs each hunk. */
  hunks?: boolean;
  /** Run every test, with no time budget. */
  full?: boolean;
  noSandbox?: boolean;
}

interface ProveContext {
  settings: Settings;
  unsavedFiles?: CheckoutAccess['unsavedFiles'];
  signal: AbortSignal;
  onProgress: (text: string) => void;
  /** Called if no sandbox is available. Resolves to whether `commands` may run without one. */
  approveUnsandboxed(commands: string[], reason: string): Promise<boolean>;
  onStatus?: ProverOptions['onStatus'];
  approveInstall?: ProverOptions['approveInstall'];
}

/** A hunk of the fix. `neededBy` is undefined if the time budget ended before the hunk was tested. */
interface ProvenHunk {
  path: string;
  line: number;
  neededBy?: string[];
}

/** `run` is the id under which a proof of the working tree is stored. */
export type ChangeProof = Proof & { hunks?: ProvenHunk[]; run?: string };

async function readGitOutput(root: string, ...args: string[]): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(root, args);
  return exitCode === 0 ? stdout.toString().trim() : undefined;
}

/** The base of `head` is its merge base, so that later commits on the base branch do not appear as reverted. */
async function resolveBaseCommit(repository: Repository, { head, base }: ProveRequest): Promise<string> {
  const { root, remote } = repository;
  const resolveCommit = async (revision?: string) =>
    (await chooseBase(repository, { base: revision, fetch: false })).baseCommit;
  if (head === undefined) return resolveCommit(base);
  const [tip, requestedBase] = await Promise.all([resolveCommit(head), resolveCommit(base)]);
  if (base !== undefined) return (await readGitOutput(root, 'merge-base', requestedBase, tip)) ?? requestedBase;
  const defaults = ['HEAD', 'main', 'master'].map((name) => `refs/remotes/${remote?.name}/${name}`);
  for (const candidate of [requestedBase, ...defaults, 'refs/heads/main', 'refs/heads/master', `${tip}^`]) {
    const mergeBase = await readGitOutput(root, 'merge-base', candidate, tip);
    if (mergeBase && mergeBase !== tip) return mergeBase;
  }
  throw new FixproofError('usage', `There is nothing to compare ${head} with. Name a base with --base.`);
}

async function provePatchOrCommit(request: ProveRequest, context: ProveContext): Promise<ChangeProof> {
  const { patch, head, noSandbox } = request;
  const { settings, signal, onProgress } = context;
  const repository = await openRepository(request.repoPath);
  const [baseCommit, sandbox] = await Promise.all([resolveBaseCommit(repository, request), getSandboxStatus()]);
  return withScratchTrees(repository.root, baseCommit, async (trees) => {
    const tree = await (patch ? trees.applyPatch(patch) : trees.resolveCommitTree(head ?? 'HEAD'));
    if (tree === trees.baseTree)
      throw new FixproofError('usage', `Nothing differs from ${baseCommit.slice(0, 8)}, so there is nothing to prove.`);
    const config = await loadRepositoryConfig(await readCommittedConfig(repository.root, baseCommit));
    const [projects, changes] = await Promise.all([
      findProjects(trees, config),
      trees.listChanges(tree),
      registerCommittedSecrets(repository.root, baseCommit),
    ]);
    const commands = describeCommands(projects);
    if (
      !noSandbox &&
      !sandbox.available &&
      commands.length &&
      !(await context.approveUnsandboxed(commands, sandbox.reason))
    ) {
      const summary = `Nothing was run, since there is no sandbox. ${sandbox.reason}`;
      return {
        verdict: 'unchecked',
        summary,
        baseCommit,
        tree,
        tests: [],
        totals: { passed: 0, failed: 0, skipped: 0 },
        checks: [],
        notes: [],
        seconds: 0,
        scope: { complete: false, testFilesRun: 0, testFilesTotal: 0, dependentFilesNotRun: 0 },
        evidenceSeconds: 0,
        warnings: [],
      };
    }

    const sandboxed = !noSandbox && sandbox.available;
    const policy = createPolicy(settings, config);
    const shell = createShell(await Stage.open(trees, 'proof'), {
      sandboxed,
      settings: settings.sandbox,
      policy,
      application: await resolveApplication(trees, { config, policy, settings: settings.sandbox }),
    });
    const prover = new Prover(shell, {
      projects,
      settings: settings.proof,
      logDirectory: createProofLogDirectory(),
      signal,
      full: request.full,
      onProgress,
      onStatus: context.onStatus,
      approveInstall: noSandbox ? () => Promise.resolve(true) : context.approveInstall,
    });
    const proof = await prover.prove(tree, { bug: await changesExistingCode(trees, tree, changes) });
    if (!request.hunks || proof.verdict === 'failing' || proof.verdict === 'unchecked') return proof;
    const needs = await prover.findHunkNeeds(tree, proof);
    const hunks = changes.filter((change) => !isTestPath(change.path)).flatMap((change) => change.hunks);
    return {
      ...proof,
      hunks: hunks.map((hunk) => ({ path: hunk.path, line: Math.max(1, hunk.newStart), neededBy: needs[hunk.id] })),
    };
  });
}

/** Proves a snapshot of the working tree, and stores the result in the history of runs. */
async function proveWorkingTree(request: ProveRequest, context: ProveContext): Promise<ChangeProof> {
  const opened = await openRepository(request.repoPath);
  const omissions: string[] = [];
  const repository = await startAtWorkingTree(opened, context, (text) => omissions.push(text));
  const { baseCommit: head, uncommitted } = repository;
  const base = request.base ?? (await findForkPoint(opened.root));
  const result = await provePatchOrCommit({ ...request, head, base }, context);
  const subject = uncommitted ? describeSnapshot(uncommitted) : head.slice(0, 7);
  const scope = `Tested ${subject} against ${result.baseCommit.slice(0, 7)}.`;
  const proof = { ...result, notes: [...result.notes, scope, ...omissions] };
  return { ...proof, run: await storeProof(repository, request.base, proof) };
}

/** Evaluates a patch, a commit or the working tree by running the tests, with no model. */
export async function proveChange(request: ProveRequest, context: ProveContext): Promise<ChangeProof> {
  const { patch, head } = request;
  if (patch !== undefined && head !== undefined)
    throw new FixproofError('usage', 'Name the change with either --patch FILE or --head REV, not both.');
  return (patch === undefined && head === undefined ? proveWorkingTree : provePatchOrCommit)(request, context);
}
