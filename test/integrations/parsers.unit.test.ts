// Property tests for the parsers of links, documents and ticket files.
import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import * as z from 'zod/mini';
import { FixproofError } from '../../src/common/errors.ts';
import { HttpClient } from '../../src/common/http/client.ts';
import { parseHostLink } from '../../src/integrations/hosts/hosts.ts';
import { convertHtmlToMarkdown } from '../../src/integrations/tickets/html.ts';
import { convertAdfToMarkdown } from '../../src/integrations/jira/read-adf.ts';
import { convertMarkdownToAdf } from '../../src/integrations/jira/write-comment.ts';
import { createTextTicket } from '../../src/integrations/tickets/local-ticket.ts';
import { parseReference } from '../../src/integrations/tickets/references.ts';
import { FakeResponse, startFakeServer } from '../support/fakes/server.ts';
import { createContext, useFakeServers } from './setup.ts';

const SEEDED = { seed: 6, numRuns: 300 };
const pickConstant = fc.constantFrom;
const joinFragments = (...pieces) => fc.array(pickConstant(...pieces), { maxLength: 14 }).map((list) => list.join(''));
const word = pickConstant('sum_all', '合計', '$&', 'a*b', '__init__.py', 'List<T>', 'x&y', 'é');

/** Asserts that `text` contains `fragments` in order. */
function assertContainsInOrder(text, fragments) {
  let at = 0;
  for (const each of fragments) {
    at = text.indexOf(each, at);
    assert.ok(at >= 0, `${each} is missing from ${JSON.stringify(text)}`);
    at += each.length;
  }
}

function assertBadTicketError(error) {
  assert.ok(error instanceof FixproofError && error.code === 'bad-ticket', error);
}

