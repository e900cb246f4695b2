import { canConnectAllModels } from '../../models/connect.ts';
import type { Autonomy } from '../../journal/constants.ts';
import { startRun } from '../../workflows/launch.ts';
import { createSample } from '../../operations/sample.ts';
import type { CommonOptions } from '../output.ts';
import { colorize } from '../terminal/style.ts';
import { getRunsExitCode } from '../terminal/run-results.ts';
import { Terminal, createTerminalFrontend } from '../terminal/terminal.ts';

const REPLAY_NOTICE =
  'No model is configured, so this is a replay: the model’s words come from a recording.\n' +
  'The stage, the tests, the diff and the commit are real. Set ANTHROPIC_API_KEY to use a model.';

export async function run(_args: string[], options: CommonOptions & { autonomy: Autonomy; sandbox: boolean }) {
  const frontend = await createTerminalFrontend();
  const { root, ticket } = await createSample();
  const replay = !(await canConnectAllModels(frontend));
  if (replay) process.stderr.write(`${colorize('yellow', REPLAY_NOTICE)}\n\n`);
  const { autonomy, sandbox } = options;
  const handle = await startRun(
    { workflow: 'resolve', ticket, repoPath: root, autonomy, deliver: 'branch', noSandbox: !sandbox, replay },
    frontend,
  );
  const state = await new Terminal(frontend, options).superviseRun(handle);
  if (state.branch) process.stderr.write(`\nSee the commit: git -C "${root}" show ${state.branch}\n`);
  return getRunsExitCode([state]);
}
