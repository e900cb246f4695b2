import type { Server } from './server.ts';

export const redis: Server = {
  label: 'Redis',
  imagePattern: /^(redis(-stack(-server)?)?|valkey)$/,
  schemePattern: /^(redis|valkey)$/,
  namePattern: /^(redis|valkey)$/i,
  scheme: 'redis',
  defaults: { port: 6379, user: '', password: '', database: '' },
  programs: ['redis-server', 'valkey-server'],
  programDirectories: ['/{opt/homebrew,usr/local,usr}/bin'],
  packages: { debian: 'redis-server', homebrew: 'redis', conda: 'redis-server' },
  getStartArgv({ program, port, accounts }) {
    const password = accounts.find((account) => account.password)?.password;
    return [program, '--port', String(port), '--bind', '127.0.0.1', ...(password ? ['--requirepass', password] : [])];
  },
  stopSignal: 'SIGTERM',
};
