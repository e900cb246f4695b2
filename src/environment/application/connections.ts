import { tryOrUndefined } from '../../common/files/paths.ts';
import type { ServerName, ServiceConfig } from '../../config/sections/environment.ts';
import type { Variables } from '../../sandbox/command-environment.ts';
import type { Account, Service } from '../services/server.ts';
import { findServerName, getServer, SERVERS } from '../services/servers.ts';

/** The groups are the scheme with any prefix and driver, the scheme alone, the login, the host, the port and the rest. */
const URL_PATTERN = /^((?:jdbc:|r2dbc:)?(\w+)(?:\+\w+)?):\/\/(?:(.*)@)?([^/:?]*)(?::(\d+|\$\{[\w.-]+}))?([/?].*)?$/;
const REFERENCE_PATTERN = /\$\{([\w-]+)\.(\w+)}/g;
const GENERIC_PREFIX_PATTERN = /^(DB|DATABASE|SQL)$/;
const LOOPBACK_ADDRESS = '127.0.0.1';

/** Splits a name such as `TEST_DB_HOST` or `PGPORT` into its prefix and its field. */
const SETTING_NAME_PATTERN =
  /^((?:.*?_)??([A-Z]+?)_{0,2})(HOST(?:NAME)?|SERVER|PORT|USER(?:NAME)?|PASS(?:WORD)?|DB|DATABASE|NAME|CONNECTION|DIALECT|ENGINE|DRIVER|CLIENT|TYPE)$/;

const decodeUrlPart = (text = '') => tryOrUndefined(() => decodeURIComponent(text)) ?? text;

export function findUrlServer(value: string): ServerName | undefined {
  const scheme = URL_PATTERN.exec(value)?.[2];
  return scheme ? findServerName(({ schemePattern }) => schemePattern.test(scheme)) : undefined;
}

const findNamedServer = (name = '') => findServerName(({ namePattern }) => namePattern.test(name));

/** The variables that together describe one connection: a URL, or a group such as `DB_HOST` and `DB_USER`. */
interface Connection extends Partial<Account> {
  /** Undefined if a group such as `DB_HOST` does not show the kind of server. */
  server?: ServerName;
  port?: number;
  names: { url?: string; host?: string; port?: string };
}

function parseUrlConnection(name: string, value: string): Connection[] {
  const server = findUrlServer(value);
  if (!server) return [];
  const [, , , login = '', , port, rest = ''] = URL_PATTERN.exec(value) ?? [];
  const [user, password] = login.split(/:(.*)/).map((part) => decodeUrlPart(part));
  const database = decodeUrlPart(/^\/([^?]*)/.exec(rest)?.[1]);
  return [{ server, port: Number(port) || undefined, user, password, database, names: { url: name } }];
}

function parseGroupConnections(variables: Variables): Connection[] {
  const settings = Object.keys(variables).flatMap((name) => {
    const [, prefix = '', word = '', field = ''] = SETTING_NAME_PATTERN.exec(name) ?? [];
    return findNamedServer(word) || GENERIC_PREFIX_PATTERN.test(word) ? { name, prefix, word, field } : [];
  });
  return [...Map.groupBy(settings, ({ prefix }) => prefix).values()].map((group) => {
    const findName = (pattern: RegExp) => group.find(({ field }) => pattern.test(field))?.name;
    const findValue = (pattern: RegExp) => variables[findName(pattern) ?? ''];
    const port = Number(findValue(/^PORT/)) || undefined;
    const driver = findValue(/CONNECTION|DIALECT|ENGINE|DRIVER|CLIENT|TYPE/)
      ?.split('.')
      .at(-1);
    const server =
      findNamedServer(group[0]?.word) ??
      (driver ? findNamedServer(driver) : findServerName(({ defaults }) => defaults.port === port));
    return {
      server,
      port,
      user: findValue(/^USER/),
      password: findValue(/^PASS/)?.replace(/^null$/, ''),
      database: findValue(/^(DB|DATABASE|NAME)$/),
      names: { host: findName(/^(HOST|SERVER)/), port: findName(/^PORT/) },
    };
  });
}

const parseConnections = (variables: Variables): Connection[] => [
  ...Object.entries(variables).flatMap(([name, value]) => parseUrlConnection(name, value)),
  ...parseGroupConnections(variables),
];

/** A group that does not show its kind of server belongs to the first SQL server. */
function listServiceConnections(variables: Variables, service: Service, services: Service[]): Connection[] {
  const sqlService = services.find((candidate) => getServer(candidate) && candidate.name !== 'redis');
  return parseConnections(variables).filter(
    ({ server = sqlService?.name }) => !service.start && server === service.name,
  );
}

/** Returns the servers to which `variables` describe a connection. */
export const findConnectedServices = (variables: Variables): ServiceConfig[] =>
  parseConnections(variables).flatMap(({ server, port, names }) =>
    server && (names.url || names.host) ? { name: server, port } : [],
  );

/** Returns the service's own account, followed by each one that `variables` use. */
export function listAccounts(variables: Variables, service: Service, services: Service[]): Account[] {
  const accounts = listServiceConnections(variables, service, services).map(({ user, password, database }) => ({
    user: user || service.user,
    password: password ?? (user ? '' : service.password),
    database: database || service.database,
  }));
  return [...accounts, { user: service.user, password: service.password, database: service.database }];
}

/** Points the connections in `variables` at `services`, whatever host they name, and keeps their logins. */
export function redirectConnections(variables: Variables, services: Service[]): Variables {
  const redirected = { ...variables };
  for (const service of services) {
    const port = `\${${service.name}.port}`;
    for (const { names } of listServiceConnections(variables, service, services)) {
      if (names.host) redirected[names.host] = LOOPBACK_ADDRESS;
      if (names.port) redirected[names.port] = port;
      if (!names.url) continue;
      const [, scheme, , login, , , rest = ''] = URL_PATTERN.exec(variables[names.url] as string) ?? [];
      redirected[names.url] = `${scheme}://${login ? `${login}@` : ''}${LOOPBACK_ADDRESS}:${port}${rest}`;
    }
  }
  return redirected;
}

function getServiceFields(service: Service): Variables {
  const { user, password, database, port } = service;
  const login = `${encodeURIComponent(user)}${password && `:${encodeURIComponent(password)}`}`;
  const address = `${login && `${login}@`}${LOOPBACK_ADDRESS}:${port}${database && `/${encodeURIComponent(database)}`}`;
  const url = `${getServer(service)?.scheme ?? 'http'}://${address}`;
  return { url, host: LOOPBACK_ADDRESS, port: String(port), user, password, database };
}

/** Expands references such as `${postgres.url}`. Unknown ones stay as they are. */
export const expandReferences = (text: string, services: Service[]): string =>
  text.replace(REFERENCE_PATTERN, (reference, name: string, field: string) => {
    const service = services.find((candidate) => candidate.name === name);
    const fields = service ? getServiceFields(service) : {};
    return Object.hasOwn(fields, field) ? (fields[field] as string) : reference;
  });

export const expandAllReferences = (variables: Variables, services: Service[]): Variables =>
  Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, expandReferences(value, services)]));

/** Returns the first reference in `text` that names a field or a built-in server but cannot be expanded. */
export function findUnknownReference(text: string, services: Service[]): string | undefined {
  return [...expandReferences(text, services).matchAll(REFERENCE_PATTERN)].find(
    ([, name = '', field = '']) =>
      Object.hasOwn(SERVERS, name) || services.some((service) => service.name === name) || /^(url|port)$/.test(field),
  )?.[0];
}
