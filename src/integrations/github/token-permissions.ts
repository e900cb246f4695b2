// A repository's `permissions` field describes the account's role. A token may be granted less.
import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import { type HttpClient, HttpError } from '../../common/http/client.ts';
import type { Connection } from '../api/connection.ts';

/** Fine-grained personal access tokens and apps' tokens, which have a separate permission for each resource. */
const GRANULAR_TOKEN_PATTERN = /^(github_pat|gh[su])_/;

/**
 * No endpoint lists a token's permissions, but GitHub checks them before it validates a request. A pull request without
 * branches therefore fails with 403 or 422, and creates nothing.
 */
export async function assertTokenOpensPullRequests(connection: Connection, repository: string): Promise<void> {
  if (!GRANULAR_TOKEN_PATTERN.test((await connection.getToken(false)) ?? '')) return;
  try {
    await connection.http.send('POST', `/repos/${repository}/pulls`, z.unknown(), { body: { head: '', base: '' } });
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    if (!/not accessible by/i.test(error.message)) return;
    throw new FixproofError(
      'auth',
      `The GitHub token cannot write pull requests in ${repository}. Grant it the permission "Pull requests: write" for that repository.`,
    );
  }
}

/** For a token that cannot read the check runs of other apps. The merge state is `clean` only if all of them passed. */
export async function assertMergeStateClean(http: HttpClient, repository: string, number: number): Promise<void> {
  const schema = z.object({ mergeable_state: z.string() });
  const state = await http.pollUntilReady(`The merge state of pull request ${number}`, async () => {
    const { mergeable_state } = await http.get(`/repos/${repository}/pulls/${number}`, schema);
    return mergeable_state === 'unknown' ? undefined : mergeable_state;
  });
  if (state === 'clean' || state === 'has_hooks') return;
  throw new FixproofError(
    'service',
    `The GitHub token cannot read the checks of other apps, and the merge state is "${state}" instead of "clean".`,
  );
}
