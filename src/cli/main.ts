#!/usr/bin/env node
import path from 'node:path';
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { normalizeError } from '../common/errors.ts';
import { maskKnownSecrets } from '../common/secrets/known-secrets.ts';
import { AUTONOMIES, DELIVERY_MODES, GENERAL_DELIVERY_MODES, RESOLVE_DELIVERY_MODES } from '../journal/constants.ts';
import { EXIT, getErrorExitCode } from './exit-codes.ts';
import { interruptSignal, listenForInterrupt } from './interrupt.ts';
import { listenForLostOutput, printWarning } from './output.ts';

const FULL_DESCRIPTION = 'run every test, however long that takes';

function parsePositiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

function collectPorts(text: string, earlier: number[] = []): number[] {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('It must be from 1 to 65535.');
  return [...earlier, Number(text)];
}

const program = new Command('fixproof')
  .description(manifest.description)
  .version(manifest.version)
  .exitOverride()
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .showHelpAfterError('Add --help to see what is possible.')
  .addHelpText('after', '\nStart with "fixproof demo" or "fixproof check". Every command has its own --help.');

/** Each command module declares the type of the options that are defined for it below. */
type CommandModule = { run(args: string[], options: never): number | Promise<number> };

/** Registers a command whose module is loaded only when it runs. */
function registerCommand(
  name: string,
  description: string,
  load: () => Promise<CommandModule>,
  examples: string[] = [],
): Command {
  const lines = examples.map((example) => `\n  fixproof ${name} ${example}`);
  return program
    .command(name)
    .description(description)
    .addHelpText('after', lines.length ? `\nExamples:${lines.join('')}` : '')
    .action(async function (this: Command) {
      const options = { ...this.opts(), repoPath: path.resolve(this.opts<{ repoPath?: string }>().repoPath ?? '.') };
      process.exitCode = await (await load()).run(this.args, options as never);
    });
}

const createAutonomyOption = () =>
  new Option(
    '--autonomy <level>',
    'where to stop and ask: at every step, at the plan, at the diff, or only where a guardrail says so',
  ).choices(AUTONOMIES);
const createDeliverOption = (modes: readonly string[] = DELIVERY_MODES) =>
  new Option('--deliver <form>', 'what to make of the fix (default: pr, except from uncommitted work)').choices(modes);
const createNoWorkingTreeOption = () =>
  new Option('--no-working-tree', 'ignore uncommitted work, and start from the checked-out commit');
const collectValues = (value: string, earlier: string[] = []) => [...earlier, value];
const createNoSandboxOption = () =>
  new Option('--no-sandbox', 'run commands without a sandbox or confirmation (for disposable runners)');
const TICKET_HELP = 'a URL, a short form such as "#42", a file, - for standard input, or plain text';
const createTeamOption = () =>
  new Option('--team <file>', 'use and trust this team file')
    .env('FIXPROOF_TEAM')
    .argParser((file) => file && path.resolve(file));

registerCommand('resolve', 'turn tickets into proven pull requests', () => import('./commands/resolve.ts'), [
  '"#42"',
  'bug.md --autonomy guided',
  '"Dates show in UTC, not local time" --deliver branch',
])
  .argument('[ticket...]', TICKET_HELP)
  .option('--work-item <ticket>', 'a ticket, as an option')
  .option('--label <name>', 'also every open ticket with this label')
  .option('--repo <url>', 'clone this repository first')
  .option('--base <rev>', 'start from this branch or commit (default: the tip of the remote’s default branch)')
  .option('--working-tree', 'start from your uncommitted work, and by default deliver to the working tree')
  .addOption(createAutonomyOption().default('full-auto'))
  .addOption(createDeliverOption(RESOLVE_DELIVERY_MODES))
  .option('--full', FULL_DESCRIPTION)
  .option('--attempts <n>', 'make several independent fixes and keep the best', parsePositiveInteger)
  .addOption(createTeamOption())
  .option('--watch', 'then watch the pull request’s CI, heal it and act on reviewers’ comments')
  .addOption(createNoSandboxOption());

