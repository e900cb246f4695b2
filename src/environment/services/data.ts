import fs from 'node:fs';
import path from 'node:path';
import { getHomePath } from '../../common/files/home.ts';
import { removeRecursively } from '../../common/files/remove.ts';
import { hashContent } from '../../common/text/format.ts';
import { commitDirectory, evictUnusedEntries } from '../../stage/repository-cache.ts';
import type { Account, Server, ServerCommand } from './server.ts';

const MAX_TEMPLATES = 6;

export interface DataRequest {
  server: Server;
  program: string;
  accounts: Account[];
  temporaryDirectory: string;
  /** Runs `commands` in the sandbox, with `directory` writable. Returns an error message if one fails. */
  runInitCommands(commands: ServerCommand[], directory: string): Promise<string | undefined>;
}

/**
 * Creates `dataDirectory` as a copy of a cached, initialized one, which the project's commands can neither read nor
 * write. Returns an error message if the initialization fails.
 */
export async function createDataDirectory(dataDirectory: string, request: DataRequest): Promise<string | undefined> {
  const { server, program, accounts, temporaryDirectory } = request;
  const getCommands = (directory: string) =>
    server.getInitCommands?.({ program, accounts, dataDirectory: directory, temporaryDirectory }) ?? [];
  const cacheDirectory = getHomePath('cache', 'servers');
  const template = path.join(cacheDirectory, hashContent([getCommands(''), fs.statSync(program).mtimeMs]));
  if (server.getInitCommands && !fs.existsSync(template)) {
    fs.mkdirSync(cacheDirectory, { recursive: true, mode: 0o700 });
    const directory = fs.mkdtempSync(`${template}-`);
    try {
      const error = await request.runInitCommands(getCommands(directory), directory);
      if (error) return error;
      await commitDirectory(directory, template);
    } finally {
      await removeRecursively(directory);
    }
    await evictUnusedEntries(cacheDirectory, MAX_TEMPLATES);
  }
  if (server.getInitCommands) {
    fs.utimesSync(template, new Date(), new Date());
    fs.cpSync(template, dataDirectory, { recursive: true, mode: fs.constants.COPYFILE_FICLONE });
  }
  for (const [name, text] of Object.entries(server.getStartFiles?.(accounts) ?? {}))
    fs.writeFileSync(path.join(dataDirectory, name), text);
  return undefined;
}
