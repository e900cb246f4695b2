import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { loadSettings, parseRepositoryConfig, REPOSITORY_CONFIG_PATH } from '../../src/integrations/settings.ts';
import { createPolicy } from '../../src/guard/policy.ts';
import { resolveApplication } from '../../src/environment/application/application.ts';
import { findProjects } from '../../src/environment/projects.ts';
import { Prover } from '../../src/proof/prover.ts';
import { formatProofText } from '../../src/proof/report.ts';
import { createShell } from '../../src/environment/shell.ts';
import { getSandboxStatus } from '../../src/sandbox/status.ts';
import { Stage } from '../../src/stage/stage.ts';
import { Trees } from '../../src/git/trees.ts';
import { createTempDirectory } from '../support/environment.ts';
import { installOnce } from '../support/install.ts';
import { runGit, createRepository } from '../support/repository.ts';

export async function openProjectTrees(root) {
  const trees = await Trees.open(root, runGit(root, 'rev-parse', 'HEAD'), createTempDirectory('trees'));
  const config = await parseRepositoryConfig(await trees.read(trees.baseTree, REPOSITORY_CONFIG_PATH));
  return { trees, config, projects: await findProjects(trees, config) };
}

/** Opens a prover on `source`: a repository path, or the files of a new repository. A null content deletes a file. */
export async function openProver(source, proof = {}) {
  const root = typeof source === 'string' ? source : createRepository(source);
  const { trees, config, projects } = await openProjectTrees(root);
  const settings = await loadSettings({ proof: { mutants: 0, ...proof } });
  const policy = createPolicy(settings, config);
  const options = {
    sandboxed: (await getSandboxStatus()).available,
    settings: settings.sandbox,
    policy,
    application: await resolveApplication(trees, { config, policy, settings: settings.sandbox }),
  };
  const progress: string[] = [];
  const logDirectory = createTempDirectory('logs');
  const prover = new Prover(createShell(await Stage.open(trees, 'proof'), options), {
    projects,
    settings: settings.proof,
    logDirectory,
    signal: new AbortController().signal,
    onProgress: (text) => progress.push(text),
  });
  const createTree = (files) =>
    trees.compose(
      trees.baseTree,
      Object.entries<any>(files).map(([path, text]) => ({
        path,
        content: text === null ? undefined : Buffer.from(text),
      })),
    );
  /** Proves the change, and asserts its verdict and, if `rows` is given, each test row as `role: name`. */
  const expectVerdict = async (files, verdict, rows?, { bug = true } = {}) => {
    progress.length = 0;
    const proof = await prover.prove(await createTree(files), { bug });
    const logs = proof.checks.map(({ log }) =>
      log && fs.existsSync(log) ? fs.readFileSync(log, 'utf8').slice(-1500) : '',
    );
    const details = [formatProofText(proof), ...progress, ...logs].join('\n');
    assert.equal(proof.verdict, verdict, details);
    if (rows)
      assert.deepEqual(proof.tests.map(({ role, name }) => `${role}: ${name}`).sort(), rows.toSorted(), details);
    return proof;
  };
  return { root, trees, prover, progress, logDirectory, createTree, expectVerdict };
}

export const createManifest = (test, fields = {}) =>
  JSON.stringify({ name: 'sample', ...fields, scripts: { test, ...(fields as any).scripts } });

/** Skips the current test and prints the reason if `program` is not installed. */
export function skipUnlessInstalled(context, program) {
  if (!spawnSync(program, ['--version']).error) return;
  console.log(`      skipped: ${program} is not installed`);
  context.skip();
}

export const runProgram = (cwd, program, ...args) => execFileSync(program, args, { cwd, stdio: 'pipe' });

/** Creates a repository with `packages` installed in node_modules. */
export function createRepositoryWithPackages(packages, files) {
  const directory = installOnce(packages.join('+'), [['npm', 'install', '--prefix=.', '--no-audit', ...packages]]);
  const root = createRepository({ '.gitignore': 'node_modules\n', ...files });
  fs.symlinkSync(path.join(directory, 'node_modules'), path.join(root, 'node_modules'));
  return root;
}

/** A small Node project with one bug: `add` subtracts. */
export const BUGGY_SOURCE = 'exports.add = (a, b) => a - b;\nexports.double = (a) => a * 2;\n';
export const FIXED_SOURCE = BUGGY_SOURCE.replace('a - b', 'a + b');
export const TEST_HEADER =
  "const assert = require('node:assert');\nconst { test } = require('node:test');\nconst lib = require('../lib.js');\n";
export const createTestSource = (title, ...lines) =>
  `test('${title}', () => {\n${lines.map((line) => `  ${line};\n`).join('')}});\n`;
export const DOUBLES_TEST = createTestSource(
  'doubles',
  'assert.equal(lib.double(2), 4)',
  'assert.equal(lib.double(0), 0)',
);
export const ADDS_TEST = createTestSource('adds', 'assert.equal(lib.add(1, 2), 3)');
export const SAMPLE_FILES = {
  'package.json': createManifest('node --test'),
  'lib.js': BUGGY_SOURCE,
  'test/lib.test.js': TEST_HEADER + DOUBLES_TEST,
};
export const FIX_FILES = { 'lib.js': FIXED_SOURCE, 'test/lib.test.js': TEST_HEADER + DOUBLES_TEST + ADDS_TEST };

/** Returns a statement that throws on every second execution. Its counter is in a cache that every side shares. */
export const createFlakyStatement = (name, first = 'passes') =>
  `const fs = require('fs'), cache = require('os').homedir() + '/.cache', file = cache + '/${name}'; fs.mkdirSync(cache, { recursive: true }); fs.appendFileSync(file, '.'); assert.equal(fs.statSync(file).size % 2, ${first === 'passes' ? 1 : 0})`;
