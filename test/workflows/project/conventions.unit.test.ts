import assert from 'node:assert/strict';
import { extractConventions } from '../../../src/workflows/project/conventions.ts';

describe('extractConventions', () => {
  it('keeps only the code and commit conventions of a contributing guide, each one complete', () => {
    const guide = [
      '# Contributing\n\nBe kind.\n\n- Sign the agreement.\n- Follow the naming of nearby code.',
      '## Commit messages\n\nUse this pattern:\n\n- `Fixing ...`\n- `Adding ...`',
      '## Process\n\nBranch names look like this:\n\n    bug/123\n\nThen wait.',
      '## Releasing\n\nUpdate the changelog.',
    ].join('\n\n');
    assert.equal(
      extractConventions(guide.replaceAll('\n', '\r\n')),
      [
        '- Follow the naming of nearby code.',
        '## Commit messages\n\nUse this pattern:\n\n- `Fixing ...`\n- `Adding ...`',
        'Branch names look like this:\n\n    bug/123',
      ].join('\n'),
    );
  });
});
