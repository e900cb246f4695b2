import assert from 'node:assert/strict';
import path from 'node:path';
import { findTeamFile, TEAM_FILE_PATH } from '../../src/team/find-team.ts';
import { resolveStepMember } from '../../src/team/step-member.ts';
import { parseTeam } from '../../src/team/team-file.ts';
import { checkTeam } from '../../src/operations/check-team.ts';
import { createTempDirectory } from '../support/environment.ts';
import { writeFiles } from '../support/repository.ts';
import { createMember, writeTeamFile } from './support.ts';

const TEAM = `[env]
LEVEL = "3"

[commands]
mine = ["no-such-program", "--model", "{model}"]

[members.architect]
kind = "peer"
runner = "codex"
model = "gpt"
effort = "high"
description = "Plans, café included."
instructions = """
Be brief.
"""
read_only = false
timeout_seconds = 60

[members.second-opinion]
kind = "specialist"
runner = "mine"
model = "m"
description = "Doubts."
`;

function createRepositoryWithTeamFile(content) {
  const root = createTempDirectory();
  writeFiles(root, { [TEAM_FILE_PATH]: content });
  return root;
}

describe('team file', () => {
  it('reports Markdown fences, no-break spaces and curly quotes', () => {
    assert.throws(() => parseTeam(`\`\`\`toml\n${TEAM}`, 't', 'n'), /line 1: remove the Markdown fence/);
    assert.throws(() => parseTeam(TEAM.replace('LEVEL ', 'LEVEL\u00a0'), 't', 'n'), /line 2: it has a no-break/);
    assert.throws(() => parseTeam(TEAM.replace('"3"', '“3”'), 't', 'n'), /line 2: it has curly quotes/);
  });

  it('is read in Fixer’s format, with its defaults', () => {
    const { name, maxActive, members } = parseTeam(TEAM, 'team.toml', 'widgets');
    assert.deepEqual([name, maxActive], ['widgets', 6]);
    assert.deepEqual(
      members.map(({ id, readOnly, timeoutSeconds, command, env }) => [
        id,
        readOnly,
        timeoutSeconds,
        command?.[0],
        env.LEVEL,
      ]),
      [
        ['architect', false, 60, undefined, '3'],
        ['second-opinion', true, 900, 'no-such-program', '3'],
      ],
    );
  });

  it('parses identically with a byte order mark, CRLF or UTF-16', async () => {
    const readMembers = async (content) =>
      (await findTeamFile(createRepositoryWithTeamFile(content))?.parse())?.members;
    for (const saved of [`\ufeff${TEAM}`, TEAM.replaceAll('\n', '\r\n'), Buffer.from(`\ufeff${TEAM}`, 'utf16le')]) {
      assert.deepEqual(await readMembers(saved), await readMembers(TEAM));
    }
  });

  const commands = { commands: { mine: ['x'] } };
  const invalidCases: [RegExp, object, object?][] = [
    [/members\.a: Unrecognized key: "readonly"/, { a: createMember({ readonly: true }) }],
    [/Unrecognized key: "max_activ"/, { a: createMember() }, { max_activ: 2 }],
    [/max_active/, { a: createMember() }, { max_active: 0 }],
    [/members\.a\.description/, { a: createMember({ description: ' ' }) }],
    [/members\.a\.model/, { a: createMember({ model: '--yolo' }) }],
    [/members\.a\.files/, { a: createMember({ files: ['~/a/../../b'] }) }],
    [/no members/, {}],
    [/members\.Big: an id/, { Big: createMember() }],
    [/"primary" is reserved/, { primary: createMember() }],
    [/no runner "constructor"/, { a: createMember({ runner: 'constructor' }) }],
    [/cline cannot resume/, { a: createMember({ runner: 'cline', kind: 'peer' }) }],
    [/effort must be one of low/, { a: createMember({ effort: 'huge' }) }],
    [/fx takes no effort/, { a: createMember({ runner: 'fx', effort: 'high' }) }],
    [/must be read_only/, { a: createMember({ runner: 'mine', read_only: false }) }, commands],
    [/commands\.claude: that runner is built in/, { a: createMember() }, { commands: { claude: ['x'] } }],
  ];
  for (const [message, members, rest] of invalidCases) {
    it(`is rejected with ${message.source}`, () =>
      assert.rejects(async () => findTeamFile('.', writeTeamFile(members, rest))?.parse(), {
        code: 'bad-config',
        message,
      }));
  }

  it('names the line of a syntax error', () => {
    assert.throws(() => parseTeam('name = "a"\nmax_active 2', 'team.toml', ''), /team\.toml, line 2/);
  });

  it('is trusted for one content at one path, or when named explicitly', () => {
    const root = createRepositoryWithTeamFile(TEAM);
    assert.equal(findTeamFile(root)?.isTrusted, false);
    findTeamFile(root)?.trust();
    assert.equal(findTeamFile(root)?.isTrusted, true);
    assert.equal(findTeamFile(createRepositoryWithTeamFile(TEAM))?.isTrusted, false);
    writeFiles(root, { [TEAM_FILE_PATH]: TEAM.replace('no-such', 'another') });
    assert.equal(findTeamFile(root)?.isTrusted, false);
    assert.equal(findTeamFile(root, path.join(root, TEAM_FILE_PATH))?.isTrusted, true);
  });

  it('is overridden by a step’s effort and timeout, and rejects a step that the member cannot execute', () => {
    const team = parseTeam(TEAM, 'team.toml', '');
    const resolveMember = (step, model, overrides = {}) =>
      resolveStepMember(team, step, { model, effort: 'default', timeoutSeconds: 600, ...overrides } as any);
    assert.deepEqual(resolveMember('fix', 'architect'), team.members[0]);
    const { effort, timeoutSeconds } = resolveMember('fix', 'architect', { effort: 'low', timeoutSeconds: 5 });
    assert.deepEqual([effort, timeoutSeconds], ['low', 5]);
    assert.throws(() => resolveMember('fix', 'second-opinion'), /read-only/);
    assert.throws(() => resolveMember('review', 'second-opinion', { effort: 'low' }), /takes no effort/);
    assert.throws(() => resolveMember('review', 'nobody'), /has only architect, second-opinion/);
  });

  it('is reported by checkTeam with its members and their missing requirements', async () => {
    const root = createRepositoryWithTeamFile(TEAM);
    const [team, architect, second] = await checkTeam(root, undefined, {});
    assert.match(`${team?.status} ${team?.detail}`, /^warn .*2 members.*sets LEVEL.*not trusted/);
    assert.match(architect?.detail ?? '', /peer, codex gpt, may write; reaches api\.openai\.com.*codex login/);
    assert.match(second?.detail ?? '', /runs no-such-program.*reaches no host.*was not found/);
    await checkTeam(root, undefined, { trust: true });
    assert.equal((await checkTeam(root, undefined, {}))[0]?.status, 'ok');
  });
});
