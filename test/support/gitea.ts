// A real git server: Gitea from conda-forge, installed once into the git-ignored .cache directory.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createTempDirectory } from './environment.ts';

const run = promisify(execFile);
const INSTALL_PREFIX = path.resolve(import.meta.dirname, '../../.cache/gitea');
const GITEA_PATH = path.join(INSTALL_PREFIX, 'bin/gitea');
const USER = 'robin';

/** Returns undefined once Gitea is installed, or the reason why it cannot be installed. */
export async function installGitea() {
  if (fs.existsSync(GITEA_PATH)) return undefined;
  try {
    await run('micromamba', [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      INSTALL_PREFIX,
      '--channel',
      'conda-forge',
      'gitea',
    ]);
    return undefined;
  } catch (error: any) {
    return error.code === 'ENOENT' ? 'micromamba is not installed' : `micromamba could not install it: ${error.stderr}`;
  }
}

async function findFreePort() {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as any;
  await once(server.close(), 'close');
  return port;
}

export async function startGitea() {
  const [directory, port] = [createTempDirectory('gitea'), await findFreePort()];
  const url = `http://127.0.0.1:${port}`;
  const config = path.join(directory, 'app.ini');
  fs.writeFileSync(
    config,
    `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`,
  );
  const options = ['--work-path', directory, '--config', config];
  const child = spawn(GITEA_PATH, ['web', ...options], { stdio: ['ignore', 'ignore', 'inherit'] });
  const exited = once(child, 'exit');
  const close = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  try {
    while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
      if (child.exitCode !== null) throw new Error('Gitea did not start');
      await sleep(100);
    }
    const account = [
      '--username',
      USER,
      '--email',
      `${USER}@example.com`,
      '--random-password',
      '--must-change-password=false',
    ];
    const { stdout } = await run(GITEA_PATH, ['admin', 'user', 'create', ...account, '--access-token', ...options]);
    const token = /\b[\da-f]{40}\b/.exec(stdout)![0];
    const api = async (route, body?) => {
      const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
      const response = await fetch(`${url}/api/v1${route}`, {
        headers,
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      });
      if (!response.ok) throw new Error(`Gitea refused ${route}: ${await response.text()}`);
      return response.json();
    };
    return { url, user: USER, token, api, close };
  } catch (error) {
    await close();
    throw error;
  }
}
