import { randomUUID } from 'node:crypto';
import { tryOrUndefined } from '../common/files/paths.ts';
import type { ToolCallBlock } from '../common/message.ts';
import type { Model, ToolDefinition } from '../models/model.ts';
import { getToolCalls } from './history.ts';

const MAX_JSON_CANDIDATES = 200;
const JSON_CALL_START_PATTERN = /\{\s*"(?:name|tool|input|arguments|parameters)"\s*:/g;
/** `<function=NAME>` is the syntax of Qwen and Llama, and `<invoke name="NAME">` that of Claude and MiniMax. */
const XML_CALL_PATTERN = /<(function|invoke)(?:=| name=")([\w-]+)"?>([^]*?)<\/\1>/g;
const XML_PARAMETER_PATTERN = /<parameter(?:=| name=")([\w-]+)"?>\n?([^]*?)\n?<\/parameter>/g;
/** Reasoning may mention calls that the model then decides against. */
const REASONING_PATTERN = /<think>[^]*?<\/think>/g;

export const createToolCall = (name: string, input: unknown): ToolCallBlock => ({
  type: 'tool-call',
  id: `call_${randomUUID()}`,
  name,
  input,
});

/** Returns the JSON object that begins at `start`, up to its closing brace, or '' if it is not closed. */
function sliceJsonObject(text: string, start: number): string {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(/"(?:[^"\\]|\\[^])*"|[{}]/g)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return text.slice(start, start + index + 1);
  }
  return '';
}

/** Returns the calls to `tools` that `text` contains as JSON objects, in order. Prose and code fences are ignored. */
export function parseJsonToolCalls(text: string, tools: ToolDefinition[]): ToolCallBlock[] {
  let parsedUntil = 0;
  return [...text.matchAll(JSON_CALL_START_PATTERN)].slice(-MAX_JSON_CANDIDATES).flatMap(({ index }) => {
    if (index < parsedUntil) return [];
    const json = sliceJsonObject(text, index);
    const call = tryOrUndefined(() => JSON.parse(json) as Record<string, unknown>);
    const tool = tools.find(({ name }) => name === (call?.tool ?? call?.name));
    if (!call || !tool) return [];
    parsedUntil = index + json.length;
    return createToolCall(tool.name, call.input ?? call.arguments ?? call.parameters ?? {});
  });
}

function parseXmlToolCalls(text: string, tools: ToolDefinition[]): ToolCallBlock[] {
  return [...text.matchAll(XML_CALL_PATTERN)].flatMap(([, , name = '', body = '']) => {
    if (!tools.some((tool) => tool.name === name)) return [];
    const parameters = [...body.matchAll(XML_PARAMETER_PATTERN)].map(([, key, value]) => [key, value]);
    const input: unknown = parameters.length ? Object.fromEntries(parameters) : tryOrUndefined(() => JSON.parse(body));
    return createToolCall(name, input ?? {});
  });
}

/** Returns the calls to `tools` that a model wrote in `text` instead of making them. */
export function parseTextToolCalls(text: string, tools: ToolDefinition[]): ToolCallBlock[] {
  const answer = text.replace(REASONING_PATTERN, '');
  const xmlCalls = parseXmlToolCalls(answer, tools);
  return xmlCalls.length ? xmlCalls : parseJsonToolCalls(answer, tools);
}

/** Wraps `model`, so that a complete reply without tool calls gets the calls that its text contains. */
export const acceptTextToolCalls = (model: Model): Model => ({
  ...model,
  async send(request, options) {
    const reply = await model.send(request, options);
    const { message } = reply;
    if (reply.stop !== 'complete' || getToolCalls(message).length) return reply;
    const text = message.content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
    return {
      ...reply,
      message: { ...message, content: [...message.content, ...parseTextToolCalls(text, request.tools)] },
    };
  },
});
