import { FixproofError } from '../common/errors.ts';
import type { MessageBlock, Message, ToolCallBlock } from '../common/message.ts';
import { redactSecrets } from '../common/secrets/redact.ts';
import { toSingleLine } from '../common/text/format.ts';
import type { Model, ModelReply, ModelRequest } from '../models/model.ts';
import type { RunEventBody, ConversationEvent, UserMessage } from '../journal/schema/events.ts';
import type { RunData } from '../journal/schema/run-data.ts';
import type { Journal } from '../journal/journal.ts';
import { ZERO_USAGE } from '../journal/state.ts';
import {
  mergeConsecutiveRoles,
  getToolCalls,
  getCurrentMessages,
  getPendingCalls,
  summarizeToolCalls,
  countRepeats,
} from './history.ts';
import { toToolDefinition, createErrorResult, refuseLateCalls, runToolCalls, type AgentTool } from './tools/tool.ts';
import { formatUserMessage, listUnreadMessages } from './user-messages.ts';

/** About 150,000 tokens. Above this size, a restart costs less and gives better answers than continuing. */
const MAX_CONVERSATION_CHARS = 600_000;
const MAX_RESTARTS = 3;

const INVALID_REPLY_MESSAGES = {
  'cut-off': 'Not run: your reply was cut off. Make smaller edits.',
  malformed: 'Not run: your reply was malformed.',
};

const UNREAD_INSTRUCTIONS_MESSAGE =
  'Not accepted yet: check your edits against the instructions below, then call it again.';

export class ModelRefusal extends Error {}

/** One task for a model, which calls tools until one of them returns a `ToolAnswer`. */
export interface AgentTurn {
  conversation: string;
  /** Unique in the run. If the journal has an answer for this id, it is returned without a request. */
  id: string;
  model(): Promise<Model>;
  system: string;
  tools: AgentTool[];
  /** Builds the first message of a conversation. If `brief` is true, it has only the essential context. */
  buildOpening(brief: boolean): Promise<MessageBlock[]>;
  /** Returns the instructions that apply after `calls`. Each text is sent once in a conversation. */
  getInstructions?(calls: ToolCallBlock[]): Promise<string[]>;
  prompt?: string;
  /** Run the calls that the previous turn left pending, instead of refusing them. */
  runsPendingCalls?: boolean;
  /** The tool named in the reminder that follows a reply with no tool call. */
  answerToolName: string;
  /** Whether to write the prompt cache, which pays off only if more requests follow the first. */
  shouldCache?: boolean;
  /** If set, the turn ends with an undefined result after this many replies without an answer. */
  maxReplies?: number;
  /** Called after tools that write. Its result is appended atomically with the tool results. */
  checkpoint?(): Promise<RunData>;
  /**
   * With `read`, the default, the user's messages are context. With `handle`, the model acts on them: a message can
   * interrupt its request, and an answer that predates a message is not accepted.
   */
  userMessages?: 'ignore' | 'read' | 'handle';
}

export interface AgentSession {
  journal: Pick<Journal, 'events' | 'state' | 'append' | 'refresh' | 'subscribe'>;
  signal: AbortSignal;
  /** Called before each request. Throws to stop the turn, and may return guidance from the user. */
  checkLimits(repeatCount: number): Promise<string | undefined>;
  onConnect(): void;
  /** Called with the text of the reply so far, and with an empty string when the request ends. */
  onPartialText?(text: string): void;
}

const createTextBlock = (text: string): MessageBlock => ({ type: 'text', text });

/** The history is append-only, so secrets are redacted before a message is appended. */
const redactBlocks = (blocks: MessageBlock[]): Promise<MessageBlock[]> =>
  Promise.all(
    blocks.map(async (block) => ('text' in block ? { ...block, text: await redactSecrets(block.text) } : block)),
  );

const countHistoryChars = (history: ConversationEvent[]): number =>
  history
    .flatMap(({ message }) => message.content)
    .reduce((sum, block) => sum + (block.type === 'image' ? 0 : JSON.stringify(block).length), 0);

class TurnRunner {
  private readonly session: AgentSession;
  private readonly turn: AgentTurn;
  private restartCount = 0;

  constructor(session: AgentSession, turn: AgentTurn) {
    this.session = session;
    this.turn = turn;
  }

