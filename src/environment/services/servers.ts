import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { platform } from '../../common/platform.ts';
import { isServerName, type ServerName } from '../../config/sections/environment.ts';
import { getSearchPath } from '../../sandbox/search-path.ts';
import { mysql } from './mysql.ts';
import { postgres } from './postgres.ts';
import { redis } from './redis.ts';
import type { Server, Service } from './server.ts';

export const SERVERS: Record<ServerName, Server> = { postgres, mysql, redis };

/** Returns undefined for a custom service. */
export const getServer = ({ name, start }: Pick<Service, 'name' | 'start'>): Server | undefined =>
  !start && isServerName(name) ? SERVERS[name] : undefined;

export const findServerName = (matches: (server: Server) => boolean): ServerName | undefined =>
  (Object.keys(SERVERS) as ServerName[]).find((name) => matches(SERVERS[name]));

/** Searches PATH, then the directories that packages install to, highest version first. */
export function findServerProgram({ programs, programDirectories }: Server): string | undefined {
  const installed = fs.globSync(programDirectories).sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  const searchPath = [...getSearchPath(), ...installed].join(path.delimiter);
  const program = programs.map((name) => which.sync(name, { path: searchPath, nothrow: true })).find(Boolean);
  // The other programs of the server are beside the target of a symlink. Redis selects its mode by the link's name.
  return program ? (/postgres/.test(path.basename(program)) ? fs.realpathSync(program) : program) : undefined;
}

export function describeMissingServer({ label, packages }: Server): string {
  const command = platform.isMacOS ? `brew install ${packages.homebrew}` : `apt install ${packages.debian}`;
  return `${label} is not installed. Install it with "${command}", or conda-forge’s ${packages.conda}.`;
}
