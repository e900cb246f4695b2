import { stripVTControlCharacters } from 'node:util';
import type { MemberAdapter } from './adapter.ts';

/** The adapter for an entry of `[commands]`. It grants only the member's `hosts`, `variables` and `files`. */
export const createCustomAdapter = ([program = '', ...args]: string[]): MemberAdapter => ({
  program,
  installHint: 'correct its entry in [commands]',
  canResume: false,
  efforts: [],
  resolveAccess: () => ({ env: {}, files: [], hosts: [] }),
  buildArguments: ({ member, promptArgument }) =>
    args.map((arg) =>
      arg.replace(/\{(model|prompt)\}/g, (_, name) => (name === 'model' ? member.model : promptArgument)),
    ),
  parseOutput: (stdout) => ({ text: stripVTControlCharacters(stdout) }),
});
