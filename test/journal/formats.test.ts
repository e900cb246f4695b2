// The fixtures are files that a release stored. They must not be edited; a new format adds its own fixtures.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { parseRepositoryConfig } from '../../src/integrations/settings.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { writeFiles } from '../support/repository.ts';

const RUN_ID = '20270104-175614-6c230e';
const getFixturePath = (name) => path.join(import.meta.dirname, 'fixtures', name);

describe('storage format 1', () => {
  const journal = fs.readFileSync(getFixturePath('format-1.jsonl'), 'utf8');
  const runCli = async (stored, ...args) => {
    const env = { FIXPROOF_HOME: createTempDirectory(), FIXPROOF_CONFIG: getFixturePath('format-1-settings.yaml') };
    writeFiles(env.FIXPROOF_HOME, { [`runs/${RUN_ID}/journal.jsonl`]: stored });
    return (await runFixproof([...args, '--output', 'json'], { env })).json;
  };

  it('opens a stored journal with stored settings', async () => {
    const { outcome, ticket, files, proof, prUrl, usage, durationSeconds } = await runCli(journal, 'resume', RUN_ID);
    assert.deepEqual(
      [outcome, ticket.id, files, proof.verdict, prUrl, usage.costUsd, durationSeconds],
      [
        'delivered',
        'GH-42',
        ['src/math.js', 'test/math.test.js'],
        'proven',
        'https://github.example/acme/widgets/pull/101',
        0.010156,
        9.8,
      ],
    );
  });

  it('lists a stored journal with an open gate as `needs-person`', async () => {
    const [{ run, outcome, requests }] = await runCli(journal.slice(0, journal.indexOf('"gate-decided"')), 'runs');
    assert.deepEqual([run, outcome, requests], [RUN_ID, 'needs-person', 3]);
  });

  it('parses a stored repository configuration to the same values', async () => {
    const stored = fs.readFileSync(getFixturePath('format-1-repository.yaml'));
    const config = await parseRepositoryConfig(stored);
    for (const [key, value] of Object.entries(parse(String(stored)))) assert.deepEqual(config[key], value, key);
  });
});
