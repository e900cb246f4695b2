import { runProcess } from '../../common/process.ts';
import { tryGit } from '../command.ts';
import { listRemotes } from './remotes.ts';
import { stripUrlCredentials } from './url.ts';

const SSH_TIMEOUT_MS = 5000;
/** Captures the text before the host, and the host, of `ssh://user@host/path` and `user@host:path`. */
const SSH_HOST_PATTERN = /^((?:git\+)?ssh:\/\/(?:[^/@]+@)?|(?![\w+]+:\/\/)(?:[^/@:]+@)?)(\w[\w.-]+)(?=[:/])/;

/** Replaces a `Host` alias in an SSH `url` with its `HostName`. `ssh -G` prints the configuration without connecting. */
async function resolveSshAlias(url: string): Promise<string> {
  const [prefix, beforeHost, alias] = SSH_HOST_PATTERN.exec(url) ?? [];
  if (!prefix || !alias || !url.includes(':')) return url;
  const result = await runProcess('ssh', ['-G', alias], { timeoutMs: SSH_TIMEOUT_MS }).catch(() => undefined);
  const hostname = /^hostname (\S+)/m.exec(result?.stdout.toString() ?? '')?.[1] ?? alias;
  return `${beforeHost}${hostname}${url.slice(prefix.length)}`;
}

/** Lists the other URLs of a remote: with its SSH alias resolved, and as configured before `insteadOf` rules apply. */
export async function listAlternateUrls(root: string, { name, url }: { name: string; url: string }): Promise<string[]> {
  const [resolvedUrl, configured, remotes] = await Promise.all([
    resolveSshAlias(url),
    tryGit(root, ['config', '--get-all', `remote.${name}.url`]),
    listRemotes(root),
  ]);
  // The user may have changed the remote since `url` was recorded.
  const isUnchanged = remotes.some((remote) => remote.name === name && remote.url === url);
  const [configuredUrl] = configured.stdout.toString().split(/\r?\n/);
  return isUnchanged && configuredUrl ? [resolvedUrl, stripUrlCredentials(configuredUrl)] : [resolvedUrl];
}
