import { FETCH_FLAGS } from '../git/base-commit.ts';
import { runGit } from '../git/command.ts';
import { listRemoteBranches, type RemoteAccess, withUserGit } from '../git/remote/client.ts';

interface UnpublishedQuery extends RemoteAccess {
  /** The names or URLs of the remotes whose branches count as published. */
  remotes: string[];
  /** The branches that most likely contain the commits. They are fetched before any others. */
  likelyBranches: (string | undefined)[];
  /** Nothing more is fetched once at most this many commits remain. */
  acceptedCount: number;
}

/** Returns the ancestors of `commits`, inclusive and newest first, that no branch of the remotes contains right now. */
export async function listUnpublishedCommits(
  root: string,
  commits: string[],
  { remotes, likelyBranches, acceptedCount, ...access }: UnpublishedQuery,
): Promise<string[]> {
  const listings = await Promise.all(
    remotes.map(async (remote) => ({ remote, tips: (await listRemoteBranches(root, remote, access)).tips })),
  );
  const input = listings.flatMap(({ tips }) => [...tips.values()].map((id) => `^${id}\n`)).join('');
  const listCommits = async () =>
    (await runGit(root, ['rev-list', '--ignore-missing', ...commits, '--stdin'], { input }))
      .split('\n')
      .filter(Boolean);

  // A tip that has not been fetched excludes nothing, although it may contain the commits.
  let unpublished = await listCommits();
  for (const shouldFetch of [(name: string) => likelyBranches.includes(name), () => true]) {
    if (unpublished.length <= acceptedCount) break;
    for (const { remote, tips } of listings) {
      const refs = [...tips.keys()].filter(shouldFetch).map((name) => `refs/heads/${name}\n`);
      if (!refs.length) continue;
      await withUserGit(root, 'fetch the remote’s branches', { ...access, input: refs.join('') }, (client) =>
        client.raw(['fetch', ...FETCH_FLAGS, '--stdin', '--', remote]),
      );
    }
    unpublished = await listCommits();
  }
  return unpublished;
}
