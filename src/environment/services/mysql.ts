import fs from 'node:fs';
import path from 'node:path';
import type { Account, Server } from './server.ts';

const COMMON_OPTIONS = ['--innodb-log-file-size=8M', '--innodb-buffer-pool-size=64M', '--innodb-use-native-aio=0'];
const HOSTS = ['localhost', '127.0.0.1', '::1', '%'];

const quoteString = (text: string) => `'${text.replace(/['\\]/g, '\\$&')}'`;

const getSocketPath = (temporaryDirectory: string) => path.join(temporaryDirectory, 'mysql.sock');

/** The server refuses to run as root unless `--user` says so. */
const getBaseOptions = (dataDirectory: string) => [
  '--no-defaults',
  `--datadir=${dataDirectory}`,
  ...COMMON_OPTIONS,
  ...(process.getuid?.() === 0 ? ['--user=root'] : []),
];

/** The first account of each user sets its password. */
function formatAccountStatements(accounts: Account[]): string {
  const statements = accounts
    .toReversed()
    .flatMap(({ user, password, database }) => [
      ...(database ? [`CREATE DATABASE IF NOT EXISTS \`${database.replaceAll('`', '``')}\``] : []),
      ...HOSTS.map((host) => `${quoteString(user)}@'${host}'`).flatMap((login) => [
        `CREATE USER IF NOT EXISTS ${login}`,
        `ALTER USER ${login} IDENTIFIED BY ${quoteString(password)}`,
        `GRANT ALL ON *.* TO ${login} WITH GRANT OPTION`,
      ]),
    ]);
  return statements.map((statement) => `${statement};\n`).join('');
}

export const mysql: Server = {
  label: 'MySQL',
  imagePattern: /^(mysql(-server)?|mariadb|percona(-server)?)$/,
  schemePattern: /^(mysql2?|mariadb|trilogy)$/,
  namePattern: /^(mysql2?|mariadb)$/i,
  scheme: 'mysql',
  defaults: { port: 3306, user: 'root', password: '', database: 'test' },
  programs: ['mysqld', 'mariadbd'],
  programDirectories: [
    '/usr/{sbin,libexec,local/mysql/bin}',
    '/{opt/homebrew,usr/local}/opt/{mysql,mariadb}*/bin',
    'C:/Program Files/{MySQL/*,MariaDB*}/bin',
  ],
  packages: { debian: 'mariadb-server', homebrew: 'mysql', conda: 'mysql-server' },
  getInitCommands({ program, dataDirectory }) {
    const mariaDbInstaller = ['bin', 'scripts']
      .map((directory) => path.join(program, '../..', directory, 'mariadb-install-db'))
      .find((file) => fs.existsSync(file));
    const options = getBaseOptions(dataDirectory);
    if (!mariaDbInstaller) return [{ argv: [program, ...options, '--initialize-insecure'] }];
    // With `--user`, the installer changes the owner of files outside the data directory.
    const installerOptions = options.filter((option) => !option.startsWith('--user'));
    return [
      { argv: [mariaDbInstaller, ...installerOptions, '--auth-root-authentication-method=normal', '--skip-test-db'] },
    ];
  },
  getStartFiles: (accounts) => ({ 'accounts.sql': formatAccountStatements(accounts) }),
  getStartArgv: ({ program, dataDirectory, temporaryDirectory, port }) => [
    program,
    ...getBaseOptions(dataDirectory),
    `--port=${port}`,
    `--socket=${getSocketPath(temporaryDirectory)}`,
    `--init-file=${path.join(dataDirectory, 'accounts.sql')}`,
    '--bind-address=127.0.0.1',
    '--character-set-server=utf8mb4',
    '--innodb-flush-log-at-trx-commit=0',
    '--skip-log-bin',
    '--loose-mysqlx=OFF',
  ],
  readyPattern: 'ready for connections',
  stopSignal: 'SIGTERM',
  getClientVariables: ({ port }, temporaryDirectory) => ({
    MYSQL_TCP_PORT: String(port),
    MYSQL_UNIX_PORT: getSocketPath(temporaryDirectory),
  }),
};
