import assert from 'node:assert/strict';
import { chooseBranchName, formatCommitMessage, formatCommitSubject } from '../../../src/workflows/delivery/naming.ts';

const ISSUE = { id: 'GH-42', title: 'Wrong total', url: 'https://github.com/acme/till/issues/42' };

const createInput = (fix, ticket = ISSUE, url = 'git@work-account:acme/till.git') => ({
  ticket,
  fix: { title: 'add the tax', changes: '', confidence: 1, ...fix },
  repository: { remote: { name: 'origin', url } },
});

describe('ticket references in names', () => {
  it('keeps references to the run’s own ticket, and disables all others', async () => {
    const input = createInput({ subject: 'fix: #42 (GH-42), not #421, #4, GH-7 or acme/other#42' });
    assert.equal(
      await formatCommitSubject(input, undefined),
      'fix: #42 (GH-42), not ＃421, ＃4, GH\u20117 or acme/other＃42',
    );
    assert.equal(await formatCommitSubject(input, '{type}: {title} (#{number})'), 'fix: add the tax (#42)');
  });

  it('disables the number of a ticket in another repository', async () => {
    const input = createInput({ subject: 'fix: #42, GH-42' }, ISSUE, 'https://github.com/acme/other.git');
    assert.equal(await formatCommitSubject(input, undefined), 'fix: ＃42, GH\u201142');
  });

  it('keeps the key of a Jira ticket and the number of a work item', async () => {
    const jira = { ...ISSUE, id: 'OPS-1', url: 'https://acme.atlassian.net/browse/OPS-1' };
    const azure = { ...ISSUE, id: 'WI-5', url: 'https://dev.azure.com/acme/shop/_workitems/edit/5' };
    const subject = 'Fix OPS-1, fixes AB#5';
    assert.equal(await formatCommitSubject(createInput({ subject }, jira), undefined), 'Fix OPS-1, fixes AB＃5');
    assert.equal(await formatCommitSubject(createInput({ subject }, azure), undefined), 'Fix OPS\u20111, fixes AB#5');
  });

  it('keeps the ticket’s number in a branch name', async () => {
    assert.equal(await chooseBranchName(createInput({ branch: 'bug/#42-tax-#7' }), undefined), 'bug/#42-tax-7');
    assert.equal(await chooseBranchName(createInput({}), '{prefix}/#{number}-{slug}'), 'fix/#42-wrong-total');
  });

  it('removes a sign-off that the model wrote, and starts no line with #', async () => {
    const changes = `${'word '.repeat(14)}is #42.\n\nSigned-off-by: Kim <kim@example.com>`;
    assert.equal(
      await formatCommitMessage(createInput({ changes }), undefined),
      `fix: add the tax\n\n${'word '.repeat(14).trim()}\nis #42.\n\nRefs: ${ISSUE.url}`,
    );
  });
});
