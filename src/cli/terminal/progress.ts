import { toSingleLine } from '../../common/text/format.ts';
import type { RunEvent } from '../../journal/schema/events.ts';
import type { Journal } from '../../journal/journal.ts';
import { formatProofProgress } from '../../journal/selectors/proof-scope.ts';
import { isWorking, type RunState } from '../../journal/state.ts';
import { isStepGated } from '../../workflows/engine/gates.ts';
import { intakeStep } from '../../workflows/resolve/intake.ts';
import { investigateStep } from '../../workflows/resolve/investigate.ts';
import { formatUsageCost } from '../../presentation/format.ts';
import { stripControlCharacters } from '../output.ts';
import { CLEAR_LINE, colorize, wrapText } from './style.ts';

const SPINNER_FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

function formatEventLines(event: RunEvent, state: RunState): string[] {
  switch (event.type) {
    case 'step-entered':
      return [colorize('bold', event.step)];
    case 'progress':
      return state.gate ? [] : [`  ${colorize('dim', toSingleLine(event.text, 160))}`];
    case 'guarded':
      return [
        `  ${colorize('yellow', `Guardrail ${event.rule} (${event.verdict}): ${toSingleLine(event.reason, 300)}`)}`,
      ];
    case 'autonomy-changed':
      return event.reason
        ? [`  ${colorize('yellow', `User input is needed: ${toSingleLine(event.reason, 300)}`)}`]
        : [];
    case 'user-message':
      return [`  ${colorize('cyan', `Your message: ${stripControlCharacters(toSingleLine(event.text, 300))}`)}`];
    case 'message':
      return event.message.content.flatMap((block) =>
        block.type === 'tool-result' && block.exitCode ? `  ${colorize('red', `Exit code ${block.exitCode}`)}` : [],
      );
    case 'stop-requested':
      return [colorize('yellow', 'Stopping and cleaning up. Ctrl-C again quits at once.')];
    case 'recorded': {
      const { ticket, hiddenText = [], findings, proof, review } = event.facts;
      const results = [
        // A gated step prints these in full at its gate.
        ticket && !isStepGated(intakeStep, state) && ticket.title,
        findings && !isStepGated(investigateStep, state) && findings.rootCause,
        ...hiddenText.map((text) => `Hidden in the ticket, and kept from the model: ${text}`),
        proof && `${proof.verdict}: ${proof.summary}`,
        review && `${review.verdict}: ${review.summary}`,
      ];
      return results.flatMap((text) => (text ? [`  ${stripControlCharacters(toSingleLine(text, 400))}`] : []));
    }
    default:
      return [];
  }
}

/** Writes the progress of runs to stderr as lines of text. On a terminal, a live status line follows them. */
export class ProgressDisplay {
  private readonly hasMultipleRuns: boolean;

  private readonly journals = new Set<Journal>();
  private readonly timer = process.stderr.isTTY ? setInterval(() => this.drawStatus(), FRAME_MS).unref() : undefined;
  private deferredWrites?: (() => void)[];

  constructor(hasMultipleRuns: boolean) {
    this.hasMultipleRuns = hasMultipleRuns;
  }

  followJournal(journal: Journal): () => void {
    this.journals.add(journal);
    let previous = '';
    const unsubscribe = journal.subscribe((event, state) => {
      for (const line of formatEventLines(event, state)) {
        if (line !== previous)
          this.writeWhenIdle(() => process.stderr.write(`${wrapText(this.getPrefix(state) + line)}\n`));
        previous = line;
      }
    });
    return () => {
      unsubscribe();
      this.journals.delete(journal);
      this.clearStatus();
    };
  }

  /** Returns the prefix that identifies a run, or an empty string if there is only one run. */
  getPrefix({ ticket, id }: RunState): string {
    return this.hasMultipleRuns ? colorize('cyan', `[${ticket?.id ?? id}] `) : '';
  }

  /** Defers all output until `dialogue` settles, so that it does not interrupt the user's input. */
  async deferOutputDuring<T>(dialogue: () => Promise<T>): Promise<T> {
    this.clearStatus();
    const deferredWrites: (() => void)[] = (this.deferredWrites = []);
    try {
      return await dialogue();
    } finally {
      this.deferredWrites = undefined;
      for (const write of deferredWrites) this.writeWhenIdle(write);
    }
  }

  /** Clears the status line and calls `write`. During a dialogue, defers the call. */
  writeWhenIdle(write: () => void): void {
    if (this.deferredWrites) return void this.deferredWrites.push(write);
    this.clearStatus();
    write();
  }

  private clearStatus(): void {
    if (this.timer && !this.deferredWrites) process.stderr.write(CLEAR_LINE);
  }

  private drawStatus(): void {
    const working = [...this.journals].map(({ state }) => state).filter(isWorking);
    const [first] = working;
    if (this.deferredWrites || !first) return;
    const seconds = Math.round((first.ms + Date.now() - first.updatedAt) / 1000);
    const status = this.hasMultipleRuns
      ? `${working.length} working`
      : `${first.visit?.step ?? ''} · ${seconds} s · ${first.proofProgress ? formatProofProgress(first.proofProgress) : formatUsageCost(first.usage)}`;
    const frame = SPINNER_FRAMES[Math.floor(Date.now() / FRAME_MS) % SPINNER_FRAMES.length];
    process.stderr.write(CLEAR_LINE + colorize('cyan', `${frame} ${status}`.slice(0, process.stderr.columns - 1)));
  }
}
