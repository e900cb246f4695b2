import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { getErrorMessage } from '../common/errors.ts';
import { runProcess } from '../common/process.ts';
import { toSingleLine } from '../common/text/format.ts';
import { buildSandboxArgs, findSandboxProgram } from './program.ts';
import { getSystemRules, createSandboxView } from './view.ts';
import { platform } from '../common/platform.ts';

export type SandboxStatus = { available: true; sharesLoopback: boolean } | { available: false; reason: string };

const PROBE_TIMEOUT_MS = 20_000;

const NEXT_STEP = platform.isMacOS
  ? 'Sandboxes cannot be nested: start Fixproof outside any other.'
  : 'It needs unprivileged user namespaces: on Ubuntu 24.04 and later give bwrap an AppArmor profile that allows them; in a container, allow them in its security options.';

/** Throws unless a sandboxed command can write to its writable directory, and can neither read nor write outside it. */
async function verifyIsolation(program: string): Promise<void> {
  const directory = await mkdtemp(path.join(os.tmpdir(), 'fixproof-probe-'));
  try {
    const inside = path.join(directory, 'inside');
    await mkdir(inside);
    await writeFile(path.join(directory, 'private'), 'private\n');
    const script = 'echo > allowed; read line < ../private; echo "$line"; echo > ../escaped';
    const args = buildSandboxArgs(
      ['/bin/sh', '-c', script],
      createSandboxView(getSystemRules(), [], [inside], false),
      inside,
    );
    const { stdout, stderr } = await runProcess(program, args, { cwd: inside, env: {}, timeoutMs: PROBE_TIMEOUT_MS });
    if (!existsSync(path.join(inside, 'allowed')))
      throw new Error(stderr.toString() || 'the probe command did not run');
    if (stdout.includes('private') || existsSync(path.join(directory, 'escaped')))
      throw new Error('the probe command was not isolated');
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

async function probeSandbox(): Promise<SandboxStatus> {
  if (!platform.isLinux && !platform.isMacOS) {
    // oxlint-disable-next-line fixproof/vocabulary -- The keys of remembered consents are hashes of this text.
    return { available: false, reason: 'Commands can be confined only on Linux and macOS. On Windows, use WSL 2.' };
  }
  const program = findSandboxProgram();
  if (!program) {
    return { available: false, reason: 'Bubblewrap was not found. Install the package "bubblewrap" and try again.' };
  }
  try {
    await verifyIsolation(program);
    return { available: true, sharesLoopback: platform.isMacOS };
  } catch (error) {
    return {
      available: false,
      reason: `${program} does not work here (${toSingleLine(getErrorMessage(error))}). ${NEXT_STEP}`,
    };
  }
}

let cachedStatus: Promise<SandboxStatus> | undefined;

/** Caches only an available status, so that installing the sandbox does not require restarting the editor. */
export async function getSandboxStatus(): Promise<SandboxStatus> {
  const status = await (cachedStatus ??= probeSandbox());
  if (!status.available) cachedStatus = undefined;
  return status;
}
