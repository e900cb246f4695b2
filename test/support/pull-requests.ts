// A pull request with one bug and one wrong comment, and the replies of a model that finds and fixes them.
import path from 'node:path';
import { createTempDirectory } from './environment.ts';
import { commitFiles, runGit, writeFiles } from './repository.ts';
import { createScenario } from './scenario.ts';
import { callTool, callDone, callEdit } from './models/scripts.ts';

export const FEATURE_FILES = { 'src/half.js': '// Doubles a number.\nexport function half(a) {\n  return a / 3;\n}\n' };

export const BUG_FINDING = {
  severity: 'major',
  bug: true,
  path: 'src/half.js',
  line: 3,
  quote: 'return a / 3;',
  title: 'half divides by three',
  problem: '`half(6)` gives 2.',
  remedy: 'Divide by two.',
};
export const COMMENT_FINDING = {
  ...BUG_FINDING,
  severity: 'minor',
  bug: false,
  line: 1,
  quote: '// Doubles a number.',
  title: 'The comment is wrong',
  problem: 'It says that the function doubles.',
  remedy: 'Say that it halves.',
};

export const reportFindings = (...list) =>
  callTool('remarks', { summary: 'Adds a function that halves.', remarks: list });

export const getFindingStatuses = ({ json }) => json.findings.map(({ title, status }) => [title, status]);

const HALF_TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { half } from '../src/half.js';

test('halves', () => assert.equal(half(6), 3));
`;
export const FIX_BUG = [
  callEdit('src/half.js', 'a / 3', 'a / 2'),
  callTool('write', { path: 'test/half.test.js', content: HALF_TEST }),
  callDone({ title: 'divide by two', changes: 'half now halves.' }),
];
export const FIX_COMMENT = [
  callEdit('src/half.js', 'Doubles', 'Halves'),
  callDone({ title: 'correct the note', changes: 'The comment now fits.' }),
];

/** Returns the environment variables that make the CLI load `settings` as the user's settings. */
export function createSettingsEnv(settings) {
  const directory = createTempDirectory('settings');
  writeFiles(directory, { 'config.yaml': JSON.stringify(settings) });
  return { FIXPROOF_CONFIG: path.join(directory, 'config.yaml') };
}

/** Pull request 101, from the branch `feature`. `main` holds files that the base branch gains afterwards. */
export async function createPullRequestScenario({
  branch = {},
  main,
  fork = false,
  settings = {},
  env,
  replies,
  ...rest
}: any = {}) {
  const fixture = await createScenario({
    github: true,
    replies: { inspect: [[reportFindings()]], ...replies },
    ...rest,
  });
  const { gh, root } = fixture;
  if (fork) gh.makeFork();
  const author = createTempDirectory('author');
  runGit(author, 'clone', fork ? gh.fork : gh.bare, '.');
  runGit(author, 'switch', '-c', 'feature');
  commitFiles(author, { ...FEATURE_FILES, ...branch }, 'Add half');
  runGit(author, 'push', '-u', 'origin', 'feature');
  if (!fork) runGit(root, 'fetch', gh.bare, 'feature:feature');
  if (main) {
    runGit(author, 'switch', 'main');
    commitFiles(author, main, 'Move on');
    runGit(author, 'push', 'origin', 'main');
    runGit(author, 'switch', 'feature');
  }
  const pull = gh.addPull({ branch: 'feature', title: 'Add half', fromFork: fork });
  const extraEnv = { ...createSettingsEnv(settings), ...env };
  const cli = (args) => fixture.cli(args, extraEnv);
  return {
    ...fixture,
    pull,
    cli,
    review: (...args) => cli(['review', '101', ...args]),
    log: (name = 'feature') => runGit(gh.bare, 'log', '--format=%s', `main..${name}`).split('\n'),
    /** The author pushes again. */
    push: (files, { amend = false } = {}) => {
      runGit(author, 'pull', '--ff-only');
      if (amend) runGit(author, 'reset', '--soft', 'HEAD^');
      const id = commitFiles(author, files, 'More work');
      runGit(author, 'push', '--force', 'origin', 'feature');
      return id;
    },
  };
}
