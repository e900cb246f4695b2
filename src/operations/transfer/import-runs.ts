import fs from 'node:fs';
import path from 'node:path';
import { decodeText } from '../../common/text/decode.ts';
import { FixproofError, getErrorMessage } from '../../common/errors.ts';
import { JOURNAL_FILE_NAME, JOURNAL_FORMAT } from '../../journal/constants.ts';
import type { RunEvent } from '../../journal/schema/events.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import { Journal, listRunIds, getRunDirectory } from '../../journal/journal.ts';
import { toWebUrl } from '../../integrations/sites/remote.ts';
import { isFromOtherRepository } from '../../integrations/tickets/tickets.ts';
import { isAncestor } from '../../git/ancestry.ts';
import { chooseBase } from '../../git/repository.ts';
import { Trees } from '../../git/trees.ts';
import { resolveRemoteUrl } from '../../workflows/project/remote-url.ts';
import { getRemoteGitCredential, openProjectRepository } from '../../workflows/project/service-context.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';
import { CHANGE_PATCH_NAME, toJsonLines } from './export-run.ts';
import { type UntrustedRun, NothingToImportError, parseUntrustedJournal } from './untrusted-journal.ts';
import { resolveWorkflow } from '../../workflows/resolve/workflow.ts';
import { describeStagedChange } from '../../workflows/change/staged-change.ts';
import { renamePath } from '../../common/files/rename.ts';

const MAX_FILE_MEGABYTES = 200;
/** The downloaded artifacts of a backlog have a directory for each job, which has a directory for each run. */
const MAX_SEARCH_DEPTH = 3;

const createUsageError = (message: string) => new FixproofError('usage', message);

function findRunDirectories(directory: string, depth: number): string[] {
  if (fs.existsSync(path.join(directory, JOURNAL_FILE_NAME))) return [directory];
  const entries = depth ? fs.readdirSync(directory, { withFileTypes: true }) : [];
  return entries.flatMap((entry) =>
    entry.isDirectory() ? findRunDirectories(path.join(directory, entry.name), depth - 1) : [],
  );
}

/**
 * Returns the directories of the exported runs at `inputPath`: a run directory, a file in one, or a directory of runs.
 */
function findExportedRuns(inputPath: string): string[] {
  const stats = fs.statSync(inputPath, { throwIfNoEntry: false });
  if (!stats) throw createUsageError(`There is no file or directory ${inputPath}.`);
  if (stats.isFile() && /\.(zip|tgz|gz|tar)$/i.test(inputPath))
    throw createUsageError(`Unpack ${inputPath}, then import the directory.`);
  const directories = stats.isDirectory()
    ? findRunDirectories(inputPath, MAX_SEARCH_DEPTH)
    : findRunDirectories(path.dirname(inputPath), 0);
  if (!directories.length)
    throw createUsageError(`${inputPath} contains no exported run: there is no ${JOURNAL_FILE_NAME}.`);
  return directories;
}

function readExportedFile(directory: string, name: string): Buffer {
  const file = path.join(directory, name);
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw createUsageError(`${file} is missing, or is not a regular file. Download the whole run again.`);
  if (stats.size > MAX_FILE_MEGABYTES * 2 ** 20) {
    throw new FixproofError('too-large', `${file} is larger than ${MAX_FILE_MEGABYTES} MB.`);
  }
  return fs.readFileSync(file);
}

/**
 * Equal for a repository's HTTPS and SSH URLs. Undefined for a local path, which cannot be compared across machines.
 */
function getRemoteIdentity(remoteUrl: string | undefined): string | undefined {
  const address = remoteUrl ? toWebUrl(remoteUrl) : undefined;
  const url = address && new URL(address.url.toLowerCase());
  return url && url.hostname + url.pathname;
}

/**
 * The base commit's configuration and install scripts are trusted, so it must be in the history of this clone's remote.
 */
async function resolveLocalRepository(
  importedRun: UntrustedRun,
  repoPath: string,
  frontend: Frontend,
): Promise<RunRepository> {
  const { baseCommit, baseBranch, remote } = importedRun.repository;
  const opened = await openProjectRepository(repoPath, frontend);
  if (getRemoteIdentity(remote?.url) !== getRemoteIdentity(await resolveRemoteUrl(opened, frontend.settings))) {
    const localRemote = opened.remote?.url ?? 'no remote';
    throw createUsageError(
      `Run ${importedRun.id} was made for ${remote?.url ?? 'no remote'}, but ${opened.root} has ${localRemote}.`,
    );
  }
  const credential = await getRemoteGitCredential(opened, frontend);
  const tip = await chooseBase(opened, { base: baseBranch, fetch: true, credential });
  const isInBaseHistory = await isAncestor(opened.root, baseCommit, tip.baseCommit);
  if (isInBaseHistory && (baseBranch ?? tip.baseBranch) === tip.baseBranch)
    return { ...tip, baseCommit, ...(opened.fork && { fork: opened.fork }) };
  throw createUsageError(
    `Run ${importedRun.id} starts from ${baseCommit.slice(0, 8)}, which is not in the history of ${baseBranch ?? 'the base branch'}. If this clone is shallow, run: git fetch --unshallow`,
  );
}