describe('ticket parsers', () => {
  const start = useFakeServers();

  it('parse equivalent forms of a URL to the same reference', async () => {
    const context = createContext();
    const name = fc.stringMatching(/^[a-z][\w-]{0,8}$/);
    const link = fc
      .tuple(name, name, fc.integer({ min: 1 }))
      .chain(([a, b, n]) =>
        pickConstant(
          [`github.com/${a}/${b}/issues/${n}`, 'github', `${n}`],
          [`git.corp.test:8443/${a}/${b}/issues/${n}`, 'github', `${n}`],
          [`lab.example.org/${a}/x/${b}/-/issues/${n}`, 'gitlab', `${n}`],
          [`dev.azure.com/${a}/${b}/_workitems/edit/${n}`, 'azure', `${n}`],
          [`jira.example.io/browse/OPS-${n}`, 'jira', `OPS-${n}`],
          [`linear.app/${a}/issue/ENG-${n}`, 'linear', `ENG-${n}`],
        ),
      );
    const tail = pickConstant('', '/', '?a=1', '#note_3', '#12');
    const property = fc.property(
      link,
      pickConstant('', 'https://'),
      tail,
      fc.boolean(),
      ([bare, service, key], scheme, end, isWrapped) => {
        const typed = `${scheme}${bare}${end}`;
        const found = parseReference(isWrapped ? `<${typed}>` : typed, context);
        assert.deepEqual([found?.site.service, found?.key], [service, key]);
        assert.deepEqual(found, parseReference(`https://${bare}`, context));
      },
    );
    await fc.assert(property, SEEDED);
    assert.deepEqual(
      parseHostLink('github.com/a/b/pull/3', context),
      parseHostLink('https://github.com/a/b/pull/3', context),
    );
    assert.throws(() => parseReference('github.com/a/b/pull/3', context), /not the URL of a ticket/);
    assert.equal(parseReference('notes.old/bug.md', context), undefined);
  });

  it('assign a token only to a URL on its own site, and reject invalid input with bad-ticket', async () => {
    const context = createContext({ remoteUrl: 'git@github.com:a/b.git' });
    const host = joinFragments('github.com', 'other.test', '.', '@', ':', '80', '/', '\\', '%2e', '#', '?', '[');
    const path = pickConstant('/a/b/issues/1', '/a/b/pull/1', '/browse/A-1', '#1', '');
    const property = fc.property(pickConstant('', 'https://', 'http://'), host, path, (scheme, name, rest) => {
      const input = `${scheme}${name}${rest}`;
      parseHostLink(input, context);
      try {
        const { site } = parseReference(input, context) ?? {};
        if (scheme && site?.tokenVariables.length) assert.equal(new URL(input).hostname, new URL(site.url).hostname);
      } catch (error) {
        assertBadTicketError(error);
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: 2000 });
  });

  it('keep every word of a Jira document, in order', async () => {
    const createNode = (type, content) => ({ type, content });
    const marks = fc.subarray(['strong', 'em', 'code', 'strike', 'new'].map((type) => ({ type })));
    const texts = fc.array(fc.record({ type: pickConstant('text'), text: word, marks }), {
      minLength: 1,
      maxLength: 3,
    });
    const { block } = fc.letrec<any>((tie) => {
      const blocks = fc.array(tie('block'), { minLength: 1, maxLength: 2 });
      return {
        block: fc.oneof(
          { maxDepth: 4 },
          fc
            .tuple(pickConstant('paragraph', 'heading', 'codeBlock'), texts)
            .map(([type, content]) => createNode(type, content)),
          fc
            .tuple(pickConstant('panel', 'blockquote', 'expand', 'new'), blocks)
            .map(([type, content]) => createNode(type, content)),
          fc
            .tuple(pickConstant('bulletList', 'orderedList'), blocks)
            .map(([type, content]) => createNode(type, [createNode('listItem', content)])),
          blocks.map((content) => createNode('table', [createNode('tableRow', [createNode('tableCell', content)])])),
        ),
      };
    });
    const collectTexts = ({ text, content = [] }) => (text ? [text] : content.flatMap(collectTexts));
    await fc.assert(
      fc.property(block, (document: any) =>
        assertContainsInOrder(convertAdfToMarkdown(document), collectTexts(document)),
      ),
      SEEDED,
    );
  });

  it('write no empty text node, which Jira rejects', async () => {
    const markdown = joinFragments(
      'a',
      ' ',
      '\n',
      '\n\n',
      '- ',
      '1. ',
      '**',
      '`',
      '```\n',
      '# ',
      '> ',
      '|',
      '| --- |\n',
      '[',
      '](b)',
      '<b>',
    );
    const property = fc.property(markdown, (text) =>
      assert.doesNotMatch(JSON.stringify(convertMarkdownToAdf(text)), /"text":""/),
    );
    await fc.assert(property, { ...SEEDED, numRuns: 2000 });
  });

  it('keep every word of HTML, in order, and no script or comment', async () => {
    const escapeHtml = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    const wrappers = ['div', 'p', 'b', 'code', 'pre', 'h2', 'blockquote', 'ul li', 'table tr td', 'del', 'tt', 'x-new'];
    const wrapInTags = (html, tags) => tags.split(' ').reduceRight((inner, tag) => `<${tag}>${inner}</${tag}>`, html);
    const piece = fc.tuple(word, fc.array(pickConstant(...wrappers), { maxLength: 3 }));
    const property = fc.property(fc.array(piece, { maxLength: 4 }), async (pieces) => {
      const html = pieces.map(([text, tags]) =>
        tags.reduce(wrapInTags, `${escapeHtml(text)}<script>unseen</script><!-- unseen -->`),
      );
      const markdown = await convertHtmlToMarkdown(html.join('<br>'));
      assertContainsInOrder(
        markdown,
        pieces.map(([text]) => text),
      );
      assert.doesNotMatch(markdown, /unseen/);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 150 });
  });

  it('parse any text or throw bad-ticket, regardless of line endings and surrounding whitespace', async () => {
    const text = joinFragments(
      '---\n',
      'title: ',
      'labels: ',
      '# ',
      'a',
      ' b',
      '\n',
      '===\n',
      '[',
      '"',
      ': ',
      '<!--',
      '-->',
      '*x',
      '&x ',
    );
    const parseText = (saved) => createTextTicket(saved).catch((error) => assertBadTicketError(error));
    const property = fc.property(
      text,
      pickConstant('\n', '\r\n', '\r'),
      pickConstant('', '\n\n', ' \n'),
      async (clean, end, margin) => {
        const ticket = await parseText(clean);
        assert.deepEqual(await parseText(`${margin}${clean}${margin}`.replaceAll('\n', end)), ticket);
        if (ticket) assert.match(ticket.title, /^\S(.*\S)?$/);
      },
    );
    await fc.assert(property, { ...SEEDED, numRuns: 1000 });
  });

  it('find the next page in any Link header', async () => {
    let link;
    const server = await start(startFakeServer({ 'GET /list': () => new FakeResponse(200, [], { link }) }));
    const http = new HttpClient({ name: 'It', base: server.url, advice: '', getAuthorization: async () => undefined });
    const links = fc.shuffledSubarray(['first', 'prev', 'next', 'next-archive', 'last'], { minLength: 1 });
    const form = pickConstant('; rel="R"', ';rel=R', '; type="a/b"; rel="R"', '; rel="R"; title="x"');
    const property = fc.property(links, form, pickConstant(',', ', '), async (relations, parameters, comma) => {
      link = relations
        .map((rel) => `<${server.url}/list?labels=a,b&page=${rel}>${parameters.replace('R', rel)}`)
        .join(comma);
      const { next } = await http.getPage('/list', z.unknown(), {});
      assert.equal(next, relations.includes('next') ? 'labels=a,b&page=next' : undefined);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 60 });
  });
});
