import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { summarizeApplication } from '../environment/application/describe.ts';
import {
  createEmptySetup,
  readSavedSetup,
  type SavedSetup,
  writeSavedSetup,
} from '../environment/application/saved-setup.ts';
import { chooseBase, openRepository } from '../git/repository.ts';
import { normalizeRepositoryPath } from '../guard/paths.ts';
import type { ModelAccess } from '../models/connect.ts';
import { getSandboxStatus } from '../sandbox/status.ts';
import { withScratchTrees } from '../stage/scratch.ts';
import { loadProjectContext } from '../workflows/project/project-context.ts';
import { createProposalTurn, formatSetupConfig, type SetupProposal } from '../workflows/setup/proposal-turn.ts';
import { inspectSetup, type Verification, verifyTests } from '../workflows/setup/verify-tests.ts';
import { askModel } from './ask-model.ts';

export interface SetupRequest {
  repoPath: string;
  /** Secret files that commands may read from now on, relative to the repository root. */
  allowFiles?: string[];
  /** Ports on this machine that tests may connect to from now on. */
  allowPorts?: number[];
  /** First deletes the saved setup, with everything that it allows. */
  reset?: boolean;
  noSandbox?: boolean;
}

export interface SetupContext {
  access: ModelAccess;
  signal: AbortSignal;
  onFound: (rows: string[][]) => void;
  onProgress: (text: string) => void;
  /** Called if no sandbox is available. Resolves to whether `commands` may run without one. */
  approveUnsandboxed(commands: string[], reason: string): Promise<boolean>;
  /** Called if some tests cannot run. Resolves to whether to ask a model. */
  approveModel(results: string[]): Promise<boolean>;
  /** Resolves to whether to save the verified configuration `yaml`. */
  approveProposal(yaml: string, results: string[]): Promise<boolean>;
}

export interface SetupResult extends Pick<Verification, 'status' | 'results'> {
  /** What the tests ran with, as a label and a text. */
  found: string[][];
  /** A model's verified configuration. `status` and `results` describe it only if it is saved. */
  proposal?: { yaml: string; results: string[]; isSaved: boolean };
  /** Why the model found no configuration. */
  modelMessage?: string;
}

function resolveAllowedFile(root: string, file: string): string {
  const relativePath = normalizeRepositoryPath(path.relative(root, path.resolve(root, file)));
  if (relativePath && fs.statSync(path.join(root, relativePath), { throwIfNoEntry: false })?.isFile())
    return relativePath;
  throw new FixproofError('usage', `${file} is not a file in the repository ${root}, so it cannot be allowed.`);
}

/** Saves what `request` allows or resets. That is the user's own decision, so it does not depend on the tests. */
function applyRequest(root: string, { allowFiles = [], allowPorts = [], reset }: SetupRequest): SavedSetup {
  const previous = reset ? createEmptySetup() : readSavedSetup(root);
  const saved = {
    ...previous,
    allowedFiles: [...new Set([...previous.allowedFiles, ...allowFiles.map((file) => resolveAllowedFile(root, file))])],
    allowedPorts: [...new Set([...previous.allowedPorts, ...allowPorts])],
  };
  writeSavedSetup(root, saved);
  return saved;
}

/** Finds the environment of the checked-out commit and runs its tests. If they cannot run, a model may propose another. */
export async function setUpEnvironment(request: SetupRequest, context: SetupContext): Promise<SetupResult> {
  const { access, signal, onProgress } = context;
  const base = await chooseBase(await openRepository(request.repoPath), { fetch: false });
  const [{ config, playbook }, sandbox] = await Promise.all([loadProjectContext(base, access), getSandboxStatus()]);
  const options = {
    config,
    settings: access.settings,
    saved: applyRequest(base.root, request),
    sandboxed: sandbox.available && !request.noSandbox,
    signal,
    onProgress,
  };
  return withScratchTrees(base.root, base.baseCommit, async (trees) => {
    const describeSetup = async (saved: SavedSetup) => {
      const { application, commands } = await inspectSetup(trees, { ...options, saved });
      return {
        commands,
        rows: [...commands.map((command) => ['Command', command]), ...summarizeApplication(application)],
      };
    };
    const { commands, rows } = await describeSetup(options.saved);
    context.onFound(rows);
    const lacksSandbox = !sandbox.available && !request.noSandbox;
    if (lacksSandbox && !(await context.approveUnsandboxed(commands, sandbox.reason)))
      throw new FixproofError('sandbox', `Nothing was run, since there is no sandbox. ${sandbox.reason}`);

    const current = await verifyTests(trees, options);
    const result = { status: current.status, results: current.results, found: rows };
    const isRunnable = current.status === 'ready' || current.status === 'unknown';
    // The approval to run without a sandbox covers only the commands that were listed.
    if (isRunnable || lacksSandbox || !(await context.approveModel(current.results))) return result;

    const turn = { ...(await createProposalTurn(trees, options, current)), system: playbook.setup };
    const proposal = await askModel<SetupProposal>(turn, { access, repoPath: base.root, signal, onProgress });
    if (!proposal || 'reason' in proposal)
      return { ...result, modelMessage: proposal?.reason ?? 'The model reached its limit.' };
    const { status, results } = proposal.verification;
    const yaml = await formatSetupConfig(proposal.config);
    if (!(await context.approveProposal(yaml, results)))
      return { ...result, proposal: { yaml, results, isSaved: false } };
    const saved = { ...options.saved, ...proposal.config };
    writeSavedSetup(base.root, saved);
    return { status, results, found: (await describeSetup(saved)).rows, proposal: { yaml, results, isSaved: true } };
  });
}
