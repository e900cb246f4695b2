import type { Message, Usage } from '../common/message.ts';

export interface ToolDefinition {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  system: string;
  tools: ToolDefinition[];
  /** Roles alternate, beginning and ending with the user. */
  messages: Message[];
  /** Whether to write the prompt cache. It costs extra, so set it only if a later request is likely. */
  cache: boolean;
}

export interface ModelReply {
  message: Message;
  /** The tool calls of a reply that is not `complete` must not be run. */
  stop: 'complete' | 'cut-off' | 'malformed' | 'refused';
  /** The provider's reason, if `stop` is `refused`. */
  explanation?: string;
  usage: Usage;
}

export interface ModelSendOptions {
  signal: AbortSignal;
  /** Called once the request has been sent. */
  onConnect: () => void;
  /** Called with each complete block of text or thinking, and with retry notices. */
  onText: (text: string) => void;
  /** Called with each fragment of the reply's text as it is streamed. */
  onTextDelta?: (delta: string) => void;
}

/** A provider's model. `send` throws `context-full` if the conversation must be restarted. */
export interface Model {
  name: string;
  send(request: ModelRequest, options: ModelSendOptions): Promise<ModelReply>;
}
