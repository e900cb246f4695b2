import { CHANGE_TYPES, GENERAL_DELIVERY_MODES } from '../../journal/constants.ts';
import type { Gate, GateDecision, GateOffer } from '../../journal/schema/events.ts';
import type { Journal } from '../../journal/journal.ts';
import { formatGate } from './gate-view.ts';
import { type AskQuestion, runDialogue } from './prompt.ts';
import { colorize } from './style.ts';
import { listGateActions } from '../../presentation/gate-actions.ts';
import { submitDecision } from '../../operations/conversation/messages.ts';
import { isCommentGate } from '../../journal/selectors/gate-replies.ts';

/** Each `label` has a unique first letter. If `decide` returns undefined, the menu is shown again. */
interface GateChoice {
  label: string;
  decide(ask: AskQuestion): GateDecision | Promise<GateDecision | undefined>;
}

/** Returns the only one of `names` that starts with `prefix`. */
function findByPrefix<Name extends string>(prefix: string, names: readonly Name[]): Name | undefined {
  const [match, ...others] = names.filter((name) => name.startsWith(prefix.toLowerCase()));
  return others.length ? undefined : match;
}

const createApproval =
  <Key extends 'type' | 'delivery'>(key: Key, names: readonly NonNullable<GateDecision[Key]>[]): GateChoice['decide'] =>
  async (ask) => {
    const name = findByPrefix(await ask(`Which one (${names.join(', ')})? `), names);
    return name && { choice: 'approve', [key]: name };
  };

const DEFAULT_CHOICES: GateChoice[] = [
  { label: 'yes', decide: () => ({ choice: 'approve' }) },
  { label: 'no', decide: () => ({ choice: 'reject' }) },
  {
    label: 'reply',
    async decide(ask) {
      const text = await ask('Your reply: ');
      return text ? { choice: 'reply', text } : undefined;
    },
  },
];

const CHOICES_BY_OFFER: Record<GateOffer, GateChoice> = {
  'continue-to-diff': { label: 'continue to the diff', decide: () => ({ choice: 'approve', continueToDiff: true }) },
  'change-type': { label: 'treat as…', decide: createApproval('type', CHANGE_TYPES) },
  'choose-delivery': { label: 'deliver as…', decide: createApproval('delivery', GENERAL_DELIVERY_MODES) },
  remember: { label: 'always', decide: () => ({ choice: 'approve', remember: true }) },
};

async function promptForDecision(ask: AskQuestion, choices: GateChoice[]): Promise<GateDecision> {
  const labels = choices.map(({ label }) => label);
  const menu = labels.map((label) => colorize('cyan', `[${label[0]}]`) + label.slice(1)).join('  ');
  for (;;) {
    const match = findByPrefix(await ask(`${menu} > `), labels);
    const decision = await choices.find(({ label }) => label === match)?.decide(ask);
    if (decision) return decision;
    if (!match) process.stderr.write('Type one of the letters in brackets, then Enter.\n');
  }
}

function describeChoices(gate: Gate, { state }: Journal): string {
  const { approve, rejectLabel, publicEffect } = listGateActions(gate, state);
  // Only the editor applies a patch.
  const approveLabel = approve.decision.delivery === 'patch' ? 'Save the patch' : approve.label;
  const replyNote = isCommentGate(gate) && 'reply: Post it with your text added.';
  return [`yes: ${approveLabel}.`, publicEffect, `no: ${rejectLabel}.`, replyNote].filter(Boolean).join(' ');
}

/** Prompts until `gate` is decided, in this process or another. `prefix` identifies the run. */
export async function promptAtGate(journal: Journal, gate: Gate, prefix: string): Promise<void> {
  const isOpen = () => journal.state.gate?.id === gate.id;
  const view = isOpen() && (await formatGate(journal, gate));
  if (!isOpen()) return;
  process.stderr.write(`\n${view ? `${view}\n\n` : ''}${prefix}${colorize('bold', gate.title)}\n`);
  process.stderr.write(`${colorize('dim', describeChoices(gate, journal))}\n`);

  const answered = new AbortController();
  const unsubscribe = journal.subscribe(() => isOpen() || answered.abort());
  const choices = [...DEFAULT_CHOICES, ...gate.offers.map((offer) => CHOICES_BY_OFFER[offer])];
  const decision = await runDialogue((ask) => promptForDecision(ask, choices), answered.signal).finally(unsubscribe);
  if (decision) await submitDecision(journal, gate, decision);
  else if (journal.state.decisions[gate.id]) process.stderr.write('Answered in another window.\n');
}