registerCommand(
  'review',
  'review pull requests or a local branch, and fix what is found',
  () => import('./commands/review.ts'),
  ['17 --dry-run'],
)
  .argument('[pull-request...]', 'a number, a URL or a local branch (default: the working tree)')
  .option('--all', 'every open pull request')
  .option('--repo <url>', 'clone this repository first; may be repeated', collectValues)
  .option('--author <name>', 'only pull requests by this author; may be repeated', collectValues)
  .option('--label <name>', 'only pull requests with this label; may be repeated', collectValues)
  .option('--drafts', 'with --all, drafts too')
  .option('--base <rev>', 'what a local branch is compared with (default: the default branch)')
  .addOption(createNoWorkingTreeOption())
  .option('--dry-run', 'only list the findings, and write nothing anywhere')
  .option('--local-state', 'remember the review on this machine, in place of a comment')
  .option('--afresh', 'forget earlier reviews')
  .option('--auto-merge', 'merge when the reviewed head is green and no finding is left')
  .addOption(createAutonomyOption().default('full-auto'))
  .addOption(createDeliverOption())
  .addOption(createTeamOption())
  .addOption(createNoSandboxOption());

registerCommand(
  'revise',
  'update a pull request from its base, its comments and your instruction',
  () => import('./commands/revise.ts'),
  ['101', '101 "Return null instead of throwing"'],
)
  .argument('<pull-request>', 'a number, a URL or a local branch')
  .argument('[instruction]', 'a change to make, or a question')
  .option('--base <rev>', 'what a local branch is compared with (default: the default branch)')
  .addOption(createAutonomyOption().default('full-auto'))
  .addOption(createDeliverOption(GENERAL_DELIVERY_MODES))
  .addOption(createTeamOption())
  .addOption(createNoSandboxOption());

registerCommand('heal', 'make a red repository or pull request green', () => import('./commands/heal.ts'))
  .argument('[target]', 'a pull request or the URL of a CI run (default: the working tree)')
  .addOption(createNoWorkingTreeOption())
  .option('--repo <url>', 'clone this repository first')
  .option('--base <rev>', 'start from this branch or commit')
  .option('--comments', 'also act on the pull request’s comments, and reply to them')
  .addOption(createAutonomyOption().default('full-auto'))
  .addOption(createDeliverOption())
  .addOption(createTeamOption())
  .addOption(createNoSandboxOption());

registerCommand(
  'resume',
  'continue a run, answer its gate, or send it a message',
  () => import('./commands/resume.ts'),
  ['RUN --reply "Keep the old name as an alias."'],
)
  .argument('<run>', 'the run’s id, as "fixproof runs" lists it')
  .option('--approve', 'approve the gate that the run waits at')
  .option('--reject', 'reject it')
  .option('--reply <text>', 'answer the gate, steer a working run, or revise a delivered one')
  .option('--ask <text>', 'ask a question about the run, and change nothing')
  .option('--attach <file...>', 'attach files to --reply or --ask')
  .option('--interrupt', 'with --reply, abort the model request in progress')
  .option('--edit <name=text...>', 'with --approve, replace the commit, title, body or comment')
  .addOption(createAutonomyOption());

registerCommand('prove', 'evaluate a change by running the tests, with no model', () => import('./commands/prove.ts'), [
  '--head my-branch',
  '--patch change.patch --hunks',
])
  .option('--patch <file>', 'the change as a patch (- for standard input)')
  .option('--head <rev>', 'the change as a commit (default: the working tree, with untracked files)')
  .option(
    '--base <rev>',
    'what the change is compared with (default: where it branched off; for a patch, the checked-out commit)',
  )
  .option('--full', FULL_DESCRIPTION)
  .option('--hunks', 'also find which test needs each hunk')
  .addOption(createNoSandboxOption());

registerCommand('locate', 'rank the files that a ticket concerns, with no model', () => import('./commands/locate.ts'))
  .argument('<ticket>', TICKET_HELP)
  .option('--working-tree', 'include uncommitted work')
  .option('--top <n>', 'how many files to list', parsePositiveInteger, 10);

