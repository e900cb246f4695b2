import { normalizeError } from '../common/errors.ts';
import { type Member, summarizeMember } from './member.ts';
import { findProgram } from './process/program.ts';
import { resolveMemberAccess } from './process/credentials.ts';

/** Describes `member`, the access that it would be granted, and its missing requirements. Runs no program. */
export function inspectMember(member: Member, root: string): { summary: string; missing: string[] } {
  const missing: string[] = [];
  const collectError = <T>(probe: () => T): T | undefined => {
    try {
      return probe();
    } catch (error) {
      missing.push(normalizeError(error).message);
      return undefined;
    }
  };
  collectError(() => findProgram(member, root));
  const access = collectError(() => resolveMemberAccess({ member, sandboxed: true, writes: false }));
  if (access?.missing) missing.push(`It is not signed in. ${access.missing}`);
  const hosts = access?.hosts.map((host) => (host.includes('://') && URL.canParse(host) ? new URL(host).host : host));
  const grantedNames = [...member.variables, ...member.files];
  const details = [
    summarizeMember(member),
    member.command && `runs ${member.command.join(' ')}`,
    `reaches ${hosts?.join(', ') || 'no host'}`,
    grantedNames.length && `is given ${grantedNames.join(', ')}`,
  ];
  return { summary: details.filter(Boolean).join('; '), missing };
}
