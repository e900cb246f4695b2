import fs from 'node:fs';
import path from 'node:path';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';

/** Simulates a new CI runner, with its own state directory and no git identity. */
export function createCiRunner(fixture, name?, payload = {}, env = {}) {
  const home = createTempDirectory('runner');
  const [event, output, summary, out] = ['event', 'output', 'summary', 'out'].map((file) => path.join(home, file));
  fs.writeFileSync(event, JSON.stringify(payload));
  const read = (file) => fs.readFileSync(file, 'utf8');
  const variables = {
    ...fixture.env,
    HOME: home,
    FIXPROOF_HOME: path.join(home, 'state'),
    FIXPROOF_OUT: out,
    GITHUB_OUTPUT: output,
    GITHUB_STEP_SUMMARY: summary,
    GITHUB_REPOSITORY: 'acme/widgets',
    GITHUB_RUN_ID: '77',
    ...(name && { GITHUB_EVENT_NAME: name, GITHUB_EVENT_PATH: event }),
    ...env,
  };
  return {
    home,
    out,
    variables,
    ci: (...args) => runFixproof(['ci', ...args], { cwd: fixture.root, env: variables }),
    summary: () => read(summary),
    outputs: () => Object.fromEntries([...read(output).matchAll(/^(.+?)=(.*)$/gm)].map((match) => match.slice(1))),
  };
}

export function createCommentEvent(gh, body, login = 'maintainer', more = {}) {
  const html_url = `${gh.url}/acme/widgets/issues/42`;
  const user = { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' };
  const comment = { body, user, html_url: `${html_url}#issuecomment-9` };
  return { action: 'created', sender: user, issue: { number: 42, html_url }, comment, ...more };
}
