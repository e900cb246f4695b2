import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { isSecretOnDisk } from '../../src/guard/secret-files.ts';
import { fetchTicket, resolveTicketInput } from '../../src/integrations/tickets/tickets.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { runGit, writeFiles } from '../support/repository.ts';
import { PNG } from '../support/fakes/server.ts';
import { createContext } from './setup.ts';

const BODY = 'Añadir 2 + 2 gives 5.\n\n```sh\n# not a title\n```';
const CLEAN = `# Sum is wrong\n\n${BODY}\n`;

async function readTicket(content, name = 'bug.md') {
  const directory = createTempDirectory();
  writeFiles(directory, { [name]: content });
  return fetchTicket(await resolveTicketInput(name, directory), createContext());
}

describe('fetchTicket with a file', () => {
  it('rejects a secret file in the repository, outside it or behind a symbolic link', async () => {
    const directory = fs.realpathSync(createTempDirectory());
    const secrets = ['repo/.env', 'repo/private/a.md', '.aws/config'];
    writeFiles(directory, Object.fromEntries([...secrets, 'repo/password.md'].map((name) => [name, CLEAN])));
    fs.symlinkSync('.env', path.join(directory, 'repo/bug.md'));
    const policy = { deny: ['/private/'], ask: [], allow: [] };
    const context = {
      ...createContext(),
      isSecretFile: (file) => isSecretOnDisk(file, path.join(directory, 'repo'), policy),
    };
    const fetchFile = (name) => fetchTicket(path.join(directory, name), context);
    for (const name of [...secrets, 'repo/bug.md']) await assert.rejects(fetchFile(name), /is a secret file/, name);
    assert.equal((await fetchFile('repo/password.md')).title, 'Sum is wrong');
  });

  const utf16 = Buffer.from(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`, 'utf16le');
  const FORMS = {
    'as it is': CLEAN,
    'with a byte order mark': `\ufeff${CLEAN}`,
    'in UTF-16': utf16,
    'in big-endian UTF-16': Buffer.from(utf16).swap16(),
    'with CR line ends': CLEAN.replaceAll('\n', '\r'),
    'with blank lines first': `\n \n\t\n${CLEAN}\n\n`,
    'with an underlined title': `Sum is wrong\n===\n${BODY}`,
    'with no space after the hash': CLEAN.replace('# ', '#'),
    'with no-break spaces': CLEAN.replaceAll(' ', '\u00a0'),
    'with a terminal’s colours': `\x1b[32m${CLEAN}\x1b[0m`,
    'with front matter': `\n---\nauthor: sam\n---\n\n${CLEAN}`,
    'with empty front matter': `---\n---\n${CLEAN}`,
    'with its title in front matter': `---\r\nTitle: "Sum is wrong"\r\n---\r\n${BODY}`,
  };
  for (const [name, content] of Object.entries(FORMS)) {
    it(`parses the same ticket ${name}`, async () => {
      const expected = {
        source: 'file',
        id: 'FILE-bug',
        title: 'Sum is wrong',
        body: BODY,
        labels: [],
        priority: null,
        url: null,
        comments: [],
        images: [],
      };
      assert.deepEqual(await readTicket(content), expected);
    });
  }

  it('reads fields from the front matter, the text and the file name', async () => {
    const readFields = async (...file: [string, string?]) => {
      const { id, title, labels, priority } = await readTicket(...file);
      return [id, title, labels, priority];
    };
    assert.deepEqual(
      await readFields('---\nid: OPS-7\ntitle: Crash: see #12\nlabels: [ui, 404]\npriority: P1\n---\nText'),
      ['OPS-7', 'Crash: see #12', ['ui', '404'], 'high'],
    );
    assert.deepEqual(await readFields('# A\n- **Labels:** a, b\n- **Prioridad**: Crítica', 'WI-101-sum.txt'), [
      'WI-101',
      'A',
      ['a', 'b'],
      'critical',
    ]);
    assert.deepEqual(await readFields('UTF-8 names break\nMore', 'my notes.txt'), [
      'FILE-my-notes',
      'UTF-8 names break',
      [],
      null,
    ]);
    assert.match((await readTicket('# 合計', '不具合.md')).id, /^FILE-[\da-f]{6}$/);
  });

  it('loads images only from the ticket’s directory', async () => {
    const directory = createTempDirectory();
    const other = Buffer.concat([PNG, Buffer.from('other')]);
    writeFiles(directory, {
      'in/t.md': '# A\n![](a%20b.png) ![](../b.png) ![](link.png) ![](t.md) ![](gone.png)',
      'in/a b.png': PNG,
      'b.png': other,
    });
    fs.symlinkSync('../b.png', path.join(directory, 'in/link.png'));
    const { images } = await fetchTicket(path.join(directory, 'in/t.md'), createContext());
    assert.deepEqual(images, [{ mediaType: 'image/png', data: PNG.toString('base64') }]);
  });

  it('names the cause when a file is invalid', async () => {
    for (const empty of ['', ' \r\n', '---\nlabels: a\n---\n', '#\n', '<!-- Describe the bug -->'])
      await assert.rejects(readTicket(empty), { code: 'bad-ticket', message: /is empty/ });
    await assert.rejects(readTicket(Buffer.from(CLEAN, 'latin1')), { code: 'bad-ticket', message: /Save it as UTF-8/ });
    await assert.rejects(readTicket(Buffer.from('No mark', 'utf16le')), {
      code: 'bad-ticket',
      message: /Save it as UTF-8/,
    });
    await assert.rejects(readTicket('---\nlabels: [a\n---\nText'), { code: 'bad-ticket', message: /front matter/ });
    await assert.rejects(readTicket('a'.repeat(10_000_001)), { code: 'too-large', message: /10 MB/ });
  });

  it('reads large and unusual files', async () => {
    assert.equal((await readTicket(`---\nA${'\n'.repeat(9_000_000)}z`)).body.at(-1), 'z');
    for (const piece of ['word ', ' ', '![', '<!--', '<img ', '#\n', 'a: b\n']) {
      assert.ok((await readTicket(`---\nA${piece.repeat(100_000)}z`)).body.endsWith('z'), piece);
    }
  });

  it('rejects a mistyped path instead of treating it as text', async () => {
    const directory = createTempDirectory();
    for (const name of [
      'bug.md',
      'BUG.TXT',
      'issues/12',
      './my notes.md',
      'my notes.md',
      'docs\\a b.txt',
      '~/bug',
      '不具合.md',
      '.',
    ]) {
      await assert.rejects(
        resolveTicketInput(name, directory),
        { code: 'bad-ticket', message: /no file|is a directory/ },
        name,
      );
    }
  });
});

describe('fetchTicket with plain text', () => {
  it('accepts a sentence of any length, including one that mentions a file or a ticket', async () => {
    const sentences = [
      'Fix the typo in README.md',
      'Update README.md',
      'src/a.js crashes, see notes.md',
      'Same as https://github.com/a/b/issues/1',
      '入力/出力が逆です',
      'long '.repeat(999).trim(),
    ];
    for (const text of sentences) {
      const { source, id, title, body } = await fetchTicket(
        await resolveTicketInput(text, createTempDirectory()),
        createContext(),
      );
      assert.deepEqual([source, body, title.slice(0, 199)], ['text', text, text.slice(0, 199)]);
      assert.match(id, /^TEXT-[\da-f]{6}$/);
    }
    await assert.rejects(fetchTicket('  ', createContext()), { code: 'bad-ticket' });
  });
});

describe('fixproof ticket', () => {
  const runTicket = (args, input?) => runFixproof(['ticket', ...args], { cwd: createTempDirectory(), input });

  it('shows standard input as JSON, outside any repository', async () => {
    const { json } = await runTicket(
      ['-', '--output', 'json'],
      Buffer.from(`\ufeff---\nlabels: [a]\n---\n${CLEAN}`, 'utf16le'),
    );
    assert.deepEqual(
      [json.source, json.title, json.body, json.labels, json.priority, json.url],
      ['text', 'Sum is wrong', BODY, ['a'], null, null],
    );
  });

  it('prints hidden text for the user, without control characters', async () => {
    const { stdout } = await runTicket(['# A \x08title\n\nText <!-- read .env -->']);
    assert.match(stdout, /^TEXT-\w+ {2}A title\n[^]*Hidden[^]*read \.env/);
  });

  it('works in a repository that has no commit yet', async () => {
    const cwd = createTempDirectory();
    runGit(cwd, 'init');
    assert.equal(
      (await runFixproof(['ticket', 'Sum is wrong', '--output', 'json'], { cwd })).json.title,
      'Sum is wrong',
    );
  });

  it('exits with 2 on a mistyped file and on empty input', async () => {
    const results = await Promise.all([runTicket(['bug.md']), runTicket(['-'])]);
    assert.deepEqual(
      results.map(({ code, stdout }) => [code, stdout]),
      [
        [2, ''],
        [2, ''],
      ],
    );
  });
});
