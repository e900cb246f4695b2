import type { GitCredential } from '../../common/secrets/credentials.ts';
import { registerSecret } from '../../common/secrets/known-secrets.ts';

const HTTP_CREDENTIALS_PATTERN = /(https?:\/\/)[^/\s]*@/gi;
const URL_PASSWORD_PATTERN = /(\w:\/\/[^/\s:@]*):[^/\s]*@/g;

/** Removes the credentials from every URL in `text`. Keeps an SSH user name, which is part of the address. */
export const stripUrlCredentials = (text: string): string =>
  text.replace(HTTP_CREDENTIALS_PATTERN, '$1').replace(URL_PASSWORD_PATTERN, '$1@');

/** Returns the credential embedded in an HTTP `url`. A user name without a password may be a token. */
export function parseUrlCredential(url: string): GitCredential | undefined {
  if (!/^https?:/i.test(url) || !URL.canParse(url)) return undefined;
  const { origin, username, password } = new URL(url);
  if (!username && !password) return undefined;
  // Unlike decodeURIComponent, this accepts an unescaped percent sign.
  const decode = (text: string) =>
    text.replace(/(%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
  return { origin, username: decode(username), password: registerSecret(decode(password)) };
}

/** Returns `host/path`, which is equal for the HTTPS and SSH URLs of one repository. */
export function normalizeRemoteUrl(url: string): string {
  const address = /^\w+:\/\//.test(url) ? url : url.replace(/^([^/]{2,}?):\/?/, 'ssh://$1/');
  const parsed = URL.canParse(address) ? new URL(address) : undefined;
  const host = parsed?.protocol.startsWith('http') ? parsed.host : parsed?.hostname;
  return (parsed ? `${host}${parsed.pathname}` : url).replace(/(\.git)?\/*$/, '');
}