  /** Each iteration derives its next action from the journal, so a killed run resumes at the same point. */
  async runUntilAnswer(): Promise<unknown> {
    for (;;) {
      this.session.signal.throwIfAborted();
      const history = getCurrentMessages(this.session.journal.events, this.turn.conversation);
      const turnMessages = history.filter(({ turn }) => turn === this.turn.id);
      const last = turnMessages.at(-1);
      if (!last) await this.beginTurn(history);
      else if ('answer' in last) return last.answer;
      else if (last.message.role === 'assistant') await this.handleReply(last, history);
      else if (turnMessages.filter(({ message }) => message.role === 'assistant').length === this.turn.maxReplies)
        return undefined;
      else await this.requestReply(history, countRepeats(turnMessages));
    }
  }

  private async beginTurn(history: ConversationEvent[]): Promise<void> {
    const pendingCalls = getPendingCalls(history);
    if (pendingCalls.length && this.turn.runsPendingCalls && !this.listUnreadMessages().length)
      return this.runCalls(pendingCalls, history);
    await this.appendUserMessage([
      ...refuseLateCalls(pendingCalls),
      ...(history.length ? [] : await this.turn.buildOpening(false)),
      ...(await this.buildPromptBlocks(history)),
    ]);
  }

  private async buildPromptBlocks(history: ConversationEvent[]): Promise<MessageBlock[]> {
    const { prompt } = this.turn;
    return [...(await this.buildInstructionBlocks(history, [])), ...(prompt ? [createTextBlock(prompt)] : [])];
  }

  /** Returns the instructions that `history` does not contain yet. */
  private async buildInstructionBlocks(history: ConversationEvent[], calls: ToolCallBlock[]): Promise<MessageBlock[]> {
    const texts = await Promise.all(
      ((await this.turn.getInstructions?.(calls)) ?? []).map((text) => redactSecrets(text)),
    );
    const blocks = history.flatMap(({ message }) => (message.role === 'user' ? message.content : []));
    return texts
      .filter((text) => !blocks.some((block) => block.type === 'text' && block.text === text))
      .map(createTextBlock);
  }

  private createMessageEvent(message: Message, details?: Partial<ConversationEvent>): RunEventBody {
    return { type: 'message', conversation: this.turn.conversation, turn: this.turn.id, message, ...details };
  }

  private async appendUserMessage(
    blocks: MessageBlock[],
    details?: Partial<ConversationEvent>,
    ...precedingEvents: RunEventBody[]
  ): Promise<void> {
    this.session.journal.append(
      ...precedingEvents,
      this.createMessageEvent({ role: 'user', content: await redactBlocks(blocks) }, details),
    );
  }

  private readonly reportProgress = (text: string, details?: { isToolCall: true }): void => {
    if (text.trim()) this.session.journal.append({ type: 'progress', text: toSingleLine(text, 300), ...details });
  };

  private listUnreadMessages(): UserMessage[] {
    const { journal } = this.session;
    if (this.turn.userMessages === 'ignore') return [];
    journal.refresh();
    if (!journal.state.userMessageCount) return [];
    return listUnreadMessages(journal.events, getCurrentMessages(journal.events, this.turn.conversation));
  }

  /** Appends the unread user messages to the conversation. Returns whether there were any. */
  private async deliverUserMessages(): Promise<boolean> {
    const messages = this.listUnreadMessages();
    if (!messages.length) return false;
    const { userMessageCount } = this.session.journal.state;
    const blocks = messages.map((message) => createTextBlock(`The maintainer says: ${formatUserMessage(message)}`));
    if (this.turn.userMessages !== 'handle') await this.appendUserMessage(blocks, { userMessageCount });
    else {
      const instruction = `Act on this, answer any question in text, and finish with ${this.turn.answerToolName}.`;
      const handled: RunEventBody = { type: 'recorded', facts: { handledMessageCount: userMessageCount } };
      await this.appendUserMessage([...blocks, createTextBlock(instruction)], { userMessageCount }, handled);
    }
    return true;
  }

  private async handleReply({ message, broken }: ConversationEvent, history: ConversationEvent[]): Promise<void> {
    const calls = getToolCalls(message);
    if (!calls.length)
      return this.appendUserMessage([
        createTextBlock(`Go on with the tools, and finish by calling ${this.turn.answerToolName}.`),
      ]);
    if (broken)
      return this.appendUserMessage(calls.map((call) => createErrorResult(call, INVALID_REPLY_MESSAGES[broken])));
    await this.runCalls(calls, history);
  }

