import assert from 'node:assert/strict';
import { formatNewComments } from '../../src/agent/prompts.ts';
import {
  commentOnTicket,
  listConfiguredTrackers,
  fetchTicket,
  listTickets,
  resolveTicketInput,
} from '../../src/integrations/tickets/tickets.ts';
import { PNG } from '../support/fakes/server.ts';
import { createContext, TRACKERS, useFakeServers } from './setup.ts';

for (const [name, { start: startTracker, source, id, short, posts }] of Object.entries(TRACKERS)) {
  describe(`Tracker for ${name}`, () => {
    const start = useFakeServers();
    let tracker;
    let context;
    beforeEach(async () => {
      tracker = await start(startTracker());
      context = createContext(tracker);
    });

    it('fetches a ticket by its URL, with or without the scheme, and by its short reference', async () => {
      const comments = [{ author: 'sam', body: 'Same here' }];
      const { url } = tracker.addIssue({
        title: '合計が違う',
        body: 'sum_all is off by one',
        labels: ['cart'],
        comments,
      });
      const ticket = await fetchTicket(`${url}#top`, context);
      const labels = source === 'azure' || source === 'jira' ? ['cart', 'Bug'] : ['cart'];
      assert.deepEqual(ticket, {
        source,
        id,
        title: '合計が違う',
        body: 'sum_all is off by one',
        labels,
        priority: null,
        url,
        comments,
        images: [],
      });
      assert.deepEqual(await fetchTicket(short, context), ticket);
      const bare = await resolveTicketInput(url.replace(/^https?:../, ''), process.cwd());
      assert.deepEqual(await fetchTicket(bare, context), ticket);
      assert.deepEqual(listConfiguredTrackers(context), [source]);
    });

    it('reads the priority', async () => {
      const fields = { 'Microsoft.VSTS.Common.Priority': 2 };
      const labels = source.startsWith('git') ? ['low-hanging fruit', 'priority::high'] : [];
      const { url } = tracker.addIssue({ labels, fields, priority: source === 'linear' ? 2 : 'Major' });
      assert.equal((await fetchTicket(url, context)).priority, 'high');
    });

    it('reads 1,000 comments in order, and gives the model the first and the latest', async () => {
      const comments = Array.from({ length: 1000 }, (_, index) => ({ author: 'sam', body: `Comment ${index}` }));
      const ticket = await fetchTicket(tracker.addIssue({ comments }).url, context);
      assert.deepEqual(ticket.comments, comments);
      const text = formatNewComments(ticket.comments);
      const cut = Number(/Comment 0\n[^]* (\d+) of the 1000 comments are left out[^]*Comment 999\n/.exec(text)?.[1]);
      assert.deepEqual([text.length < 21_000, cut + text.match(/Comment by/g)!.length], [true, 1000]);
    });

    it('loads images only from the tracker’s own storage', async () => {
      const other = await startTracker();
      try {
        const elsewhere = `![a](${other.url}/user-attachments/assets/1) <img src="${other.url}/a.png">`;
        const { url } = tracker.addIssue({
          body: `${elsewhere} <img width="5" src="${tracker.imageUrl}">`,
          hasImage: true,
        });
        assert.deepEqual((await fetchTicket(url, context)).images, [
          { mediaType: 'image/png', data: PNG.toString('base64') },
        ]);
        assert.deepEqual(other.requests, []);
      } finally {
        await other.close();
      }
    });

    it('fails on a missing ticket, an expired token and no token, and names the cause', async () => {
      await assert.rejects(fetchTicket(short, context), { code: 'not-found' });
      tracker.addIssue();
      tracker.state.token = 'another';
      await assert.rejects(fetchTicket(short, context), {
        code: 'auth',
        message: /wrong or has expired.* Set [A-Z_]+ to/,
      });
      for (const key of Object.keys(tracker.env)) if (tracker.env[key] === tracker.token) delete process.env[key];
      await assert.rejects(fetchTicket(short, context), { message: /Set [A-Z_]+ to a valid token/ });
    });

    it('lists open tickets page by page, and by label, assignee and query', async () => {
      assert.deepEqual(await listTickets({}, context), { items: [], next: undefined });
      const label = `it's "odd"`.replaceAll('"', source === 'github' ? '' : '"');
      const { url } = tracker.addIssue({ title: 'Needle', labels: [label], assignees: ['robin'] });
      for (let count = 0; count < 60; count++) tracker.addIssue({ assignees: ['sam'] });
      tracker.addIssue({ state: 'closed', labels: [label] });
      const first = await listTickets({}, context);
      const second = await listTickets({ page: first.next }, context);
      assert.deepEqual([first.items.length, second.items.length, second.next], [50, 11, undefined]);
      for (const filter of [{ label }, { assignee: '@me' }, { assignee: 'robin' }, { query: 'Needle' }]) {
        const { items } = await listTickets(filter, context);
        assert.deepEqual(
          items.map((item) => [item.reference, item.id, item.title, item.assignees]),
          [[url, id, 'Needle', ['robin']]],
        );
      }
    });

    it('comments once despite a rate limit and a lost response', async () => {
      const ticket = await fetchTicket(tracker.addIssue().url, context);
      const postComment = (marker) =>
        commentOnTicket(ticket, '**Proven**: see `a_b`\n\n- one\n- [two](https://example.com)', { marker }, context);
      tracker.limitNext(posts);
      tracker.failNext(posts, { afterActing: true, hangUp: true });
      const url = await postComment('run-1');
      assert.ok(url?.startsWith(ticket.url!));
      assert.equal(await postComment('run-1'), url);
      assert.equal(tracker.comments.length, 1);
      assert.notEqual(await postComment('run-2'), url);
      assert.match((await fetchTicket(short, context)).comments[0]!.body, /Proven.*a(_|&#95;)b/);
    });

    it('truncates a comment to the tracker’s length limit', async () => {
      const ticket = await fetchTicket(tracker.addIssue().url, context);
      await commentOnTicket(ticket, '- `a_b` is **wrong**\n'.repeat(10_000), { marker: 'run' }, context);
      assert.equal(tracker.comments.length, 1);
    });
  });
}
