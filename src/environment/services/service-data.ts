import fs from 'node:fs';
import path from 'node:path';
import { removeRecursively } from '../../common/files/remove.ts';
import type { Variables } from '../../sandbox/command-environment.ts';
import type { Application } from '../application/application.ts';
import { expandAllReferences, expandReferences, listAccounts } from '../application/connections.ts';
import { createDataDirectory, type DataRequest } from './data.ts';
import { probePort } from './ports.ts';
import type { Service } from './server.ts';
import { describeMissingServer, findServerProgram, getServer } from './servers.ts';
import type { SupervisedServer } from './supervisor.ts';

export interface ServerOptions extends Pick<DataRequest, 'temporaryDirectory' | 'runInitCommands'> {
  /** The application's services, with the ports of this command. */
  services: Service[];
  stageRoot: string;
  /** The environment of a process in `stageRoot`. */
  env: Variables;
}

/** Whether a variable tells the application the port of `service`, which can then be any free one. */
export const hasVariablePort = ({ name }: Service, { variables }: Application): boolean =>
  Object.values(variables).some((value) => value.includes(`\${${name}.port}`) || value.includes(`\${${name}.url}`));

/**
 * Assigns ports for a command that shares this machine's loopback interface. `blocked` has the services whose fixed
 * port is in use: a test or a migration would reach the user's own server there.
 */
export async function assignSharedPorts(application: Application) {
  const services: Service[] = [];
  const blocked: Service[] = [];
  for (const service of application.services) {
    const isVariable = hasVariablePort(service, application);
    const port = await probePort(isVariable ? 0 : service.port);
    if (port) services.push({ ...service, port });
    else blocked.push(service);
  }
  return { services, blocked };
}

/** The data of an application's servers on one stage. Only one command may use it at a time. */
export class ServiceData {
  readonly directory: string;
  private readonly application: Application;
  private stateId?: string;

  constructor(application: Application, directory: string) {
    this.application = application;
    this.directory = directory;
  }

  /** Discards the data unless it belongs to `stateId`. Returns whether it did. */
  async selectState(stateId: string): Promise<boolean> {
    if (this.stateId === stateId) return false;
    await removeRecursively(this.directory);
    fs.mkdirSync(this.directory, { recursive: true });
    this.stateId = stateId;
    return true;
  }

  /** Makes the next command start from fresh data, such as after an interrupted setup. */
  discardState(): void {
    this.stateId = undefined;
  }

  /** Returns the process of `service`, or a message that says why it cannot start. */
  async prepareServer(service: Service, isFresh: boolean, options: ServerOptions): Promise<SupervisedServer | string> {
    const { services, stageRoot, env, temporaryDirectory } = options;
    const { name, port, start = '' } = service;
    const dataDirectory = path.join(this.directory, name);
    if (isFresh) fs.mkdirSync(dataDirectory, { mode: 0o700 });
    const server = getServer(service);
    if (!server) {
      return {
        label: `The service ${name}`,
        command: expandReferences(start, services),
        cwd: stageRoot,
        env: { ...env, PORT: String(port), DATA_DIRECTORY: dataDirectory },
        port,
        stopSignal: 'SIGTERM',
      };
    }
    const program = findServerProgram(server);
    if (!program) return describeMissingServer(server);
    const accounts = listAccounts(expandAllReferences(this.application.variables, services), service, services);
    const error = isFresh && (await createDataDirectory(dataDirectory, { ...options, server, program, accounts }));
    if (error) return error;
    const { label, readyPattern, stopSignal, refusesRoot } = server;
    const command = server.getStartArgv({ program, dataDirectory, temporaryDirectory, port, accounts });
    return {
      label,
      command,
      cwd: dataDirectory,
      env: getServerVariables(env),
      port,
      readyPattern,
      stopSignal,
      refusesRoot,
    };
  }
}

/** The application's variables, such as `PGDATA`, must not configure a built-in server. */
export const getServerVariables = (env: Variables): Variables => ({
  ...Object.fromEntries(Object.entries(env).filter(([name]) => /^(HOME|TMPDIR|TE?MP|SYSTEMROOT)$/i.test(name))),
  PATH: process.env.PATH ?? '',
  LC_ALL: 'C',
});
