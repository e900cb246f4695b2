import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { findProgramDirectories } from '../../src/environment/dependencies/installed.ts';
import { getToolFiles, instrumentTestStep, readTestResults } from '../../src/languages/instrumentation.ts';
import { openProjectTrees } from '../proof/support.ts';
import { createTempDirectory } from '../support/environment.ts';
import { createRepository } from '../support/repository.ts';

/**
 * Detects the project in `source`, a repository path or the files of a new one, and returns a function that runs its
 * instrumented test steps there. This is much cheaper than a proof.
 */
export async function openTestSteps(source) {
  const root = typeof source === 'string' ? source : createRepository(source);
  const { trees, projects } = await openProjectTrees(root);
  const paths = await trees.listFiles(trees.baseTree);
  const toolsDirectory = createTempDirectory('tools');
  for (const [name, content] of Object.entries(getToolFiles())) {
    fs.mkdirSync(path.dirname(path.join(toolsDirectory, name)), { recursive: true });
    fs.writeFileSync(path.join(toolsDirectory, name), content, { mode: 0o755 });
  }
  const runStep = (step, selection) => {
    const reportsDirectory = createTempDirectory('reports');
    fs.writeFileSync(
      path.join(reportsDirectory, 'selection'),
      JSON.stringify(selection ? { ...selection, root } : null),
    );
    const flags = { isRerun: false, isNewTree: false };
    const context = { root, directory: '.', paths, toolsDirectory, reportsDirectory, selection, ...flags };
    const { command, env } = instrumentTestStep(step, context);
    const PATH = [env.PATH, ...findProgramDirectories(root, root), process.env.PATH].join(path.delimiter);
    const options = { cwd: root, env: { ...process.env, ...env, PATH }, encoding: 'utf8' } as const;
    return readTestResults(spawnSync('sh', ['-c', `exec 2>&1\n${command}`], options).stdout, context) ?? [];
  };
  return (selection?) =>
    projects[0].steps.filter((step) => step.kind === 'test').flatMap((step) => runStep(step, selection));
}

/** Returns one sorted line for each of `tests`. */
export const formatResults = (tests) =>
  tests.map(({ status, file = '(no file)', name }) => `${status} ${file}: ${name}`).sort();

/** Returns a `SourceTree` of `files` that needs no repository. */
export function createSourceTree(files) {
  const paths = Object.keys(files).sort();
  const listDirectories = (namePattern) =>
    paths.filter((file) => namePattern.test(path.posix.basename(file))).map((file) => path.posix.dirname(file));
  return {
    paths,
    allPaths: paths,
    has: (file) => file in files,
    getText: (file) => files[file] ?? '',
    readFiles: async (names) => names.map((name) => files[name]),
    findDirectories: (namePattern) => [...new Set(listDirectories(namePattern))].sort(),
  };
}
