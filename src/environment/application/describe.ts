import { formatList } from '../../common/text/format.ts';
import { formatCommand } from '../projects.ts';
import type { Service } from '../services/server.ts';
import { describeMissingServer, findServerProgram, getServer } from '../services/servers.ts';
import type { Application } from './application.ts';
import { findUrlServer } from './connections.ts';

const MAX_LISTED_VARIABLES = 8;

export const getServiceLabel = (service: Service): string => getServer(service)?.label ?? service.name;

/** Returns a message if `service` is a built-in server whose program is missing. */
export function checkServiceInstalled(service: Service): string | undefined {
  const server = getServer(service);
  return server && !findServerProgram(server) ? describeMissingServer(server) : undefined;
}

/** Describes the servers to a model. Returns '' if there are none. It contains no variable's value. */
export function describeApplication({ services, variables, setup }: Application): string {
  const labels = services.filter((service) => !checkServiceInstalled(service)).map(getServiceLabel);
  if (!labels.length) return '';
  const names = Object.entries(variables)
    .filter(([, value]) => findUrlServer(value) || /\$\{[\w-]+\.(url|port)}/.test(value))
    .map(([name]) => `$${name}`)
    .slice(0, MAX_LISTED_VARIABLES);
  const commands = setup.map(({ path, run }) => formatCommand(path, run));
  return [
    `Each command has ${formatList(labels, 'and')} running${names.length ? ` (${names.join(', ')})` : ''}; the data persists between your commands.`,
    ...(commands.length
      ? [`Run before the first one, and again by you after you add a migration: ${commands.join('; ')}`]
      : []),
  ].join(' ');
}

/** Returns what `application` provides, as labelled lines for the user. It contains no variable's value. */
export function summarizeApplication(application: Application): [label: string, text: string][] {
  const { services, variables, setup, dotenvFiles, allowedFiles, allowedPorts, include, sources } = application;
  const formatService = (service: Service) =>
    checkServiceInstalled(service) ??
    `${getServiceLabel(service)} on port ${service.port}${service.start ? `: ${service.start}` : ''}`;
  const rows: [string, string[]][] = [
    ...services.map((service): [string, string[]] => ['Service', [formatService(service)]]),
    ...setup.map(({ path, run }): [string, string[]] => ['Setup', [formatCommand(path, run)]]),
    ['Variables', Object.keys(variables)],
    ['From examples', Object.keys(dotenvFiles)],
    ['Ignored files', include],
    ['Allowed files', allowedFiles],
    ['Allowed ports', allowedPorts.map(String)],
    ['Missing', application.missingTools],
    ['Found in', sources],
  ];
  return rows.filter(([, values]) => values.length).map(([label, values]) => [label, values.join(', ')]);
}