/** Rebuilds each tree from its patch and verifies its id. `git apply` rejects paths outside the repository. */
async function rebuildTrees(importedRun: UntrustedRun, directory: string, trees: Trees): Promise<RunData> {
  const rebuildTree = async (name: string, expected: string) => {
    if (expected === trees.baseTree) return expected;
    const input = readExportedFile(directory, `${name}.patch`);
    const createPatchError = (cause: string) =>
      createUsageError(`${name}.patch is not the change that run ${importedRun.id} made. ${cause}`);
    const tree = await trees
      .rewrite(trees.baseTree, (git) => git(['apply', '--cached', '--whitespace=nowarn'], { input }))
      .catch((error: unknown) => Promise.reject(createPatchError(getErrorMessage(error))));
    if (tree !== expected) throw createPatchError('Download the run again.');
    return tree;
  };
  const attempts: Record<string, string> = {};
  for (const [name, tree] of Object.entries(importedRun.attempts)) attempts[name] = await rebuildTree(name, tree);
  return {
    attempts,
    change: importedRun.tree
      ? await describeStagedChange(trees, await rebuildTree(CHANGE_PATCH_NAME, importedRun.tree))
      : undefined,
  };
}

function buildLocalEvents(importedRun: UntrustedRun, repository: RunRepository, staged: RunData): RunEvent[] {
  const { id, ticket, startedAt, events } = importedRun;
  const request: RunRequest = {
    workflow: 'resolve',
    ticket: ticket.url ?? ticket.title,
    repoPath: repository.root,
    autonomy: 'guided',
    ...importedRun.request,
  };
  const at = events.at(-1)?.at ?? startedAt;
  return [
    {
      at: startedAt,
      type: 'started',
      format: JOURNAL_FORMAT,
      run: id,
      request,
      steps: resolveWorkflow.steps.map(({ name }) => name),
    },
    { at: startedAt, type: 'recorded', facts: { repository } },
    ...events,
    { at, type: 'recorded', facts: staged },
    { at, type: 'ended', outcome: 'needs-person', reason: `Imported. It had stopped with: ${importedRun.reason}` },
  ];
}

async function importRun(directory: string, repoPath: string, frontend: Frontend): Promise<Journal> {
  const source = path.join(directory, JOURNAL_FILE_NAME);
  const importedRun = parseUntrustedJournal(
    decodeText(readExportedFile(directory, JOURNAL_FILE_NAME), 'usage', source),
    source,
  );
  const { id, ticket } = importedRun;
  if (listRunIds().includes(id))
    throw new NothingToImportError(`Run ${id} is already imported. To continue: fixproof resume ${id}`);
  const repository = await resolveLocalRepository(importedRun, repoPath, frontend);
  // The guardrail for another repository's ticket opens a gate at `intake`, which only the local user may decide.
  if (
    importedRun.step !== 'intake' &&
    isFromOtherRepository(ticket, await resolveRemoteUrl(repository, frontend.settings))
  ) {
    throw createUsageError(
      `Run ${id} is about ${ticket.url}, which belongs to another repository. Start a new run for it.`,
    );
  }
  const file = path.join(getRunDirectory(id), JOURNAL_FILE_NAME);
  try {
    const trees = await Trees.open(repository.root, repository.baseCommit, path.join(getRunDirectory(id), 'git'));
    const staged = await rebuildTrees(importedRun, directory, trees);
    fs.writeFileSync(`${file}.new`, toJsonLines(buildLocalEvents(importedRun, repository, staged)));
    renamePath(`${file}.new`, file);
  } finally {
    if (!fs.existsSync(file)) fs.rmSync(getRunDirectory(id), { recursive: true, force: true });
  }
  return Journal.open(id);
}

export interface ImportResult {
  journals: Journal[];
  /** The runs that were not imported. `isError` is false for a run that is finished or already imported. */
  skipped: { reason: string; isError: boolean }[];
}

/** Imports the exported runs at `inputPath`, so that they can be resumed. Runs none of their code. */
export async function importRuns(inputPath: string, repoPath: string, frontend: Frontend): Promise<ImportResult> {
  const directories = findExportedRuns(inputPath);
  const result: ImportResult = { journals: [], skipped: [] };
  for (const directory of directories) {
    try {
      result.journals.push(await importRun(directory, repoPath, frontend));
    } catch (error) {
      if (directories.length === 1) throw error;
      result.skipped.push({ reason: getErrorMessage(error), isError: !(error instanceof NothingToImportError) });
    }
  }
  return result;
}
