import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../../common/errors.ts';
import { tryOrUndefined, isSymlinkFreePath } from '../../common/files/paths.ts';
import {
  type MemberAccess,
  type AdapterCall,
  type HomeFile,
  pickDefined,
  type MemberVariables,
} from '../adapters/adapter.ts';
import { getAdapter } from '../adapters/registry.ts';
import {
  resolveHomePath,
  type JsonLeaf,
  listJsonLeaves,
  readJsonConfig,
  readOptionalText,
  updateJsonFile,
} from '../adapters/user-files.ts';
import { registerConfigSecrets, registerSecretValue } from './secrets.ts';

/** The keys that a token refresh changes. An endpoint or an API key is never copied back from a member. */
const RENEWABLE_KEY_PATTERN = /(access|refresh|id)_?token$|^(refresh|access|last_refresh)$|expire/i;

const getNestedValue = (json: unknown, keys: string[]) =>
  keys.reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], json);

function readGrantedFile(name: string): HomeFile[] {
  const [relative, source] = [name.slice(2), resolveHomePath(name.slice(2))];
  if (!fs.statSync(source, { throwIfNoEntry: false })?.isFile()) {
    throw new FixproofError('bad-config', `The team file names ${name}, which is not a file.`);
  }
  if (name.endsWith('.json')) return [{ path: relative, source, content: readJsonConfig(source) }];
  const content = readOptionalText(source) ?? '';
  registerSecretValue(content);
  return [{ path: relative, content }];
}

/** Combines the access that the adapter and the team file grant. The member gets no other variable, file or host. */
export function resolveMemberAccess(call: Pick<AdapterCall, 'member' | 'sandboxed' | 'writes'>): MemberAccess {
  const { member } = call;
  const inherited = { ...process.env, ...member.env } as MemberVariables;
  const adapterAccess = getAdapter(member).resolveAccess(call, inherited);
  const grantedVariables = pickDefined(inherited, member.variables);
  const env = { ...adapterAccess.env, ...grantedVariables, ...member.env };
  const files = [...adapterAccess.files, ...member.files.flatMap(readGrantedFile)];
  for (const values of [env, ...files.map(({ content }) => content)]) registerConfigSecrets(values);
  // A provider's configuration may take its key from a variable of any name.
  const keys = Object.entries(adapterAccess.env).flatMap(([name, value]) =>
    /_(URL|HEADERS)$/.test(name) ? [] : value,
  );
  [...keys, ...Object.values(grantedVariables)].forEach(registerSecretValue);
  const endpoints = Object.entries(env).flatMap(([name, value]) =>
    name.endsWith('_URL') && URL.canParse(value) ? value : [],
  );
  return {
    env,
    files,
    hosts: [...new Set([...adapterAccess.hosts, ...endpoints, ...member.hosts])].filter(Boolean),
    missing: Object.keys(grantedVariables).length || member.files.length ? undefined : adapterAccess.missing,
  };
}

/**
 * Removes `relative` and recreates its parent directories, which a peer may have replaced with symbolic links in an
 * earlier call.
 */
function prepareHomePath(home: string, relative: string): void {
  const segments = relative.split('/');
  for (let depth = 1; depth < segments.length; depth++) {
    const directory = path.join(home, ...segments.slice(0, depth));
    if (fs.lstatSync(directory, { throwIfNoEntry: false })?.isDirectory()) continue;
    fs.rmSync(directory, { force: true });
    fs.mkdirSync(directory, { mode: 0o700 });
  }
  fs.rmSync(path.join(home, relative), { recursive: true, force: true });
}

/**
 * Copies refreshed tokens back to `source`. Vendors revoke the old tokens on refresh, which would sign the user out.
 */
function saveRenewedTokens(home: string, { path: relative, source, content }: HomeFile): void {
  const copy = path.join(home, relative);
  if (!source || !isSymlinkFreePath(home, relative) || !fs.statSync(copy).isFile()) return;
  const [memberCopy, userCopy] = [tryOrUndefined(() => readJsonConfig(copy)), readJsonConfig(source)];
  registerConfigSecrets(memberCopy);
  const renewed = listJsonLeaves(content).flatMap(([keys, oldValue]): JsonLeaf[] => {
    const value = getNestedValue(memberCopy, keys);
    const isRenewal =
      RENEWABLE_KEY_PATTERN.test(keys.at(-1) ?? '') && value && value !== oldValue && typeof value === typeof oldValue;
    return isRenewal && getNestedValue(userCopy, keys) === oldValue ? [[keys, value]] : [];
  });
  if (renewed.length) updateJsonFile(source, renewed);
}

/** Writes `files` to `home`, runs `callback`, and removes them again. */
export async function withHomeFiles<T>(home: string, files: HomeFile[], callback: () => Promise<T>): Promise<T> {
  try {
    for (const { path: relative, content, format = JSON.stringify } of files) {
      prepareHomePath(home, relative);
      const text = typeof content === 'string' ? content : format(content);
      fs.writeFileSync(path.join(home, relative), text, { mode: 0o600, flag: 'wx' });
    }
    return await callback();
  } finally {
    for (const file of files) {
      saveRenewedTokens(home, file);
      prepareHomePath(home, file.path);
    }
  }
}
