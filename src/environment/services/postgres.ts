import os from 'node:os';
import path from 'node:path';
import { tryOrUndefined } from '../../common/files/paths.ts';
import { platform } from '../../common/platform.ts';
import type { Account, Server } from './server.ts';

/** The data is discarded, so durability only costs time. */
const SETTINGS = [
  'listen_addresses=localhost,127.0.0.1',
  'unix_socket_directories=',
  'fsync=off',
  'synchronous_commit=off',
  'full_page_writes=off',
  'max_connections=200',
];

const quoteIdentifier = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** Clients log in as the operating system's user by default. In a sandbox that root started, that is `nobody`. */
function formatAccountStatements(accounts: Account[]): string {
  const users = new Set([...accounts.map(({ user }) => user), tryOrUndefined(() => os.userInfo().username), 'nobody']);
  const databases = new Set(accounts.map(({ database }) => database));
  const isMissing = (name: string | undefined): name is string => !!name && name !== 'postgres';
  return [
    ...[...users].filter(isMissing).map((user) => `CREATE ROLE ${quoteIdentifier(user)} SUPERUSER LOGIN\n`),
    ...[...databases].filter(isMissing).map((database) => `CREATE DATABASE ${quoteIdentifier(database)}\n`),
  ].join('');
}

export const postgres: Server = {
  label: 'PostgreSQL',
  imagePattern: /^(postgres(ql)?|postgis|pgvector|timescaledb(-ha)?|pgautoupgrade)$/,
  schemePattern: /^(postgres(ql)?|postgis|pgsql|psql)$/,
  namePattern: /^(postgres(ql)?|pg(sql)?)$/i,
  scheme: 'postgresql',
  defaults: { port: 5432, user: 'postgres', password: 'postgres', database: 'postgres' },
  programs: ['postgres'],
  programDirectories: [
    '/usr/lib/postgresql/*/bin',
    '/usr/pgsql-*/bin',
    '/{opt/homebrew,usr/local}/opt/postgresql*/bin',
    '/Applications/Postgres.app/Contents/Versions/*/bin',
    'C:/Program Files/PostgreSQL/*/bin',
  ],
  packages: { debian: 'postgresql', homebrew: 'postgresql', conda: 'postgresql' },
  refusesRoot: true,
  getInitCommands: ({ program, accounts }) => [
    {
      argv: [
        path.join(path.dirname(program), 'initdb'),
        ...'-D . -U postgres -A trust -E UTF8 --no-sync --wal-segsize=1 --lc-messages=C'.split(' '),
        `--locale=${platform.isLinux ? 'C.UTF-8' : platform.isMacOS ? 'en_US.UTF-8' : 'C'}`,
      ],
    },
    { argv: [program, '--single', '-F', '-D', '.', 'postgres'], input: formatAccountStatements(accounts) },
  ],
  getStartArgv: ({ program, port }) => [
    program,
    '-D',
    '.',
    '-p',
    String(port),
    ...SETTINGS.flatMap((setting) => ['-c', setting]),
  ],
  readyPattern: 'ready to accept connections',
  stopSignal: 'SIGINT',
  getClientVariables: ({ port, user }) => ({ PGHOST: '127.0.0.1', PGPORT: String(port), PGUSER: user }),
};
