import path from 'node:path';
import { type MemberAdapter, isEmpty, pickDefined, includeIf } from './adapter.ts';
import { parseResultEvent } from './claude.ts';
import { copyUserConfig, resolveHomePath } from './user-files.ts';

export const cursor: MemberAdapter = {
  program: 'cursor-agent',
  installHint: 'https://cursor.com/cli',
  canResume: true,
  efforts: [],

  resolveAccess(_call, env) {
    const keys = pickDefined(env, ['CURSOR_API_KEY', 'CURSOR_AUTH_TOKEN']);
    const login = path.join(env.XDG_CONFIG_HOME || resolveHomePath('.config'), 'cursor', 'auth.json');
    const files = isEmpty(keys) ? copyUserConfig(login, '.config/cursor/auth.json') : [];
    return {
      env: keys,
      files,
      hosts: ['*.cursor.sh', '*.cursorapi.com'],
      missing: isEmpty(keys) && !files.length ? 'Set CURSOR_API_KEY. Members cannot open the keychain.' : undefined,
    };
  },

  buildArguments: ({ member, writes, session, promptArgument }) =>
    [
      ['-p', '--output-format', 'json', '--trust', '--model', member.model],
      writes ? ['--force'] : ['--mode', 'ask'],
      includeIf(session, '--resume', session),
      promptArgument,
    ].flat(),

  parseOutput: parseResultEvent,
};
