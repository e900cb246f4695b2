import * as z from 'zod/mini';
import { defineSetting } from '../define.ts';

export const SERVER_NAMES = ['postgres', 'mysql', 'redis'] as const;
export type ServerName = (typeof SERVER_NAMES)[number];

export const isServerName = (name: string): name is ServerName => SERVER_NAMES.some((server) => server === name);

export const portSchema = z.int().check(z.gte(1), z.lte(65_535));
const commandSchema = z.string().check(z.trim(), z.minLength(1));

const serviceSchema = z
  .strictObject({
    name: z.string().check(z.regex(/^[A-Za-z][\w-]*$/, 'must be a letter followed by letters, digits, _ or -')),
    start: z.optional(commandSchema),
    port: z.optional(portSchema),
    user: z.optional(z.string()),
    password: z.optional(z.string()),
    database: z.optional(z.string()),
  })
  .check(
    z.refine(
      ({ name, start, port }) => (start ? !!port : isServerName(name)),
      `a service other than ${SERVER_NAMES.join(', ')} needs both start and port`,
    ),
  );

const setupCommandSchema = z.strictObject({ path: z._default(z.string(), '.'), run: commandSchema });

export const environmentSchema = z.strictObject({
  services: z.optional(
    z.array(
      z.union([z.enum(SERVER_NAMES), serviceSchema], `must be ${SERVER_NAMES.join(', ')} or {name, start, port}`),
    ),
  ),
  variables: z.optional(
    z.record(z.string().check(z.regex(/^[A-Za-z_][\w.]*$/)), z.union([z.string(), z.number(), z.boolean()])),
  ),
  setup: z.optional(z.array(z.union([commandSchema, setupCommandSchema], 'must be a command or {path, run}'))),
  include: z.optional(z.array(z.string())),
});

export type EnvironmentConfig = z.output<typeof environmentSchema>;
export type ServiceConfig = z.output<typeof serviceSchema>;
export type SetupCommand = z.output<typeof setupCommandSchema>;

export const repositoryEnvironmentSettings = {
  environment: defineSetting(
    environmentSchema,
    {},
    'The servers, variables, setup commands (such as migrations) and ignored files that the tests need.',
  ),
};
