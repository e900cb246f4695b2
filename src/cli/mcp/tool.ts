import type * as z from 'zod/mini';
import type { WorkspaceCallOptions } from '../../operations/workspace-dispatcher.ts';
import type { CommonOptions } from '../output.ts';

export interface McpOptions extends CommonOptions {
  team?: string;
  sandbox: boolean;
}

export interface McpToolResult {
  texts: string[];
  /** The structured form of the result. It contains all the information in `texts`. */
  data?: object;
  isError?: boolean;
}

interface McpToolSpec<Input> {
  name: string;
  description: string;
  input: z.ZodMiniType<Input>;
  /** The tool modifies none of the user's files or branches. */
  readOnly: boolean;
  run(input: Input, callOptions: WorkspaceCallOptions): Promise<McpToolResult>;
}

export type McpTool = McpToolSpec<unknown>;

export const defineMcpTool = <Input>(spec: McpToolSpec<Input>): McpTool => spec;
