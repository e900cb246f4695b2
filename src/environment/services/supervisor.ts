// Runs inside the sandbox, as dist/service-supervisor.mjs: starts the servers, runs the setup commands and then the
// command, and stops the servers. It is copied as one file, so it imports only from Node.js.
import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';

export interface SupervisedProcess {
  /** Names the process in error messages. */
  label: string;
  /** A shell command line, or a program and its arguments. */
  command: string | string[];
  cwd: string;
  env: Record<string, string>;
  input?: string;
  /** `cwd` is the data directory of a server that does not run as root. */
  refusesRoot?: boolean;
}

export interface SupervisedServer extends SupervisedProcess {
  port: number;
  readyPattern?: string;
  stopSignal: NodeJS.Signals;
}

export interface SupervisorPlan {
  /** Unix sockets to expose as loopback ports. */
  forwards: { port: number; socket: string }[];
  servers: SupervisedServer[];
  setup: SupervisedProcess[];
  main?: SupervisedProcess & { mergesOutput?: boolean };
  /** Starts each line of standard error that reports a failed server or setup command. */
  errorPrefix: string;
}

const EXIT_NOT_FOUND = 127;
const NOBODY_ID = 65_534;
const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 10_000;
const POLL_INTERVAL_MS = 20;
const MAX_LOG_CHARS = 4000;

const plan = JSON.parse(fs.readFileSync(process.argv[2] as string, 'utf8')) as SupervisorPlan;
let hasFailed = false;

function reportFailure(message: string, log: string): void {
  hasFailed = true;
  const lines = log.trim().split('\n');
  const cause = lines.findLast((line) => /error|fatal|not found|denied/i.test(line)) ?? lines.at(-1) ?? '';
  fs.writeSync(2, `${log.trim()}\n${plan.errorPrefix}${message}${cause && `: ${cause.trim()}`}\n`);
}

function spawnProcess({ command, cwd, env }: SupervisedProcess, options: SpawnOptions): ChildProcess {
  const [program = '', ...args] = [command].flat();
  return spawn(program, args, { cwd, env, shell: typeof command === 'string', windowsHide: true, ...options });
}

const waitForExit = (child: ChildProcess, onError: (message: string) => void): Promise<number> =>
  new Promise((resolve) => {
    child.on('exit', (code) => resolve(code ?? 1));
    child.on('error', ({ message }) => {
      onError(message);
      resolve(EXIT_NOT_FOUND);
    });
  });

function changeOwner(directory: string, id: number): void {
  for (const name of ['', ...fs.readdirSync(directory, { recursive: true, encoding: 'utf8' })])
    fs.lchownSync(path.join(directory, name), id, id);
}

/** Copies `dataDirectory` to where `nobody` can reach it. `restore` moves it back. Needed only without a sandbox. */
function createUnprivilegedCopy(dataDirectory: string) {
  const temporaryDirectory = process.env.TMPDIR as string;
  fs.chmodSync(temporaryDirectory, 0o711);
  const cwd = fs.mkdtempSync(path.join(temporaryDirectory, 'data-'));
  fs.cpSync(dataDirectory, cwd, { recursive: true });
  changeOwner(cwd, NOBODY_ID);
  const restore = () => {
    fs.rmSync(dataDirectory, { recursive: true });
    fs.cpSync(cwd, dataDirectory, { recursive: true });
  };
  return { options: { cwd, uid: NOBODY_ID, gid: NOBODY_ID }, restore };
}

/** Starts `definition` and captures the end of its output. */
function startLoggedProcess(definition: SupervisedProcess) {
  const copy = definition.refusesRoot && process.getuid?.() === 0 ? createUnprivilegedCopy(definition.cwd) : undefined;
  const child = spawnProcess(definition, { stdio: 'pipe', ...copy?.options });
  let log = '';
  const appendLog = (chunk: Buffer | string) => void (log = `${log}${chunk.toString()}`.slice(-MAX_LOG_CHARS));
  child.stdout?.on('data', appendLog);
  child.stderr?.on('data', appendLog);
  child.stdin?.on('error', () => {}).end(definition.input);
  const exit = waitForExit(child, appendLog).finally(() => copy?.restore());
  return { child, exit, getLog: () => log };
}

async function acceptsConnections(port: number): Promise<boolean> {
  const socket = net.connect({ port, host: 'localhost', autoSelectFamily: true });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Resolves, once the server is ready or has failed, to a function that stops it. */
async function startServer(server: SupervisedServer): Promise<() => Promise<unknown>> {
  const { child, exit, getLog } = startLoggedProcess(server);
  let exitCode: number | undefined;
  void exit.then((code) => (exitCode = code));
  const deadline = Date.now() + START_TIMEOUT_MS;
  const isReady = async () =>
    server.readyPattern ? getLog().includes(server.readyPattern) : acceptsConnections(server.port);
  while (!(await isReady())) {
    // A start command may exit with code 0 after it has put its server in the background.
    if (exitCode || Date.now() > deadline) {
      reportFailure(`${server.label} did not start on port ${server.port}`, getLog());
      break;
    }
    await delay(POLL_INTERVAL_MS);
  }
  return () => {
    child.kill(server.stopSignal);
    return Promise.race([exit, delay(STOP_TIMEOUT_MS)]);
  };
}

async function runSetupCommands(): Promise<void> {
  for (const definition of plan.setup) {
    if (hasFailed) return;
    const { exit, getLog } = startLoggedProcess(definition);
    if (await exit) reportFailure(`${definition.label} failed`, await delay(POLL_INTERVAL_MS).then(getLog));
  }
}

for (const { port, socket } of plan.forwards) {
  const server = net.createServer({ allowHalfOpen: true }, (client) =>
    pipeline(client, net.connect({ path: socket, allowHalfOpen: true }), client, () => {}),
  );
  await once(server.listen(port), 'listening');
}
const stopFunctions = await Promise.all(plan.servers.map(startServer));
await runSetupCommands();
const exitCode = plan.main
  ? await waitForExit(spawnProcess(plan.main, { stdio: [0, 1, plan.main.mergesOutput ? 1 : 2] }), (message) =>
      fs.writeSync(2, `${message}\n`),
    )
  : Number(hasFailed);
await Promise.all(stopFunctions.map((stopServer) => stopServer()));
process.exit(exitCode);
