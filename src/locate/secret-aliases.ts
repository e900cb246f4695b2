import type { Policy } from '../guard/policy.ts';
import { isSecretFile } from '../guard/secret-files.ts';

export const EMPTY_POLICY: Policy = { deny: [], ask: [], allow: [] };

const MAX_ALIASES = 200;

/** Whether `path` or any symlink to it is a secret file. For example, the target of a `.env` symlink is secret. */
export function hasSecretAlias(path: string, links: { path: string; target: string }[], policy: Policy): boolean {
  const aliases = new Set([path]);
  for (const alias of aliases) {
    if (isSecretFile(alias, policy)) return true;
    for (const link of links) {
      const targetsAlias = alias === link.target || alias.startsWith(`${link.target}/`);
      if (targetsAlias && aliases.size < MAX_ALIASES) aliases.add(link.path + alias.slice(link.target.length));
    }
  }
  return false;
}