registerCommand('ticket', 'show a ticket as it was understood', () => import('./commands/ticket.ts')).argument(
  '<ticket>',
  TICKET_HELP,
);

registerCommand(
  'guard',
  'evaluate file actions, one JSON object per line of standard input',
  () => import('./commands/guard.ts'),
  ['<<< \'{"kind":"read","path":".env"}\''],
);

registerCommand('exec', 'run a command as the agent would, on a fresh stage', () => import('./commands/exec.ts'), [
  '-- npm test',
])
  .argument('<command...>', 'a program and its arguments, or one shell line')
  .addOption(createNoSandboxOption());

registerCommand('runs', 'list the runs of every repository', () => import('./commands/runs.ts')).option(
  '--csv',
  'print them as CSV',
);

registerCommand('init', 'write CI workflows that run Fixproof into the repository', () => import('./commands/init.ts'))
  .requiredOption('--from <url#commit>', 'the git repository that CI installs Fixproof from, and a full commit id')
  .addOption(
    new Option('--ci <system>', 'the CI system (default: that of the remote’s host)').choices([
      'github',
      'gitlab',
      'azure',
      'jenkins',
    ]),
  );

registerCommand(
  'ci',
  'run as a CI job, with inputs from the environment and the event',
  () => import('./commands/ci.ts'),
).addArgument(
  new Argument('[task]', 'what to do (default: resolve)').choices([
    'resolve',
    'review',
    'heal',
    'revise',
    'matrix',
    'summary',
  ]),
);

registerCommand(
  'import',
  'take over runs from a CI job, to finish them here',
  () => import('./commands/import.ts'),
).argument('<path>', 'the job’s unpacked artifact');

registerCommand(
  'demo',
  'resolve the sample’s issue (replayed, if there is no API key)',
  () => import('./commands/demo.ts'),
)
  .addOption(createAutonomyOption().default('full-auto'))
  .addOption(createNoSandboxOption());

registerCommand('setup', 'find, verify and save what the tests need', () => import('./commands/setup.ts'), [
  '--allow-file .env --allow-port 9200',
])
  .option('--allow-file <path>', 'let this repository’s commands read a secret file; may be repeated', collectValues)
  .option('--allow-port <port>', 'let them connect to a port on this machine; may be repeated', collectPorts)
  .option('--reset', 'first delete the saved setup, with what it allows')
  .option('--yes', 'ask a model if necessary, and save its verified proposal')
  .addOption(createNoSandboxOption());

registerCommand('check', 'check that everything a run needs is in place', () => import('./commands/check.ts'))
  .addOption(createTeamOption())
  .option('--trust', 'trust the repository’s team file as it now stands');

registerCommand(
  'mcp',
  'serve the team, locate, prove and resolve to another agent over MCP',
  () => import('./commands/mcp.ts'),
)
  .argument('[install]', 'with a host: register the server with it instead')
  .argument('[host]', 'claude, codex, opencode or fx')
  .addOption(createTeamOption())
  .addOption(createNoSandboxOption());

// Added last, so that each command's help starts with its own options.
for (const subcommand of program.commands) {
  subcommand
    .option('--repo-path <dir>', 'the repository (default: here)')
    .addOption(new Option('--output <format>', 'how results are printed').choices(['human', 'json']).default('human'));
}

function reportError(error: unknown): number {
  if (interruptSignal.aborted) return EXIT.cancelled;
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) return 0;
  const errorInfo = isUsage ? { code: 'usage' as const, message: error.message } : normalizeError(error);
  const message = maskKnownSecrets(errorInfo.message);
  // Commander has already printed its own errors.
  if (!isUsage) printWarning(message);
  if (/--output[= ]json/.test(process.argv.join(' '))) {
    process.stdout.write(`${JSON.stringify({ outcome: 'failed', error: { code: errorInfo.code, message } })}\n`);
  }
  return getErrorExitCode(errorInfo);
}

listenForInterrupt();
listenForLostOutput();
// Without `from`, Commander assumes the argument layout of an Electron application when the editor runs this file.
program.parseAsync(process.argv, { from: 'node' }).catch((error: unknown) => (process.exitCode = reportError(error)));
