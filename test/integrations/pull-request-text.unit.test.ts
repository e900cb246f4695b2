import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { assertProperty } from '../support/properties.ts';
import { createFingerprint, mergePullRequestText } from '../../src/integrations/hosts/pull-request-text.ts';

const TICKET_MARKER = '<!-- fixproof:ticket:0a1b -->';
const FIRST = {
  title: 'fix: throw',
  body: '**proven**: a\n\nCloses #42\n\n### Changes\n\nThrows.\n\n- [ ] Docs\n- [ ] Tests',
};
const SECOND = {
  title: 'fix: return null',
  body: '**failing**: b\n\n### Changes\n\nReturns null.\n\n- [ ] Docs\n- [ ] Tests',
};

const publish = (text) => ({ ...text, body: `${text.body}\n\n${createFingerprint(text)}\n\n${TICKET_MARKER}` });
const merge = (current, generated = SECOND, options = {}) =>
  mergePullRequestText(current, generated, { maxBodyLength: 4000, ...options })!;
const getVisibleBody = ({ body }) => body.replace(/<!--.*?-->/g, '').trim();

describe('mergePullRequestText', () => {
  it('replaces the generated text, and keeps the link to the ticket and the draft prefix', () => {
    const merged = merge({ ...publish(FIRST), title: 'Draft: fix: throw' });
    assert.equal(merged.title, 'Draft: fix: return null');
    assert.equal(getVisibleBody(merged), SECOND.body.replace('\n\n', '\n\nCloses #42\n\n'));
    assert.ok(merged.body.endsWith(TICKET_MARKER));
  });

  it('keeps a user’s title, additions, deletions and checkboxes through several rewrites', () => {
    const body = publish(FIRST)
      .body.replace('Throws.', 'Throws.\n\nDeploy after the migration.')
      .replace('- [ ] Docs\n- [ ] Tests', '- [x] Docs')
      .replaceAll('\n', '\r\n');
    const merged = merge(merge({ title: 'My title', body }), { ...SECOND, body: SECOND.body.replace('null', 'zero') });
    assert.equal(merged.title, 'My title');
    assert.equal(
      getVisibleBody(merged),
      '**failing**: b\n\nCloses #42\n\n### Changes\n\nReturns zero.\n\nDeploy after the migration.\n\n- [x] Docs',
    );
  });

  it('appends to a pull request that a user wrote, and replaces only that addition later', () => {
    const merged = merge(merge({ title: 'Add half', body: 'My text' }, FIRST));
    assert.deepEqual([merged.title, getVisibleBody(merged)], ['Add half', `My text\n\n${SECOND.body}`]);
  });

  it('marks the text of an earlier release as earlier, and recognizes its title by the commits', () => {
    const merged = merge({ ...FIRST, body: `${FIRST.body}\n\n${TICKET_MARKER}` }, SECOND, {
      commitSubjects: [FIRST.title],
    });
    assert.equal(merged.title, SECOND.title);
    assert.match(merged.body, /^\*\*failing[^]*Closes #42\n\n<details>.*earlier version[^]*Throws/);
  });

  it('never loses a user’s line or exceeds the limit', async () => {
    const lines = fc.array(fc.stringMatching(/^[a-c]{1,60}$/), { maxLength: 30 });
    const edits = fc.array(fc.tuple(fc.nat(30), fc.stringMatching(/^[A-Z]{1,20}$/)), { maxLength: 5 });
    await assertProperty(lines, lines, edits, (first, second, insertions) => {
      const edited = insertions.reduce((all, [index, line]) => all.toSpliced(index, 0, line), first);
      const body = `${edited.join('\n')}\n\n${createFingerprint({ title: 'a', body: first.join('\n') })}`;
      const merged = merge({ title: 'a', body }, { title: 'b', body: second.join('\n') }, { maxBodyLength: 600 });
      assert.ok(merged.body.length <= 600);
      assert.deepEqual(getVisibleBody(merged).match(/[A-Z]+/g), edited.join('\n').match(/[A-Z]+/g));
    });
    assert.equal(merge({ title: 'a', body: 'X'.repeat(4000) }), undefined);
  });
});
