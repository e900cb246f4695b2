import assert from 'node:assert/strict';
import { createCodeHost, parseHostLink } from '../../src/integrations/hosts/hosts.ts';
import { parseReference } from '../../src/integrations/tickets/references.ts';
import { findRemoteLocation } from '../../src/integrations/sites/remote.ts';
import {
  isFromOtherRepository,
  listConfiguredTrackers,
  listSavedQueries,
} from '../../src/integrations/tickets/tickets.ts';
import { createContext, useFakeServers } from './setup.ts';

const GITHUB = 'git@github.com:acme/widgets.git';
const createSiteSettings = (...list) => ({ services: { sites: list } });

function describeReference(input, context = {}) {
  const found = parseReference(input, createContext(context));
  return found && `${found.site.service} ${found.site.api} ${found.path} ${found.key}`;
}

describe('parseReference', () => {
  useFakeServers();

  const URLS = {
    'https://github.com/acme/wid.gets/issues/42#issuecomment-1': 'github https://api.github.com acme/wid.gets 42',
    'http://www.GitHub.com/acme/widgets/issues/42/?x=1': 'github https://api.github.com acme/widgets 42',
    '<https://github.com/acme/widgets/issues/42>': 'github https://api.github.com acme/widgets 42',
    'github.com/acme/widgets/issues/42': 'github https://api.github.com acme/widgets 42',
    'https://git.corp.test/acme/widgets/issues/42': 'github https://git.corp.test/api/v3 acme/widgets 42',
    'https://acme.ghe.com/acme/widgets/issues/42': 'github https://api.acme.ghe.com acme/widgets 42',
    'https://gitlab.com/a/b/c/-/issues/7': 'gitlab https://gitlab.com/api/v4 a/b/c 7',
    'https://gitlab.com/a/b/issues/7': 'gitlab https://gitlab.com/api/v4 a/b 7',
    'https://lab.corp.test/a/b/-/work_items/7': 'gitlab https://lab.corp.test/api/v4 a/b 7',
    'https://dev.azure.com/acme/Big%20Widgets/_workitems/edit/4521/':
      'azure https://dev.azure.com acme/Big%20Widgets 4521',
    'https://dev.azure.com/acme/p/_boards/board/t/T/Stories?workitem=9': 'azure https://dev.azure.com acme/p 9',
    'https://acme.visualstudio.com/DefaultCollection/p/_workitems/edit/9': 'azure https://dev.azure.com acme/p 9',
    'https://tfs.corp.test/tfs/Main/p/_workitems/edit/9': 'azure https://tfs.corp.test tfs/Main/p 9',
    'https://acme.atlassian.net/browse/A2B-12?atlOrigin=x': 'jira https://acme.atlassian.net  A2B-12',
    'https://acme.atlassian.net/jira/software/projects/OPS/boards/1?selectedIssue=OPS-3':
      'jira https://acme.atlassian.net  OPS-3',
    'https://corp.test/jira/browse/OPS-3': 'jira https://corp.test/jira  OPS-3',
    'https://linear.app/acme/issue/ENG-12/a-title': 'linear https://api.linear.app acme ENG-12',
  };
  it('parses every tracker’s URLs', () => {
    assert.deepEqual(Object.fromEntries(Object.keys(URLS).map((url) => [url, describeReference(url)])), URLS);
  });

  it('rejects a URL that is not a ticket, and returns undefined for text that mentions one', () => {
    for (const url of [
      'https://github.com/acme/widgets',
      'https://github.com/a/b/pull/3',
      'https://github.com/a/b/issues/3x',
      'https://',
    ]) {
      assert.throws(() => describeReference(url), { code: 'bad-ticket' });
    }
    assert.equal(describeReference('https://github.com/acme/widgets/issues/42 is back'), undefined);
    assert.equal(describeReference('Like #42 but for refunds'), undefined);
  });

  it('resolves short references through the remote, the settings and the repository’s configuration', () => {
    const remoteUrl = GITHUB;
    for (const form of ['#42', '42', 'GH-42', 'gh-42'])
      assert.equal(describeReference(form, { remoteUrl }), 'github https://api.github.com acme/widgets 42');
    assert.equal(describeReference('other/repo#3'), 'github https://api.github.com other/repo 3');
    assert.equal(
      describeReference('a/b#3', { remoteUrl: 'git@gitlab.com:x/y.git' }),
      'gitlab https://gitlab.com/api/v4 a/b 3',
    );
    const settings = createSiteSettings(
      { service: 'azure', url: 'https://dev.azure.com/acme' },
      { service: 'jira', url: 'https://acme.atlassian.net/' },
    );
    for (const form of ['AB#7', 'ab#7', 'WI-7', 'ADO-7'])
      assert.equal(describeReference(form, { remoteUrl, settings }), 'azure https://dev.azure.com/acme  7');
    assert.equal(
      describeReference('#7', { remoteUrl, settings, config: { trackers: { '#': 'azure' } } }),
      'azure https://dev.azure.com/acme  7',
    );
    assert.equal(describeReference('ENG-12', { settings }), 'jira https://acme.atlassian.net  ENG-12');
    process.env.LINEAR_API_KEY = 'key';
    assert.throws(() => describeReference('ENG-12', { settings }), /Jira or Linear.*trackers: \{ENG/);
    assert.equal(
      describeReference('ENG-12', { settings, config: { trackers: { eng: 'linear' } } }),
      'linear https://api.linear.app  ENG-12',
    );
  });

  it('names the missing configuration for a short reference', () => {
    assert.throws(() => describeReference('#42', { remoteUrl: '/srv/repo.git' }), {
      code: 'bad-ticket',
      message: /remote/,
    });
    assert.throws(() => describeReference('AB#1', { remoteUrl: GITHUB }), {
      code: 'bad-ticket',
      message: /AZURE_DEVOPS_ORG_URL/,
    });
    assert.throws(() => describeReference('ENG-1'), { code: 'bad-ticket', message: /JIRA_BASE_URL.*LINEAR_API_KEY/ });
  });

  it('rejects an endpoint in a repository’s configuration', () => {
    assert.throws(() => createContext({ config: createSiteSettings({ service: 'jira', url: 'https://other.test' }) }));
    assert.throws(() => createContext({ config: { trackers: { ENG: 'https://other.test' } } }));
  });

  it('lists saved queries only for configured trackers', () => {
    const queries = [
      { source: 'github', name: 'Bugs', query: 'label:bug' },
      { source: 'jira', name: 'Mine', query: 'x' },
    ];
    const context = createContext({ remoteUrl: GITHUB, settings: { services: { queries } } });
    assert.deepEqual([listConfiguredTrackers(context), listSavedQueries(context)], [['github'], [queries[0]]]);
  });
});

describe('remote URLs and code host links', () => {
  useFakeServers();

  const REMOTES = {
    'https://github.com/acme/widgets': 'https://github.com acme/widgets',
    'https://me@github.com/acme/widgets.git/': 'https://github.com acme/widgets',
    'git@github.com-work:acme/widgets.git': 'https://github.com acme/widgets',
    'ssh://git@ssh.github.com:443/acme/widgets.git': 'https://github.com acme/widgets',
    'git@gitlab.com:a/b/c.git': 'https://gitlab.com a/b/c',
    'ssh://git@corp.test:2222/a/b.git': 'https://corp.test/lab a/b',
    'https://corp.test/lab/a/b.git': 'https://corp.test/lab a/b',
    'https://acme@dev.azure.com/acme/p/_git/r': 'https://dev.azure.com acme/p/_git/r',
    'git@ssh.dev.azure.com:v3/acme/p/r': 'https://dev.azure.com acme/p/_git/r',
    'https://acme.visualstudio.com/p/_git/r': 'https://dev.azure.com acme/p/_git/r',
    'https://github.com.other.test/acme/widgets': undefined,
    'https://other.test/github.com/acme/widgets': undefined,
    '/srv/github.com/acme/widgets': undefined,
    'C:\\repos\\widgets': undefined,
  };
  it('identifies the code host only by its hostname', () => {
    const settings = createSiteSettings({ service: 'gitlab', url: 'https://corp.test/lab' });
    const describeRemote = (remoteUrl) => {
      const location = findRemoteLocation(createContext({ remoteUrl, settings }));
      return [remoteUrl, location && `${location.site.url} ${location.path}`];
    };
    assert.deepEqual(Object.fromEntries(Object.keys(REMOTES).map(describeRemote)), REMOTES);
  });

  it('detects a ticket of another repository', () => {
    const ticket: any = { source: 'github', url: 'https://github.com/Acme/Widgets/issues/1' };
    const remotes = [
      GITHUB,
      'https://github.com/acme/widgets',
      'https://github.com/acme/other',
      'git@gitlab.com:acme/widgets',
      undefined,
    ];
    assert.deepEqual(
      remotes.map((remote) => isFromOtherRepository(ticket, remote)),
      [false, false, true, true, true],
    );
    assert.equal(isFromOtherRepository({ ...ticket, source: 'jira' }, GITHUB), false);
  });

  it('formats the closing line for each tracker and code host', async () => {
    const formatClosingLine = async (remoteUrl, source, id, url) =>
      (await createCodeHost(createContext({ remoteUrl })))!.formatClosingLine({ source, id, url } as any);
    const [issue, item] = ['https://github.com/other/repo/issues/3', 'https://dev.azure.com/acme/q/_workitems/edit/9'];
    assert.equal(await formatClosingLine(GITHUB, 'github', 'GH-3', issue), 'Closes other/repo#3');
    assert.equal(await formatClosingLine('git@gitlab.com:a/b', 'github', 'GH-3', issue), `Fixes ${issue}`);
    assert.equal(await formatClosingLine(GITHUB, 'azure', 'WI-9', item), `Fixes AB#9 (${item})`);
    assert.equal(await formatClosingLine('https://dev.azure.com/acme/_git/r', 'azure', 'WI-9', item), 'Fixes #9');
    assert.equal(
      await formatClosingLine('https://dev.azure.com/else/p/_git/r', 'azure', 'WI-9', item),
      `Fixes ${item}`,
    );
    assert.equal(await formatClosingLine(GITHUB, 'file', 'FILE-a', null), '');
  });

  it('parses links to pull requests and CI runs', () => {
    const parseLink = (input) => parseHostLink(input, createContext());
    assert.deepEqual(parseLink('!12'), { kind: 'pull', number: 12 });
    assert.deepEqual(parseLink('https://github.com/a/b/actions/runs/5/job/6'), {
      kind: 'run',
      number: 5,
      repositoryUrl: 'https://github.com/a/b.git',
    });
    assert.deepEqual(parseLink('https://gitlab.com/a/b/-/pipelines/5'), {
      kind: 'run',
      number: 5,
      repositoryUrl: 'https://gitlab.com/a/b.git',
    });
    assert.deepEqual(parseLink('https://dev.azure.com/a/p/_build/results?buildId=5&view=logs'), {
      kind: 'run',
      number: 5,
    });
    assert.equal(parseLink('https://github.com/a/b'), undefined);
  });
});
