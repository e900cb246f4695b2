import { parse, TomlError } from 'smol-toml';
import * as z from 'zod/mini';
import { FixproofError } from '../common/errors.ts';
import { validate } from '../common/validate.ts';
import { ADAPTERS, getAdapter, findEffortProblem } from './adapters/registry.ts';
import type { Member, Team } from './member.ts';

const MEMBER_ID_PATTERN = /^[a-z][\w-]{0,47}$/;
/** Fixer's name for the host, and the tools that the MCP server has beside the members. */
const RESERVED_IDS = ['primary', 'locate', 'prove', 'resolve'];
const MAX_TIMEOUT_SECONDS = 86_400;

const nonEmptyString = z.string().check(z.trim(), z.refine(Boolean, 'must not be empty'));
const optionValue = nonEmptyString.check(z.regex(/^(?!-)[^\0\n]*$/, 'must be one line, and not start with "-"'));
const seconds = z.int().check(z.gte(1), z.lte(MAX_TIMEOUT_SECONDS));
const variable = z.string().check(z.regex(/^[a-z_]\w*$/i, 'must be the name of a variable'));
const host = z
  .string()
  .check(z.regex(/^(\*\.)?[\w.-]+(:\d{1,5})?$/, 'must look like example.com, *.example.com or localhost:8080'));
const homeFile = z.string().check(z.regex(/^~\/(?!(.*[\\/])?\.\.([\\/]|$))./, 'must be a file under ~/'));

const memberSchema = z.strictObject({
  kind: z.enum(['peer', 'specialist']),
  runner: nonEmptyString,
  model: optionValue,
  description: nonEmptyString,
  instructions: z.optional(z.string()),
  effort: z.optional(optionValue),
  read_only: z._default(z.boolean(), true),
  timeout_seconds: z.optional(seconds),
  hosts: z._default(z.array(host), []),
  variables: z._default(z.array(variable), []),
  files: z._default(z.array(homeFile), []),
});

const teamSchema = z.strictObject({
  name: z.optional(nonEmptyString),
  max_active: z._default(z.int().check(z.gte(1)), 6),
  timeout_seconds: z._default(seconds, 900),
  env: z._default(z.record(variable, z.string()), {}),
  commands: z._default(z.record(z.string(), z.tuple([nonEmptyString], z.string())), {}),
  members: z._default(z.record(z.string(), memberSchema), {}),
});

function findMemberProblem(member: Member, commands: string[]): string | undefined {
  const { id, runner } = member;
  if (!MEMBER_ID_PATTERN.test(id))
    return 'an id starts with a lowercase letter and has at most 48 letters, digits, "-" or "_"';
  if (RESERVED_IDS.includes(id)) return `the id "${id}" is reserved; choose another`;
  const runners = [...ADAPTERS.keys(), ...commands];
  if (!runners.includes(runner)) return `there is no runner "${runner}"; use one of ${runners.join(', ')}`;
  const { canResume } = getAdapter(member);
  if (member.kind === 'peer' && !canResume) return `${runner} cannot resume a conversation, so it must be a specialist`;
  if (member.command && !member.readOnly) return 'a custom command must be read_only';
  return findEffortProblem(member);
}

/** Errors caused by pasting from a web page, which the TOML parser's message does not explain. */
const PASTE_ERROR_HINTS: [RegExp, string][] = [
  [/^```/, 'remove the Markdown fence.'],
  [/^[^"'#]*[\u00a0\u202f\u200b]/, 'it has a no-break or invisible space. Type its spaces again.'],
  [/^[^"'#]*[“”‘’]/, 'it has curly quotes. Use straight ones.'],
];

function parseToml(text: string, file: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const line = text.split('\n')[error.line - 1] ?? '';
    const cause = PASTE_ERROR_HINTS.find(([pattern]) => pattern.test(line))?.[1] ?? error.message.trim();
    throw new FixproofError('bad-config', `${file}, line ${error.line}: ${cause}`);
  }
}

export function parseTeam(text: string, file: string, defaultName: string): Team {
  const team = validate(teamSchema, parseToml(text, file), 'bad-config', file);
  const commands = new Map(Object.entries(team.commands));
  const members = Object.entries(team.members).map(
    ([id, { read_only, timeout_seconds = team.timeout_seconds, ...rest }]): Member => ({
      id,
      ...rest,
      readOnly: read_only,
      timeoutSeconds: timeout_seconds,
      command: commands.get(rest.runner),
      env: team.env,
    }),
  );
  const problems = [
    ...(members.length ? [] : ['there are no members; add a [members.NAME] table']),
    ...[...commands.keys()].flatMap((name) => (ADAPTERS.has(name) ? `commands.${name}: that runner is built in` : [])),
    ...members.flatMap((member) => {
      const problem = findMemberProblem(member, [...commands.keys()]);
      return problem ? `members.${member.id}: ${problem}` : [];
    }),
  ];
  if (problems.length) throw new FixproofError('bad-config', `${file}: ${problems.join('; ')}.`);
  return { name: team.name ?? defaultName, file, maxActive: team.max_active, members };
}
