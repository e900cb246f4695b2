import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { stringify } from 'smol-toml';
import { maskKnownSecrets } from '../../src/common/secrets/known-secrets.ts';
import { ADAPTERS } from '../../src/team/adapters/registry.ts';
import { registerConfigSecrets, registerSecretValue } from '../../src/team/process/secrets.ts';
import { parseTeam } from '../../src/team/team-file.ts';
import { assertProperty, createTextArbitrary } from '../support/properties.ts';
import { createMember } from './support.ts';

const readFixture = (runner) =>
  fs.readFileSync(path.join(import.meta.dirname, 'fixtures', `${runner}-edits.jsonl`), 'utf8');

describe('team parsers', () => {
  it('parse any team file, or throw an error that names the file', () => {
    const key = fc.constantFrom(
      ...Object.keys(createMember()),
      'hosts',
      'files',
      'effort',
      'timeout_seconds',
      'constructor',
    );
    const value = fc.oneof(
      fc.string(),
      fc.integer(),
      fc.array(fc.string()),
      fc.constantFrom('peer', 'constructor', 'cline'),
    );
    const changed = fc
      .dictionary(key, value, { maxKeys: 2 })
      .map((overrides) => stringify({ members: { a: createMember(overrides) } }));
    return assertProperty(
      fc.oneof(changed, createTextArbitrary('[members.a]', '[env]', '\n', 'a', '=', '"', '1', '[')),
      (text) => {
        try {
          assert.ok(ADAPTERS.has(parseTeam(text, 'team.toml', 'n').members[0].runner));
        } catch (error: any) {
          assert.deepEqual([error.code, error.message.startsWith('team.toml')], ['bad-config', true], error.stack);
        }
      },
    );
  });

  it('find a program’s answer among unrelated output lines', () => {
    const noise = createTextArbitrary('a', '{', '[', ']', '1', 'null', '"', ' ', '\n', '\r\n', '{"type":"other"}');
    return assertProperty(fc.constantFrom('claude', 'codex', 'opencode', 'cline'), noise, (runner, text) => {
      const output = `${text}\n${readFixture(runner).replaceAll('\n', () => `\r\n${text}\n`)}`;
      assert.equal(ADAPTERS.get(runner)?.parseOutput(output).text, 'The first answer.');
      for (const adapter of ADAPTERS.values()) assert.ok(!adapter.parseOutput(text).text);
    });
  });

  it('mask a key in any credential format', () => {
    const forms = [
      (key) => registerSecretValue(`a = 1\r\napi_key = "${key}"\r\n`),
      (key) => registerSecretValue(`machine example.com login me password ${key}`),
      (key) => registerSecretValue(`Authorization: Bearer ${key}`),
      (key) => registerSecretValue(`postgres://me:${key}@example.com/db`),
      (key) => registerConfigSecrets({ MY_HEADERS: `Accept: */*\r\nX-Gate:${key}\r\n` }),
    ];
    return assertProperty(fc.stringMatching(/^[A-Za-z0-9_-]{16,40}$/), fc.constantFrom(...forms), (key, register) => {
      register(key);
      assert.equal(maskKnownSecrets(`<${key}>`), '<[secret]>');
    });
  });
});
