import assert from 'node:assert/strict';
import fs from 'node:fs';
import { EMPTY_POLICY } from '../../../src/locate/secret-aliases.ts';
import {
  formatForReview,
  readInstructionFiles,
  selectInstructions,
} from '../../../src/workflows/project/instructions.ts';
import { createRepository, runGit } from '../../support/repository.ts';

async function loadSelector(files, links: Record<string, string> = {}) {
  const root = createRepository(files);
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, `${root}/${name}`);
  runGit(root, 'add', '-Af');
  runGit(root, 'commit', '--allow-empty', '-m', 'Add links');
  const instructions = await readInstructionFiles(root, 'HEAD', EMPTY_POLICY);
  return (...paths) => selectInstructions(instructions, paths).map(({ text }) => text);
}

describe('project instructions', () => {
  it('selects nested files and rule files by path, outermost first', async () => {
    const selectTexts = await loadSelector({
      'AGENTS.md': 'root',
      'web/AGENTS.md': 'web',
      '.github/copilot-instructions.md': 'copilot',
      '.github/instructions/go.instructions.md': '---\r\napplyTo: "**/*.go,go.mod"\r\n---\r\ngo',
      '.cursor/rules/always.mdc': '---\nglobs:\nalwaysApply: true\n---\nalways',
      '.cursor/rules/manual.mdc': '---\ndescription: on request\nglobs:\nalwaysApply: false\n---\nmanual',
      'web/.cursor/rules/script.mdc': '---\nglobs: *.{ts,tsx}\n---\nscript',
      '.claude/rules/sql.md': '---\npaths:\n  - "db/**"\n---\nsql',
    });
    const always = ['always', 'copilot', 'root'];
    assert.deepEqual(selectTexts('website/a.ts', '../a.go'), always);
    assert.deepEqual(selectTexts('./web/ui/a.tsx'), [...always, 'script', 'web']);
    assert.deepEqual(selectTexts('db/a.go').sort(), [...always, 'go', 'sql'].sort());
  });

  it('follows links and imports once, but not to a secret file or out of the repository', async () => {
    const selectTexts = await loadSelector(
      {
        'CLAUDE.md': '@AGENTS.md\n',
        'docs/house.md': 'See @style.md, @../.env, @/etc/hostname and `@other.md`.',
        'docs/style.md': 'Tabs. @house.md',
        'docs/other.md': 'other',
        '.env': 'TOKEN=1',
      },
      { 'AGENTS.md': 'docs/house.md', 'docs/AGENTS.md': '../.env', 'docs/CLAUDE.md': 'CLAUDE.md' },
    );
    assert.deepEqual(selectTexts('docs/a.md'), [
      'See @style.md, @../.env, @/etc/hostname and `@other.md`.',
      'Tabs. @house.md',
    ]);
  });

  it('gives a reviewer the rules without the sections on running the project', () => {
    const text = '# Guide\n## Commands\nmake test\n## Style\nTabs.';
    assert.equal(formatForReview([{ name: 'AGENTS.md', text, directory: '' }]), 'AGENTS.md:\n# Guide\n## Style\nTabs.');
  });
});
