import type { ServerName, ServiceConfig } from '../../config/sections/environment.ts';
import type { SourceTree } from '../../languages/project.ts';
import {
  type ContainerService,
  mapStrings,
  parseContainerService,
  readYamlFiles,
  toMapping,
} from '../../languages/shared/ci-jobs.ts';
import type { Variables } from '../../sandbox/command-environment.ts';
import { findServerName } from '../services/servers.ts';
import { expandVariables } from './dotenv.ts';

const COMPOSE_FILE_PATTERN =
  /^((\.devcontainer|\.?docker|backend|server|api)\/)?(docker-)?compose([.-](override|test|ci|dev|local))?\.ya?ml$/;

export function findImageServer(image: string): ServerName | undefined {
  const repository = image.split('/').at(-1)?.split(/[:@]/)[0] ?? '';
  return findServerName(({ imagePattern }) => imagePattern.test(repository));
}

/** Converts a container to the equivalent built-in server, using the variables that the official images read. */
export function toServiceConfigs({ image, variables, ports, command }: ContainerService): ServiceConfig[] {
  const name = findImageServer(image);
  if (!name) return [];
  const findValue = (pattern: RegExp) =>
    Object.entries(variables).find(([key, value]) => value && pattern.test(key))?.[1];
  const port = Number(/(\d+):\d+(\/tcp)?$/.exec(ports[0] ?? '')?.[1]) || undefined;
  if (name === 'redis') return [{ name, port, password: /--requirepass[ =]["']?([^\s"']+)/.exec(command)?.[1] }];
  const prefix = name === 'postgres' ? '^POSTGRES(QL)?_' : '^(MYSQL|MARIADB)_';
  const [user, password, rootPassword, database] = ['USER(NAME)?', 'PASSWORD', 'ROOT_PASSWORD', '(DB|DATABASE)'].map(
    (field) => findValue(new RegExp(`${prefix}${field}$`)),
  );
  return [
    {
      name,
      port,
      user,
      password: user || name === 'postgres' ? password : rootPassword,
      database: database ?? (name === 'postgres' ? user : undefined),
    },
  ];
}

/** Returns the containers of the Compose files that have a built-in server. Files for tests come first. */
export async function readComposeServices(source: SourceTree, variables: Variables) {
  const isForTests = (file: string) => Number(/[.-](test|ci)\./.test(file));
  const files = source.allPaths
    .filter((file) => COMPOSE_FILE_PATTERN.test(file))
    .sort((a, b) => isForTests(b) - isForTests(a) || a.length - b.length);
  const documents = await readYamlFiles(source, files);
  const listDefinitions = (name: string) => documents.map(({ services }) => toMapping(toMapping(services)[name]));
  return files.flatMap((file, index) =>
    Object.entries(toMapping(documents[index]?.services)).flatMap(([name, definition]) => {
      // An override file often adds only the ports.
      const ports = listDefinitions(name).find((other) => other.ports)?.ports ?? [];
      const expanded = mapStrings({ ports, ...toMapping(definition) }, (text) => expandVariables(text, variables));
      const container = parseContainerService(name, expanded);
      return findImageServer(container.image) ? { file, container } : [];
    }),
  );
}
