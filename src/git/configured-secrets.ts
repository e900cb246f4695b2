import { registerConfiguredSecrets } from '../common/secrets/configured-secrets.ts';
import { isConfigurationPath } from '../common/secrets/configured-values.ts';
import { decodeLeniently } from '../common/text/decode.ts';
import { readGitBytes } from './command.ts';
import { parseTreeEntries, readBlobs, readBlobSizes } from './objects.ts';

/** Larger files are data. The scanner still examines whatever is shown of them. */
const MAX_CONFIGURATION_BYTES = 2 ** 20;

/** Registers the secret values in the configuration files of `commit`. Call it before showing any file or output. */
export async function registerCommittedSecrets(root: string, commit: string): Promise<void> {
  const entries = parseTreeEntries(await readGitBytes(root, ['ls-tree', '-r', '-z', '--full-tree', commit]));
  const requests = [...entries].flatMap(([path, { id }]): [string, string][] =>
    isConfigurationPath(path) ? [[path, id]] : [],
  );
  const git = readGitBytes.bind(undefined, root);
  const sizes = await readBlobSizes(git, requests);
  const files = await readBlobs(
    git,
    requests.filter(([path]) => (sizes.get(path) ?? Infinity) <= MAX_CONFIGURATION_BYTES),
  );
  for (const [path, content] of files) registerConfiguredSecrets(path, decodeLeniently(content));
}
