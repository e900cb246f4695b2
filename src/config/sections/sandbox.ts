import * as z from 'zod/mini';
import { defineGroup, defineSetting } from '../define.ts';

export const sandboxSettings = {
  sandbox: defineGroup({
    allowNetwork: defineSetting(z.boolean(), false, 'Let tests reach the network and this machine’s own servers.'),
    passEnvironment: defineSetting(z.array(z.string()), [], 'Further environment variables that commands may see.'),
    readablePaths: defineSetting(
      z.array(z.string().check(z.regex(/^(~?[\\/]|[a-z]:[\\/])/i, 'must be a full path, or start with ~/'))),
      [],
      'Further directories that commands may read, such as a toolchain, and sockets that they may use.',
    ),
  }),
};
