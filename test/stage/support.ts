import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { runProcess } from '../../src/common/process.ts';
import { createBranch, pushBranch } from '../../src/publish/branch.ts';
import { commitTree } from '../../src/publish/commit.ts';
import { copyDependencies } from '../../src/environment/dependencies/copy.ts';
import { DEFAULT_POLICY } from '../../src/publish/guardrails.ts';
import { chooseBase, openRepository } from '../../src/git/repository.ts';
import { createShell } from '../../src/environment/shell.ts';
import { Stage } from '../../src/stage/stage.ts';
import { Trees } from '../../src/git/trees.ts';
import { createTempDirectory } from '../support/environment.ts';
import { runGit, writeFiles } from '../support/repository.ts';

export const openTrees = (root, commit = runGit(root, 'rev-parse', 'HEAD')) =>
  Trees.open(root, commit, createTempDirectory('run'));

export const openStage = async (root, commit?) => Stage.open(await openTrees(root, commit), 'work');

export const readFileIn = (root, file) => fs.readFileSync(path.join(root, file), 'latin1');

/** Returns every file, symlink and directory under `root`. */
export const listRecursively = (root) => fs.readdirSync(root, { recursive: true, encoding: 'utf8' }).sort();

/** Returns `{path: status}` for each changed file on `stage`. */
export async function getStagedChanges(stage) {
  const changes = await stage.trees.listChanges(await stage.snapshot());
  return Object.fromEntries(changes.map((change) => [change.path, change.status]));
}

export function createClone(source, ...flags) {
  const root = createTempDirectory('clone');
  runGit(root, 'clone', ...flags, source, '.');
  return root;
}

/** Opens a stage with `files` changed, and returns functions that commit, branch and push the change. */
export async function prepareDelivery(root, files, options: any = {}) {
  const repository = await chooseBase(await openRepository(root), { fetch: true, ...options });
  const stage = await openStage(root, repository.baseCommit);
  await copyDependencies(stage);
  const settings = { allowNetwork: false, passEnvironment: [], readablePaths: [] };
  const shell = createShell(stage, {
    sandboxed: options.sandboxed ?? true,
    settings,
    policy: DEFAULT_POLICY,
  } as any);
  writeFiles(stage.root, files);
  const tree = await stage.snapshot();
  const commit = (message = 'fix: correct it'): Promise<any> => commitTree(shell, tree, message, { branch: 'fix/it' });
  let commitId;
  const branch = async () => {
    const { id, hookOutput } = await commit();
    commitId = id;
    assert.equal(hookOutput, undefined);
    await createBranch(stage.trees, repository, 'fix/it', id);
    return id;
  };
  return {
    repository,
    stage,
    shell,
    tree,
    commit,
    branch,
    push: (to = {}) => pushBranch(shell, repository, { branch: 'fix/it', commit: commitId }, to),
  };
}

export function writeScript(file, body) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

/** Calls `work(api, data)` in a child process, which prints the result as JSON. */
export function runInChildProcess(work, data) {
  const modules = ['git/repository', 'git/base-commit', 'git/trees', 'stage/scratch', 'stage/stage'].map(
    (name) => new URL(`../../src/${name}.ts`, import.meta.url),
  );
  const script = `const api = Object.assign({}, ...(await Promise.all(${JSON.stringify(modules)}.map((url) => import(url)))));
    console.log(JSON.stringify(await (${work})(api, ${JSON.stringify(data)})));`;
  return runProcess(process.execPath, ['--input-type=module', '-e', script]);
}
