import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod/mini';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import type { Shell } from '../../sandbox/shell.ts';
import type { GuardedFilesProvider } from './file-tools.ts';
import { defineTool, type AgentTool } from './tool.ts';

const TIMEOUT_SECONDS = 180;
const MAX_CAPTURED_BYTES = 200_000;
const MAX_OUTPUT_CHARS = 8000;

/** Whether `command` only reads files, so that starting the application's servers would waste time. */
const isTextCommand = (command: string) =>
  command
    .replace(/'[^']*'|"[^"$`]*"|\d?>&\d/g, '')
    .split(/[|;&\n(`]+/)
    .every((part) =>
      /^\s*(cd|ls|cat|head|tail|wc|sort|uniq|cut|grep|rg|sed|awk|echo|git (?!bisect|commit)\S+)(\s|$)/.test(part),
    );

/** If `getShell` denies the command, its error message is returned to the model. */
export const createCommandTool = (
  getFiles: GuardedFilesProvider,
  getShell: (command: string) => Promise<Shell>,
  signal: AbortSignal,
): AgentTool =>
  defineTool({
    name: 'run',
    description: 'Run a shell command in the sandbox (git history, no network).',
    input: z.object({ command: z.string() }),
    effect: 'writes',
    describe: ({ command }) => `Running ${command}`,
    async run({ command }) {
      const shell = await getShell(command);
      const { addHistory, needsHistory } = await import('../../sandbox/history.ts');
      if (needsHistory(command)) await addHistory(shell.stage, shell.options.policy, signal);
      const treeBefore = await shell.stage.snapshot();
      const result = await shell.run(command, {
        timeoutMs: TIMEOUT_SECONDS * 1000,
        maxBytes: MAX_CAPTURED_BYTES,
        services: isTextCommand(command) ? undefined : 'agent',
        signal,
      });
      const revertNotice = await (await getFiles()).checkCommandChanges(treeBefore);
      // Redact before truncating, because a truncated key is no longer recognised as a secret.
      const output = await redactSecrets(
        stripVTControlCharacters(`${result.stdout.toString()}${result.stderr.toString()}`),
      );
      const status = result.timedOut ? `Timed out after ${TIMEOUT_SECONDS} s.` : `Exit code ${result.exitCode}.`;
      const text = [truncateMiddle(output.trim(), MAX_OUTPUT_CHARS), status, revertNotice].filter(Boolean).join('\n');
      return { text, exitCode: result.timedOut ? null : result.exitCode };
    },
  });
