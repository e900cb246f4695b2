import path from 'node:path';
import { FixproofError } from '../../common/errors.ts';
import type { Autonomy } from '../../journal/constants.ts';
import { Journal } from '../../journal/journal.ts';
import type { Attachment, GateDecision } from '../../journal/schema/events.ts';
import { continueRun } from '../../operations/continue-run.ts';
import { continueFinishedRun } from '../../operations/conversation/messages.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';
import { interruptSignal } from '../interrupt.ts';
import { type CommonOptions, printOutput } from '../output.ts';
import { getRunsExitCode, printResult } from '../terminal/run-results.ts';
import { createTerminalFrontend, Terminal } from '../terminal/terminal.ts';

interface ResumeOptions extends CommonOptions {
  approve?: boolean;
  reject?: boolean;
  reply?: string;
  ask?: string;
  attach?: string[];
  interrupt?: boolean;
  edit?: string[];
  autonomy?: Autonomy;
}

function validateOptions({ approve, reject, reply, ask, attach, interrupt, edit, autonomy }: ResumeOptions): void {
  const fail = (message: string) => {
    throw new FixproofError('usage', message);
  };
  if ([approve, reject, reply, ask].filter((option) => option !== undefined).length > 1)
    fail('Give only one of --approve, --reject, --reply and --ask.');
  if ((reply ?? ask)?.trim() === '') fail(`The text of ${ask === undefined ? '--reply' : '--ask'} is empty.`);
  if (attach && !reply && !ask) fail('--attach needs --reply or --ask.');
  if (interrupt && !reply) fail('--interrupt needs --reply.');
  if (edit && !approve) fail('--edit needs --approve.');
  if (ask && autonomy) fail('--ask changes nothing, so it cannot be combined with --autonomy.');
}

function parseEdit(assignment: string): [name: string, text: string] {
  const [, name, text] = /^([^=]+)=([^]*)$/.exec(assignment) ?? [];
  if (!name) throw new FixproofError('usage', `--edit takes NAME=TEXT, not "${assignment}".`);
  return [name, text ?? ''];
}

function parseDecision(
  { approve, reject, reply, edit }: ResumeOptions,
  attachments?: Attachment[],
): GateDecision | undefined {
  if (reply) return { choice: 'reply', text: reply, attachments };
  if (edit) return { choice: 'approve', edits: Object.fromEntries(edit.map(parseEdit)) };
  return approve || reject ? { choice: approve ? 'approve' : 'reject' } : undefined;
}

async function readAttachments(files: string[], { state }: Journal, { settings }: Frontend): Promise<Attachment[]> {
  const { createAttachment } = await import('../../operations/conversation/attachments.ts');
  return Promise.all(files.map((file) => createAttachment({ file: path.resolve(file) }, state, settings)));
}

export async function run([id = '']: string[], options: ResumeOptions): Promise<number> {
  validateOptions(options);
  const frontend = await createTerminalFrontend();
  const journal = Journal.open(id);
  const attachments = options.attach && (await readAttachments(options.attach, journal, frontend));
  if (options.ask) {
    const { askQuestion } = await import('../../operations/conversation/question.ts');
    const answer = await askQuestion(journal, frontend, { text: options.ask, attachments }, interruptSignal);
    printOutput(options, { run: id, answer }, () => answer);
    return 0;
  }

  const handle = await continueRun(journal, frontend, {
    decision: parseDecision(options, attachments),
    interrupts: options.interrupt,
    autonomy: options.autonomy,
    signal: interruptSignal,
  });
  if (!handle) {
    printResult(options, journal.state);
    return getRunsExitCode([journal.state]);
  }
  const terminal = new Terminal(frontend, options);
  const state = await terminal.superviseRun(handle);
  // A message that arrived after the delivery had begun is acted on now.
  const revision = await continueFinishedRun(handle.journal, frontend, interruptSignal);
  return getRunsExitCode([revision ? await terminal.superviseRun(revision) : state]);
}
