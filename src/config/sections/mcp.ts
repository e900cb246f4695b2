import * as z from 'zod/mini';
import { defineSetting } from '../define.ts';

const variablesSchema = z.optional(z.record(z.string(), z.string()));
const namesSchema = z.optional(z.array(z.string()));

const mcpServerSchema = z
  .strictObject({
    command: z.optional(z.string().check(z.trim(), z.minLength(1))),
    args: namesSchema,
    env: variablesSchema,
    url: z.optional(z.url({ protocol: /^https?$/ })),
    headers: variablesSchema,
    /** The tools to offer to the model. By default all are offered. */
    tools: namesSchema,
    /** The tools that run without approval. `*` stands for all. */
    allow: namesSchema,
  })
  .check(z.refine(({ command, url }) => !command !== !url, 'must have either command or url'));
export type McpServerSettings = z.output<typeof mcpServerSchema>;

export const mcpSettings = {
  mcpServers: defineSetting(
    z.record(z.string().check(z.regex(/^[\w-]{1,24}$/, 'must be at most 24 letters, digits, _ or -')), mcpServerSchema),
    {},
    'MCP servers whose tools the model may call, by name. Each call needs your approval unless `allow` lists the tool.',
  ),
};
