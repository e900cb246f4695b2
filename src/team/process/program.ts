import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { FixproofError } from '../../common/errors.ts';
import type { ProcessResult } from '../../common/process.ts';
import type { EncodedImage } from '../../common/ticket.ts';
import { removeRecursively } from '../../common/files/remove.ts';
import { isWithin } from '../../common/files/paths.ts';
import type { Shell } from '../../sandbox/shell.ts';
import { findInstallationDirectories } from '../../environment/toolchains.ts';
import { getSearchPath } from '../../sandbox/search-path.ts';
import type { AdapterCall, MemberVariables } from '../adapters/adapter.ts';
import { getAdapter } from '../adapters/registry.ts';
import { resolveHomePath } from '../adapters/user-files.ts';
import type { MemberLaunch } from './launcher.ts';
import { MEMBER_VARIABLES, type Member } from '../member.ts';
import { type MemberGateway, withGateway } from './gateway.ts';
import { resolveMemberAccess, withHomeFiles } from './credentials.ts';
import { platform } from '../../common/platform.ts';
import { getNodePaths } from '../../environment/services/supervisor-launch.ts';

const LAUNCHER_PATH = path.join(import.meta.dirname, 'member-launcher.mjs');
/** Below the operating system's limit for one argument. */
const MAX_ARGUMENT_BYTES = platform.isWindows ? 0 : 96 * 1024;
const MAX_CAPTURED_BYTES = 64 * 2 ** 20;

/** Searches the user's PATH, because the sandbox's PATH starts with directories that the repository controls. */
export function findProgram(member: Member, root: string): string {
  const { program, installHint } = getAdapter(member);
  const name = /[\\/]/.test(program)
    ? path.resolve(
        root,
        program.replace(/^~(?=\/)/, () => resolveHomePath()),
      )
    : program;
  const found = which.sync(name, { nothrow: true, path: member.env.PATH ?? getSearchPath().join(path.delimiter) });
  if (found) return found;
  throw new FixproofError('not-found', `${member.id} needs ${program}, which was not found (${installHint}).`);
}

/**
 * The paths that `program` needs to read: its installation if it is in a package or has a bundled runtime, else only
 * itself.
 */
function getProgramPaths(program: string, checkout: string): string[] {
  const realPath = fs.realpathSync(program);
  const directory = path.dirname(realPath);
  if (isWithin(checkout, realPath) && !realPath.includes('node_modules')) return [program];
  const installation = findInstallationDirectories(directory);
  const isStandalone = installation[0] === directory && !fs.existsSync(path.join(directory, 'node'));
  return [program, ...(isStandalone ? [] : installation)];
}

const buildHomeVariables = (home: string): MemberVariables => ({
  HOME: home,
  USERPROFILE: home,
  XDG_CONFIG_HOME: path.join(home, '.config'),
  XDG_DATA_HOME: path.join(home, '.local', 'share'),
  XDG_STATE_HOME: path.join(home, '.local', 'state'),
});

/**
 * These variables locate the user's credentials. The member's copy is at the default path in its own home directory.
 */
const omitConfigDirectoryVariables = (env: MemberVariables): MemberVariables =>
  Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^(CODEX_HOME|CLAUDE_CONFIG_DIR|CLINE_(DATA_)?DIR)$/.test(name)),
  );

interface ProgramInvocation extends Omit<AdapterCall, 'promptArgument'> {
  shell: Shell;
  home: string;
  prompt: string;
  images: EncodedImage[];
  signal: AbortSignal;
}

function writePrompt(
  directory: string,
  { prompt, images }: ProgramInvocation,
): { input: string; promptArgument: string } {
  const imageReferences = images.map(({ mediaType, data }, index) => {
    const file = path.join(directory, `image-${index + 1}.${mediaType.replace('image/', '')}`);
    fs.writeFileSync(file, data, 'base64');
    return `An image from the ticket: ${file}`;
  });
  const input = path.join(directory, 'task.md');
  const text = [prompt, ...imageReferences].join('\n');
  fs.writeFileSync(input, text);
  const fitsInArgument = Buffer.byteLength(text) <= MAX_ARGUMENT_BYTES && !text.includes('\0');
  return {
    input,
    promptArgument: fitsInArgument ? text : `Your task is in the file ${input}. Read all of it, then do it.`,
  };
}

/**
 * Runs a member's program on the stage of `shell`, with its own home directory and credentials, and access to its
 * vendor's hosts.
 */
export async function runMemberProgram(
  invocation: ProgramInvocation,
): Promise<ProcessResult & { refusedHosts: string[] }> {
  const { member, shell, home, signal } = invocation;
  const program = findProgram(member, shell.stage.trees.root);
  const access = resolveMemberAccess(invocation);
  if (access.missing) throw new FixproofError('auth', `${member.id} is not signed in. ${access.missing}`);
  const directory = fs.mkdtempSync(path.join(shell.stage.directory, 'task-'));

  async function startProgram(gateway?: MemberGateway) {
    const { input, promptArgument } = writePrompt(directory, invocation);
    const memberVariables = Object.fromEntries(MEMBER_VARIABLES.map((name) => [name, member.id]));
    const launch: MemberLaunch = {
      program,
      args: getAdapter(member).buildArguments({ ...invocation, promptArgument }),
      env: { ...omitConfigDirectoryVariables(access.env), ...buildHomeVariables(home), ...memberVariables },
      input,
      gateway,
    };
    // Copy the launcher to a directory that is readable in the sandbox.
    const launcher = path.join(directory, 'launcher.mjs');
    fs.copyFileSync(LAUNCHER_PATH, launcher);
    const result = await shell.run([process.execPath, launcher], {
      input: JSON.stringify(launch),
      env: { ELECTRON_RUN_AS_NODE: '1' },
      // Without a sandbox there is no gateway, so the program needs the user's proxy variables.
      network: !gateway,
      readable: [
        directory,
        ...getNodePaths(),
        ...getProgramPaths(program, shell.stage.trees.root),
        ...(gateway ? [gateway.socket] : []),
      ],
      writable: [home],
      timeoutMs: member.timeoutSeconds * 1000,
      maxBytes: MAX_CAPTURED_BYTES,
      signal,
    });
    return { ...result, refusedHosts: [...(gateway?.refusedHosts ?? [])] };
  }

  try {
    return await withHomeFiles(home, access.files, () =>
      invocation.sandboxed ? withGateway(access.hosts, startProgram) : startProgram(),
    );
  } finally {
    await removeRecursively(directory);
  }
}
