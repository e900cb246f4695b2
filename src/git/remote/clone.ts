import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../../common/errors.ts';
import { getHomePath } from '../../common/files/home.ts';
import { hashContent } from '../../common/text/format.ts';
import { chooseBase } from '../base-commit.ts';
import { withLock } from '../../common/files/lock.ts';
import { parseUrlCredential, normalizeRemoteUrl, stripUrlCredentials } from './url.ts';
import { removeRecursively } from '../../common/files/remove.ts';
import { type RemoteAccess, withUserGit } from './client.ts';
import type { GitCredential } from '../../common/secrets/credentials.ts';
import { renamePath } from '../../common/files/rename.ts';

const CLONE_URL_PATTERN = /^(https?|ssh|git|file):\/\/.|^\w[\w.@-]+:[^:]/i;

interface ClonedRepository {
  root: string;
  /** The credential from `address`, if it was used. The clone does not store it, so pass it to later operations. */
  urlCredential?: GitCredential;
}

/** Clones `address` into Fixproof's home directory, or updates an earlier clone, and checks out the default branch. */
export async function cloneRepository(address: string, access: RemoteAccess = {}): Promise<ClonedRepository> {
  const trimmedAddress = address.trim();
  const url =
    trimmedAddress && fs.existsSync(trimmedAddress)
      ? path.resolve(trimmedAddress)
      : stripUrlCredentials(trimmedAddress);
  if (!path.isAbsolute(url) && !CLONE_URL_PATTERN.test(url)) {
    throw new FixproofError(
      'usage',
      `"${url}" is not a repository URL. Pass the URL that you would pass to git clone.`,
    );
  }
  const name = /\w[\w.-]*$/.exec(normalizeRemoteUrl(url))?.[0] ?? 'repository';
  const root = getHomePath('clones', hashContent(url), name);
  const urlCredential = parseUrlCredential(trimmedAddress);
  // A user name without a password is a token, unless `access.credential` is set: then it only names the account.
  const credential = urlCredential?.password ? urlCredential : (access.credential ?? urlCredential);
  // Stages use the LFS pointers, so the LFS objects are not downloaded.
  const options = { ...access, credential, env: { GIT_LFS_SKIP_SMUDGE: '1' } };

  const clone = async () => {
    const temporaryDirectory = `${root}.new`;
    fs.mkdirSync(path.dirname(root), { recursive: true, mode: 0o700 });
    await withUserGit(path.dirname(root), `clone ${url}`, options, async (git) => {
      await removeRecursively(temporaryDirectory);
      await git.clone(url, temporaryDirectory, ['--progress', '--origin=origin']);
    });
    renamePath(temporaryDirectory, root);
  };
  const update = async () => {
    const { baseBranch, baseCommit } = await chooseBase(
      { root, remote: { name: 'origin', url } },
      { ...options, fetch: true },
    );
    const target = baseBranch ? ['-B', baseBranch, baseCommit] : [baseCommit];
    await withUserGit(root, `update ${root}`, options, (git) => git.checkout(target));
  };
  await withLock(`clone ${root}`, () => (fs.existsSync(root) ? update() : clone()), access.signal);
  return {
    root: fs.realpathSync.native(root),
    urlCredential: credential === urlCredential ? urlCredential : undefined,
  };
}
