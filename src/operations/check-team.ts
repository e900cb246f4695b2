import { type ErrorCode, normalizeError } from '../common/errors.ts';
import type { Settings } from '../config/schema.ts';
import { formatCount } from '../common/text/format.ts';
import { findTeamFile, describeUntrustedTeamFile, TEAM_FILE_PATH } from '../team/find-team.ts';

export interface SetupCheck {
  name: string;
  /** `warn` does not prevent a run. */
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  code?: ErrorCode;
}

export interface TeamCheckOptions {
  /** The path of a team file that the user named. */
  team?: string;
  /** Mark the repository's team file as trusted. */
  trust?: boolean;
}

async function checkMembers(
  root: string,
  settings: Settings | undefined,
  { team: explicitPath, trust }: TeamCheckOptions,
): Promise<SetupCheck[]> {
  const memberSteps = Object.entries(settings?.models ?? {}).filter(([, { provider }]) => provider === 'member');
  const file = findTeamFile(root, explicitPath);
  if (!file) {
    const detail = `There is no ${TEAM_FILE_PATH}; name a team file with --team.`;
    return memberSteps.length || trust ? [{ name: 'team', status: 'fail', detail, code: 'bad-config' }] : [];
  }
  const [team, { inspectMember }, { resolveStepMember }] = await Promise.all([
    file.parse(),
    import('../team/inspect-member.ts'),
    import('../team/step-member.ts'),
  ]);
  const requiredIds = memberSteps.map(([step, model]) => resolveStepMember(team, step, model).id);
  if (trust) file.trust();
  const size = `${team.name}: ${formatCount(team.members.length, 'member')}, ${team.maxActive} at a time`;
  const variables = Object.keys(team.members[0]?.env ?? {});
  const summary = `${size}${variables.length ? `; sets ${variables.join(', ')}` : ''}`;
  return [
    file.isTrusted || trust
      ? { name: 'team', status: 'ok', detail: `${summary} (${file.path})` }
      : {
          name: 'team',
          status: requiredIds.length ? 'fail' : 'warn',
          detail: `${summary}. ${describeUntrustedTeamFile(file)}`,
        },
    ...team.members.map((member): SetupCheck => {
      const { summary, missing } = inspectMember(member, root);
      const status = missing.length ? (requiredIds.includes(member.id) ? 'fail' : 'warn') : 'ok';
      return { name: `member ${member.id}`, status, detail: [`${summary}.`, ...missing].join(' ') };
    }),
  ];
}

/** Checks the team file and each member's requirements. It runs no member, so it is safe for an untrusted file. */
export function checkTeam(
  root: string,
  settings: Settings | undefined,
  options: TeamCheckOptions,
): Promise<SetupCheck[]> {
  return checkMembers(root, settings, options).catch((error: unknown) => {
    const { code, message } = normalizeError(error);
    return [{ name: 'team', status: 'fail', detail: message, code }];
  });
}
