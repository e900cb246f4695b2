import { getSystemErrorCode } from '../common/errors.ts';
import { type ProcessOptions, type ProcessResult, runProcess } from '../common/process.ts';

const EXIT_NOT_FOUND = 127;
/** The error level that `cmd.exe` sets for an unknown command. By itself it would exit with 1. */
const CMD_NOT_FOUND = 9009;

/** Runs a command line in `cmd.exe`, or a program with its arguments. A missing program exits with code 127. */
export async function runOnWindows(command: string | string[], options: ProcessOptions): Promise<ProcessResult> {
  if (typeof command === 'string') {
    // `call` expands the variable after the command has run; the caret prevents its expansion before.
    const result = await runProcess(`${command} & call exit %^errorlevel%`, [], { ...options, shell: true });
    return result.exitCode === CMD_NOT_FOUND ? { ...result, exitCode: EXIT_NOT_FOUND } : result;
  }
  const [program = '', ...args] = command;
  try {
    return await runProcess(program, args, options);
  } catch (error) {
    if (getSystemErrorCode(error) !== 'ENOENT') throw error;
    const stderr = Buffer.from(`${program}: not found\n`);
    options.onOutput?.(stderr, 'stderr');
    return { exitCode: EXIT_NOT_FOUND, timedOut: false, stdout: Buffer.alloc(0), stderr };
  }
}
