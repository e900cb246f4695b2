import assert from 'node:assert/strict';
import configSchema from '../../media/config.schema.json' with { type: 'json' };
import manifest from '../../package.json' with { type: 'json' };
import { buildEditorConfiguration, buildRepositoryJsonSchema } from '../../scripts/settings-schemas.ts';

describe('package.json contributions', () => {
  const { configuration, commands, menus, keybindings } = manifest.contributes;
  const settings = Object.entries<any>(configuration[0].properties);
  const cloneAsJson = (value) => JSON.parse(JSON.stringify(value));

  it('has the settings that the core validates', () => {
    const staleMessage = 'The settings have changed. Run: npm run generate';
    assert.deepEqual(configuration, cloneAsJson(buildEditorConfiguration()), staleMessage);
    assert.deepEqual(configSchema, cloneAsJson(buildRepositoryJsonSchema()), staleMessage);
  });

  it('describes every setting', () => {
    assert.deepEqual(
      settings.filter(([, { description }]) => !description),
      [],
    );
  });

  it('does not let workspace settings change an endpoint, a limit or a guardrail', () => {
    const workspaceKeys = settings.filter(([, { scope }]) => scope !== 'machine').map(([key]) => key.split('.').at(-1));
    assert.deepEqual(new Set(workspaceKeys), new Set(['effort', 'timeoutSeconds', 'language']));
  });

  it('declares every command that a menu or a keybinding refers to', () => {
    const declared = new Set(commands.map(({ command }) => command));
    const used = [...Object.values(menus).flat(), ...keybindings].map(({ command }) => command);
    assert.deepEqual(
      used.filter((command) => !declared.has(command)),
      [],
    );
  });
});
