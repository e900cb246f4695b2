import * as vscode from 'vscode';
import { FixproofError } from '../../common/errors.ts';
import type { MessageBlock, Message } from '../../common/message.ts';
import type { StepModel } from '../../config/sections/models.ts';
import type { Model, ModelRequest, ModelReply, ModelSendOptions } from '../../models/model.ts';
import { createUnpricedUsage } from '../../models/prices.ts';
import { createStatusError, sendWithRetries } from '../../models/retry.ts';
import { convertLanguageModelError, getStopReason } from './language-model-errors.ts';

const JUSTIFICATION = 'Fixproof uses the model that you chose to resolve an issue.';

type Part = vscode.LanguageModelTextPart | vscode.LanguageModelToolCallPart | vscode.LanguageModelToolResultPart;

function toMessageParts(block: MessageBlock): Part[] {
  switch (block.type) {
    case 'text':
      return [new vscode.LanguageModelTextPart(block.text)];
    case 'image':
      // The stable API does not report whether a model accepts images.
      return [new vscode.LanguageModelTextPart('(an image, not shown)')];
    case 'tool-call':
      return [new vscode.LanguageModelToolCallPart(block.id, block.name, block.input as object)];
    case 'tool-result': {
      const text = new vscode.LanguageModelTextPart(block.isError ? `Error: ${block.text}` : block.text);
      return [new vscode.LanguageModelToolResultPart(block.id, [text])];
    }
    case 'opaque':
      return [];
  }
}

function toChatMessages({ role, content }: Message): vscode.LanguageModelChatMessage[] {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  // Copilot requires tool results in a separate message.
  const groups = [
    content.filter(({ type }) => type === 'tool-result'),
    content.filter(({ type }) => type !== 'tool-result'),
  ];
  return groups
    .filter((blocks) => blocks.length)
    .map(
      (blocks) =>
        new vscode.LanguageModelChatMessage(role === 'user' ? User : Assistant, blocks.flatMap(toMessageParts)),
    );
}

/** Copilot counts only the text parts of a message, so every block is counted as text. */
const toCountedText = (block: MessageBlock): string[] => {
  if (block.type === 'tool-call') return [block.name + JSON.stringify(block.input)];
  return block.type === 'text' || block.type === 'tool-result' ? [block.text] : [];
};

async function sendChatRequest(
  chat: vscode.LanguageModelChat,
  request: ModelRequest,
  token: vscode.CancellationToken,
  options: ModelSendOptions,
): Promise<ModelReply> {
  // The API has no system role and reports no usage, so tokens are counted here.
  const messages = [vscode.LanguageModelChatMessage.User(request.system), ...request.messages.flatMap(toChatMessages)];
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    inputSchema: parameters,
  }));
  const texts = request.messages.flatMap(({ content }) => content.flatMap(toCountedText));
  const counts = await Promise.all(
    [request.system, JSON.stringify(tools), ...texts].map(async (each) => chat.countTokens(each, token)),
  );
  const inputTokens = counts.reduce((sum, count) => sum + count, 0);
  if (inputTokens > chat.maxInputTokens) {
    throw createStatusError(
      413,
      `it has ${inputTokens} tokens, and ${chat.name} accepts at most ${chat.maxInputTokens}.`,
    );
  }
  options.onConnect();
  let text = '';
  const calls: MessageBlock[] = [];
  let stop: ModelReply['stop'] | undefined = 'complete';
  try {
    const { stream } = await chat.sendRequest(messages, { tools, justification: JUSTIFICATION }, token);
    for await (const part of stream) {
      if (part instanceof vscode.LanguageModelTextPart) {
        text += part.value;
        options.onTextDelta?.(part.value);
      }
      if (part instanceof vscode.LanguageModelToolCallPart) {
        calls.push({ type: 'tool-call', id: part.callId, name: part.name, input: part.input });
      }
    }
  } catch (error) {
    stop = getStopReason(error);
    if (!stop) throw error;
  }
  options.onText(text);
  const content: MessageBlock[] = text.trim() ? [{ type: 'text', text }, ...calls] : calls;
  const outputTokens = await chat.countTokens(JSON.stringify(content), token);
  const usage = createUnpricedUsage({ inputTokens, cacheWriteTokens: 0, cacheReadTokens: 0, outputTokens });
  return { message: { role: 'assistant', content }, stop, usage };
}

/** Adapts a model that the editor provides, such as Copilot's. `step.model` is `vendor/id`, an id or a family. */
export async function createEditorModel(step: StepModel): Promise<Model> {
  const availableModels = await vscode.lm.selectChatModels();
  const chat = availableModels.find(({ vendor, id, family }) => [`${vendor}/${id}`, id, family].includes(step.model));
  if (!chat) {
    throw new FixproofError(
      'no-key',
      `The editor has no model ${step.model}. Sign in to its provider, or choose another.`,
    );
  }
  const send = (request: ModelRequest, signal: AbortSignal, options: ModelSendOptions) =>
    new Promise<ModelReply>((resolve, reject) => {
      signal.throwIfAborted();
      const cancellation = new vscode.CancellationTokenSource();
      // Reject directly, because a provider may ignore the cancellation token.
      signal.addEventListener('abort', () => (cancellation.cancel(), reject(signal.reason)));
      sendChatRequest(chat, request, cancellation.token, options).then(resolve, (error: unknown) =>
        reject(convertLanguageModelError(error)),
      );
    });
  return {
    name: step.model,
    send: (request, options) =>
      sendWithRetries((signal) => send(request, signal, options), step.timeoutSeconds, options),
  };
}
