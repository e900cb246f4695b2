import { FixproofError } from '../../common/errors.ts';
import { cleanUpOnInterrupt } from '../interrupt.ts';
import type { McpOptions } from '../mcp/tool.ts';

export async function run([verb, host]: string[], options: McpOptions): Promise<number> {
  cleanUpOnInterrupt();
  if (verb === undefined) await (await import('../mcp/server.ts')).serveMcp(options);
  else if (verb === 'install') await (await import('../mcp/install.ts')).installServer(host, options);
  else
    throw new FixproofError('usage', `"${verb}" is not something mcp does. Did you mean: fixproof mcp install ${verb}`);
  return 0;
}
