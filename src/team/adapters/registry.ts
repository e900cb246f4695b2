import type { Member } from '../member.ts';
import type { MemberAdapter } from './adapter.ts';
import { claude } from './claude.ts';
import { cline } from './cline.ts';
import { codex } from './codex.ts';
import { cursor } from './cursor.ts';
import { createCustomAdapter } from './custom.ts';
import { fx } from './fx.ts';
import { opencode } from './opencode.ts';

export const ADAPTERS = new Map<string, MemberAdapter>(
  Object.entries({ claude, codex, opencode, cline, cursor, 'cursor-agent': cursor, fx }),
);

export const getAdapter = ({ runner, command = [] }: Member): MemberAdapter =>
  ADAPTERS.get(runner) ?? createCustomAdapter(command);

export function findEffortProblem(member: Member): string | undefined {
  const { efforts } = getAdapter(member);
  if (!member.effort || efforts === 'any' || efforts.includes(member.effort)) return undefined;
  return efforts.length ? `effort must be one of ${efforts.join(', ')}` : `${member.runner} takes no effort`;
}
