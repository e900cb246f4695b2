import { runGit, tryGit } from '../git/command.ts';

const MAX_SEARCHED_COMMITS = 500;

/** Whether the latest commit by `identity` in the recent history of `commit` has that user's sign-off. */
async function hasSignedOffBefore(root: string, commit: string, identity: string): Promise<boolean> {
  const format = '--format=%an <%ae>%x00%(trailers:key=Signed-off-by,valueonly,separator=%x00)';
  const args = ['log', '--no-merges', '--no-show-signature', `--max-count=${MAX_SEARCHED_COMMITS}`, format, commit];
  const commits = (await runGit(root, [...args, '--'])).split('\n').map((line) => line.split('\0'));
  return !!commits.find(([author]) => author === identity)?.includes(identity, 1);
}

/**
 * Adds the trailer of `git commit --signoff` to `message` if `format.signOff` is true. If that is unset, the user's
 * latest commit before `baseCommit` decides. A sign-off is the user's own statement, so a repository cannot enable it.
 */
export async function addSignOff(root: string, baseCommit: string, message: string): Promise<string> {
  const [setting, committer] = await Promise.all([
    tryGit(root, ['config', '--type=bool', 'format.signOff']),
    runGit(root, ['var', 'GIT_COMMITTER_IDENT']),
  ]);
  const identity = committer.replace(/>[^>]*$/, '>');
  const value = setting.stdout.toString().trim();
  if (value ? value === 'false' : !(await hasSignedOffBefore(root, baseCommit, identity))) return message;
  const flags = ['--no-divider', '--if-exists=addIfDifferent', `--trailer=Signed-off-by: ${identity}`];
  return `${await runGit(root, ['interpret-trailers', ...flags], { input: message })}\n`;
}
