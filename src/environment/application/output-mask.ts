import type { ShellResult, ShellRunOptions } from '../../sandbox/shell.ts';
import { toByteString } from '../../languages/shared/dependencies.ts';

const NEWLINE = 0x0a;

/** Replaces each line of each of `secrets` in `bytes`. */
export function maskBytes(bytes: Buffer, secrets: string[]): Buffer {
  const values = secrets
    .flatMap((secret) => secret.split('\n').filter(Boolean))
    .map(toByteString)
    .sort((a, b) => b.length - a.length);
  const masked = values.reduce((text, value) => text.replaceAll(value, '[secret]'), bytes.toString('latin1'));
  return Buffer.from(masked, 'latin1');
}

/** Calls `runCommand`, and masks `secrets` in its result and in what it streams. Other bytes are unchanged. */
export async function withMaskedOutput(
  secrets: string[],
  onOutput: ShellRunOptions['onOutput'],
  runCommand: (onOutput: ShellRunOptions['onOutput']) => Promise<ShellResult>,
): Promise<ShellResult> {
  if (!secrets.length) return runCommand(onOutput);
  // A value may span two chunks, so only whole lines are passed on.
  const pending = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
  const result = await runCommand(
    onOutput &&
      ((chunk, stream) => {
        const bytes = Buffer.concat([pending[stream], chunk]);
        const end = bytes.lastIndexOf(NEWLINE) + 1;
        pending[stream] = bytes.subarray(end);
        onOutput(maskBytes(bytes.subarray(0, end), secrets), stream);
      }),
  );
  for (const stream of ['stdout', 'stderr'] as const) onOutput?.(maskBytes(pending[stream], secrets), stream);
  const environmentError =
    result.environmentError && maskBytes(Buffer.from(result.environmentError), secrets).toString();
  return {
    ...result,
    stdout: maskBytes(result.stdout, secrets),
    stderr: maskBytes(result.stderr, secrets),
    environmentError,
  };
}
