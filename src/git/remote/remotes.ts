import { tryGit } from '../command.ts';
import { parseUrlCredential, stripUrlCredentials } from './url.ts';

/** The URLs have `insteadOf` rules applied and credentials removed. */
interface Remote {
  name: string;
  url: string;
  pushUrls: string[];
}

export async function listRemotes(directory: string): Promise<Remote[]> {
  const listing = (await tryGit(directory, ['remote', '-v'])).stdout.toString();
  const remotes: Remote[] = [];
  for (const [, name = '', address = '', direction] of listing.matchAll(/^(.+?)\t(.+) \((fetch|push)\)/gm)) {
    // Registers a password in `address` as a known secret, so that it is masked in all output.
    parseUrlCredential(address);
    if (direction === 'fetch') remotes.push({ name, url: stripUrlCredentials(address), pushUrls: [] });
    else remotes.find((remote) => remote.name === name)?.pushUrls.push(stripUrlCredentials(address));
  }
  return remotes;
}

/** Returns the remote from which a partial clone fetches missing objects. */
export async function findPromisorRemote(root: string): Promise<string | undefined> {
  const { stdout } = await tryGit(root, [
    'config',
    '--get-regexp',
    '^(remote\\..*\\.promisor|extensions\\.partialclone)$',
  ]);
  const [, marked, named] =
    /^remote\.(.+)\.promisor true$|^extensions\.partialclone (.+)$/m.exec(stdout.toString()) ?? [];
  return marked ?? named;
}

/**
 * Returns the names of the remotes that the user has chosen for pushes (`remote.pushDefault`) and for pull requests
 * (`gh repo set-default`, or the same choice in `glab`).
 */
export async function readRemoteRoles(root: string): Promise<{ push?: string; base?: string }> {
  const { stdout } = await tryGit(root, ['config', '--get-regexp', '^remote\\.(pushdefault|.*\\.(gh|glab)-resolved)$']);
  const findLast = (pattern: RegExp) => [...stdout.toString().matchAll(pattern)].at(-1)?.[1];
  return { push: findLast(/^remote\.pushdefault (.+)$/gm), base: findLast(/^remote\.(.+)\.\w+-resolved base$/gm) };
}
