import * as z from 'zod/mini';
import type { ToolCallBlock, ToolResultBlock } from '../../common/message.ts';
import { describeIssues } from '../../common/validate.ts';
import type { EncodedImage } from '../../common/ticket.ts';
import type { ToolDefinition } from '../../models/model.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import { coerceArguments } from './coerce-arguments.ts';

/** A tool returns this to end the turn. */
export class ToolAnswer {
  readonly value: unknown;
  /** The reply's remaining calls are left pending for the next turn of the conversation. */
  readonly defersRest: boolean;

  constructor(value: unknown, { defersRest = false } = {}) {
    this.value = value;
    this.defersRest = defersRest;
  }
}

/** The result of a tool that has more to report than its text. */
export type ToolOutput = Pick<ToolResultBlock, 'text' | 'exitCode'> & { images?: EncodedImage[] };

interface ToolSpec<Input> {
  name: string;
  description: string;
  input: z.ZodMiniType<Input>;
  /** The JSON Schema that the model sees, if it is not that of `input`. */
  parameters?: Record<string, unknown>;
  /** `reads` tools may run concurrently. An `answers` tool runs only if all earlier calls of the reply succeeded. */
  effect: 'reads' | 'writes' | 'answers';
  /** Returns the progress message for the timeline. */
  describe?(input: Input): string;
  /** A refusal that it throws is returned to the model as an error result; any other error ends the turn. */
  run(input: Input): Promise<string | ToolOutput | ToolAnswer> | ToolAnswer;
}

export type AgentTool = ToolSpec<unknown>;

export const defineTool = <Input>(spec: ToolSpec<Input>): AgentTool => spec;

export function toToolDefinition({ name, description, input, parameters: given }: AgentTool): ToolDefinition {
  if (given) return { name, description, parameters: given };
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(input, { io: 'input' });
  return { name, description, parameters };
}

export const createErrorResult = ({ id }: ToolCallBlock, text: string): ToolResultBlock => ({
  type: 'tool-result',
  id,
  text,
  isError: true,
});

const LATE_CALL_MESSAGE = 'Not run: it came after your answer.';

export const refuseLateCalls = (calls: ToolCallBlock[]): ToolResultBlock[] =>
  calls.map((call) => createErrorResult(call, LATE_CALL_MESSAGE));

export interface ToolCallsOutcome {
  results: ToolResultBlock[];
  images: EncodedImage[];
  answer?: ToolAnswer;
  /** The stage may have changed. */
  hasWritten: boolean;
}

/** Runs the `calls` of one reply: concurrently if all of them only read, otherwise in order. */
export async function runToolCalls(
  calls: ToolCallBlock[],
  tools: AgentTool[],
  reportProgress: (text: string) => void,
): Promise<ToolCallsOutcome> {
  const outcome: ToolCallsOutcome = { results: [], images: [], hasWritten: false };
  const findTool = (call: ToolCallBlock) => tools.find(({ name }) => name === call.name);

  async function runToolCall(call: ToolCallBlock): Promise<ToolResultBlock> {
    const tool = findTool(call);
    if (!tool)
      return createErrorResult(call, `There is no such tool. Use: ${tools.map(({ name }) => name).join(', ')}.`);
    const input = tool.input.safeParse(coerceArguments(call.input, toToolDefinition(tool).parameters));
    if (!input.success) return createErrorResult(call, `Invalid input. ${describeIssues(input.error)}`);
    if (outcome.answer) return createErrorResult(call, LATE_CALL_MESSAGE);
    if (tool.effect === 'answers' && outcome.results.some(({ isError }) => isError)) {
      return createErrorResult(
        call,
        'Not accepted, because an earlier call in this reply failed. The other calls took effect.',
      );
    }
    if (tool.describe) reportProgress(tool.describe(input.data));
    outcome.hasWritten ||= tool.effect === 'writes';
    try {
      const result = await tool.run(input.data);
      if (result instanceof ToolAnswer) outcome.answer = result;
      const { images = [], ...output }: ToolOutput =
        result instanceof ToolAnswer ? { text: '' } : typeof result === 'string' ? { text: result } : result;
      outcome.images.push(...images);
      return { type: 'tool-result', id: call.id, ...output, text: output.text || 'OK', isError: false };
    } catch (error) {
      if (error instanceof FileRefusal) return createErrorResult(call, error.message);
      throw error;
    }
  }

  if (calls.every((call) => findTool(call)?.effect === 'reads'))
    outcome.results = await Promise.all(calls.map(runToolCall));
  else for (const call of calls) if (!outcome.answer?.defersRest) outcome.results.push(await runToolCall(call));
  return outcome;
}
