import { type ChildProcess, spawnSync } from 'node:child_process';
import { spawn } from 'cross-spawn';
import { platform } from './platform.ts';

export interface ProcessOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** The content of standard input, which is closed if this is undefined. */
  input?: string | Uint8Array;
  /** Passes `command` to the platform's shell as one command line. */
  shell?: boolean;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** The maximum bytes kept of each stream: half from its start and half from its end. */
  maxBytes?: number;
  /** Collects standard error in `stdout`, in order of arrival. */
  mergesOutput?: boolean;
  onOutput?: (chunk: Buffer, stream: 'stdout' | 'stderr') => void;
}

export interface ProcessResult {
  /** Null when a signal ended the process. */
  exitCode: number | null;
  timedOut: boolean;
  stdout: Buffer;
  stderr: Buffer;
}

/** How long to read the pipes after exit. A grandchild outside the process group can keep them open indefinitely. */
const DRAIN_TIMEOUT_MS = 2000;

class OutputCapture {
  private readonly half: number;

  private readonly head: Buffer[] = [];
  private readonly tail: Buffer[] = [];
  private headBytes = 0;
  private tailBytes = 0;
  private cutBytes = 0;

  constructor(half: number) {
    this.half = half;
  }

  add(chunk: Buffer): void {
    const headCapacity = Math.min(chunk.length, this.half - this.headBytes);
    if (headCapacity > 0) this.head.push(chunk.subarray(0, headCapacity));
    this.headBytes += headCapacity;
    if (headCapacity === chunk.length) return;
    this.tail.push(chunk.subarray(headCapacity));
    this.tailBytes += chunk.length - headCapacity;
    while (this.tailBytes > this.half) {
      const oldest = this.tail.shift() as Buffer;
      const cut = Math.min(oldest.length, this.tailBytes - this.half);
      if (cut < oldest.length) this.tail.unshift(oldest.subarray(cut));
      this.tailBytes -= cut;
      this.cutBytes += cut;
    }
  }

  toBuffer(): Buffer {
    const notice = this.cutBytes ? [Buffer.from(`\n[… ${this.cutBytes} bytes cut …]\n`)] : [];
    return Buffer.concat([...this.head, ...notice, ...this.tail]);
  }
}

function killProcessTree(child: ChildProcess): void {
  const { pid } = child;
  if (pid === undefined) return;
  if (platform.isWindows) {
    spawnSync('taskkill', ['/F', '/T', '/PID', String(pid)]);
    // A policy may block taskkill. The command itself must end regardless.
    return void child.kill();
  }
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // The process group has already exited.
  }
}

/** Process-wide, so that one exit handler kills the children of every run. */
const runningChildren = new Set<ChildProcess>();
process.on('exit', () => runningChildren.forEach(killProcessTree));

/**
 * Runs `command`. Its whole process tree is killed when `timeoutMs` elapses, when `signal` aborts and, except on
 * Windows, when it exits.
 */
export function runProcess(command: string, args: string[], options: ProcessOptions = {}): Promise<ProcessResult> {
  const { cwd, env, shell, input, timeoutMs, signal, maxBytes = Infinity, onOutput } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = spawn(command, args, {
      cwd,
      env,
      shell,
      detached: !platform.isWindows,
      windowsHide: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    runningChildren.add(child);
    const output = {
      stdout: new OutputCapture(Math.ceil(maxBytes / 2)),
      stderr: new OutputCapture(Math.ceil(maxBytes / 2)),
    };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.on('data', (chunk: Buffer) => {
        output[options.mergesOutput ? 'stdout' : stream].add(chunk);
        onOutput?.(chunk, stream);
      });
    }
    // A program may exit without reading its input. Ignore the write error, since the exit code reports any failure.
    child.stdin?.on('error', () => {}).end(input);

    let timedOut = false;
    const kill = () => killProcessTree(child);
    const handleTimeout = () => {
      timedOut = true;
      kill();
    };
    let timer = timeoutMs === undefined ? undefined : setTimeout(handleTimeout, timeoutMs);
    signal?.addEventListener('abort', kill);
    const release = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', kill);
      runningChildren.delete(child);
    };

    child.on('error', (error) => {
      release();
      reject(error);
    });
    child.on('exit', () => {
      clearTimeout(timer);
      if (!platform.isWindows) kill();
      timer = setTimeout(() => [child.stdout, child.stderr].forEach((pipe) => pipe?.destroy()), DRAIN_TIMEOUT_MS);
    });
    child.on('close', (exitCode) => {
      release();
      if (signal?.aborted) reject(signal.reason);
      else resolve({ exitCode, timedOut, stdout: output.stdout.toBuffer(), stderr: output.stderr.toBuffer() });
    });
  });
}
