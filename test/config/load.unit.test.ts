import assert from 'node:assert/strict';
import { loadSettings, parseRepositoryConfig } from '../../src/integrations/settings.ts';

const YAML = 'language: Español\nlimits:\n  dollars: 1\n';
const parseConfig = (text, encoding: any = 'utf8') => parseRepositoryConfig(Buffer.from(text, encoding));

describe('loadSettings and parseRepositoryConfig', () => {
  it('parses every encoding and line ending to the same result', async () => {
    const clean = await parseConfig(YAML);
    assert.deepEqual([clean.language, clean.limits], ['Español', { dollars: 1 }]);
    assert.deepEqual(await parseConfig(`\ufeff${YAML.replaceAll('\n', '\r\n')}`), clean);
    assert.deepEqual(await parseConfig(`\ufeff${YAML}`, 'utf16le'), clean);
    assert.deepEqual(await parseConfig(`---\n\n${YAML}guard:\n  # deny: [x]\n`), clean);
    assert.deepEqual(await parseConfig(`# Mine\n${YAML}`.replaceAll('\n', '\r')), clean);
    assert.deepEqual(await parseConfig(YAML.replaceAll(' ', '\u00a0')), clean);
    assert.deepEqual(await parseConfig('# nothing yet\n'), await parseRepositoryConfig(undefined));
  });

  it('names the cause of an encoding, key or syntax error', async () => {
    await assert.rejects(parseConfig(YAML, 'latin1'), /Save it as UTF-8/);
    await assert.rejects(parseConfig('limits:\n  dolars: 1\n'), /config\.yaml: limits: Unrecognized key: "dolars"/);
    await assert.rejects(parseConfig('limits:\n\tdollars: 1\n'), /not valid YAML.*line 2/s);
  });

  it('rejects endpoints and guardrail relaxations in a repository’s configuration', async () => {
    for (const text of ['anthropic: {baseUrl: x}', 'guard: {allow: [.env]}', 'sandbox: {allowNetwork: true}']) {
      await assert.rejects(parseConfig(text), { code: 'bad-config' });
    }
  });

  it('merges the editor’s values over the defaults', async () => {
    const { models } = await loadSettings({ models: { fix: { effort: 'high' } } });
    assert.deepEqual([models.fix.effort, models.fix.model], ['high', models.investigate.model]);
  });
});