  private async runCalls(calls: ToolCallBlock[], history: ConversationEvent[]): Promise<void> {
    const { results, images, answer, hasWritten } = await runToolCalls(calls, this.turn.tools, (text) =>
      this.reportProgress(text, { isToolCall: true }),
    );
    const instructions = await this.buildInstructionBlocks(history, calls.slice(0, results.length));
    const isPremature = answer && !answer.defersRest && hasWritten && instructions.length > 0;
    if (isPremature) {
      const answerIndex = results.findLastIndex(({ isError }) => !isError);
      results[answerIndex] = createErrorResult(calls[answerIndex] as ToolCallBlock, UNREAD_INSTRUCTIONS_MESSAGE);
    }
    const update = hasWritten ? await this.turn.checkpoint?.() : undefined;
    const recorded: RunEventBody[] = update ? [{ type: 'recorded', facts: update }] : [];
    const isOutdated = this.turn.userMessages === 'handle' && this.listUnreadMessages().length > 0;
    if (isOutdated) results.push(...refuseLateCalls(calls.slice(results.length)));
    const blocks = [...results, ...images.map((image): MessageBlock => ({ type: 'image', ...image })), ...instructions];
    await this.appendUserMessage(
      blocks,
      answer && !isPremature && !isOutdated ? { answer: answer.value } : {},
      ...recorded,
    );
  }

  /** Resolves to undefined if a user message interrupts the request. */
  private async sendRequest(model: Model, request: ModelRequest): Promise<ModelReply | undefined> {
    const { journal, signal } = this.session;
    const interruption = new AbortController();
    const unsubscribe = journal.subscribe((event) => {
      if (event.type === 'user-message' && event.interrupts && this.turn.userMessages === 'handle')
        interruption.abort();
    });
    let partialText = '';
    try {
      return await model.send(request, {
        signal: AbortSignal.any([signal, interruption.signal]),
        onConnect: () => {
          partialText = '';
          this.session.onConnect();
        },
        onText: this.reportProgress,
        onTextDelta: (delta) => this.session.onPartialText?.((partialText += delta)),
      });
    } catch (error) {
      if (signal.aborted || !interruption.signal.aborted) throw error;
      // The provider may bill the request, but has reported no usage.
      journal.append({ type: 'used', model: model.name, usage: { ...ZERO_USAGE, requests: 1, unpricedRequests: 1 } });
      return undefined;
    } finally {
      unsubscribe();
      this.session.onPartialText?.('');
    }
  }

  private async requestReply(history: ConversationEvent[], repeatCount: number): Promise<void> {
    const { journal } = this.session;
    const guidance = await this.session.checkLimits(repeatCount);
    if (guidance) return this.appendUserMessage([createTextBlock(`The maintainer says: ${guidance}`)]);
    if (history.length > 1 && countHistoryChars(history) > MAX_CONVERSATION_CHARS)
      return this.restartConversation(history);

    const model = await this.turn.model();
    if (await this.deliverUserMessages()) return;
    const { system, tools, shouldCache = history.length > 1 } = this.turn;
    const request = {
      system,
      tools: tools.map(toToolDefinition),
      messages: mergeConsecutiveRoles(history),
      cache: shouldCache,
    };
    let reply: ModelReply | undefined;
    try {
      reply = await this.sendRequest(model, request);
    } catch (error) {
      const isContextFull = error instanceof FixproofError && error.code === 'context-full';
      if (isContextFull && this.restartCount++ < MAX_RESTARTS) return this.restartConversation(history);
      throw error;
    }
    if (!reply) return;

    const usageEvent: RunEventBody = { type: 'used', model: model.name, usage: reply.usage };
    if (reply.stop === 'refused') {
      journal.append(usageEvent);
      throw new ModelRefusal(`The model declined to work on this: ${reply.explanation ?? 'it gave no reason'}`);
    }
    const { content } = reply.message;
    const hasVisibleContent = content.some(({ type }) => type !== 'opaque');
    const message: Message = {
      role: 'assistant',
      content: hasVisibleContent ? content : [...content, createTextBlock('(no reply)')],
    };
    journal.append(
      usageEvent,
      this.createMessageEvent(message, reply.stop === 'complete' ? {} : { broken: reply.stop }),
    );
  }

  private async restartConversation(history: ConversationEvent[]): Promise<void> {
    this.reportProgress('The conversation is too long; starting a new one from a summary.');
    await this.appendUserMessage(
      [
        ...(await this.turn.buildOpening(true)),
        createTextBlock(summarizeToolCalls(history)),
        ...(await this.buildPromptBlocks([])),
      ],
      { afresh: true },
    );
  }
}

/** The model loop for all steps and providers. `Result` is the value that the turn's answer tools return. */
export const runTurn = async <Result>(session: AgentSession, turn: AgentTurn): Promise<Result> =>
  (await new TurnRunner(session, turn).runUntilAnswer()) as Result;
