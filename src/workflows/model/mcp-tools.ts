import type { CallToolResult, Client } from '@modelcontextprotocol/client';
import * as z from 'zod/mini';
import { getVisibleText, wrapInTag } from '../../agent/prompts.ts';
import { type AgentTool, defineTool } from '../../agent/tools/tool.ts';
import { getErrorMessage } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { hashContent, toSingleLine, truncateMiddle } from '../../common/text/format.ts';
import type { Settings } from '../../config/schema.ts';
import type { McpToolRecord } from '../../journal/schema/shared.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import type { Gates } from '../engine/gates.ts';
import type { StepJournal } from '../engine/step-journal.ts';

const MAX_RESULT_CHARS = 20_000;
const MAX_DESCRIPTION_CHARS = 600;
const MAX_TOOL_NAME_CHARS = 64;
const CALL_TIMEOUT_MS = 120_000;

interface McpToolsOptions {
  journal: StepJournal;
  gates: Gates;
  servers: Settings['mcpServers'];
  signal: AbortSignal;
  reportProgress: (text: string) => void;
}

/** Providers accept only word characters and hyphens. A name that has to be changed gets a hash, to stay unique. */
function getToolName({ server, name }: McpToolRecord): string {
  const fullName = `mcp_${server}_${name}`;
  const safeName = fullName.replace(/[^\w-]/g, '_').slice(0, MAX_TOOL_NAME_CHARS - 5);
  return safeName === fullName ? fullName : `${safeName}_${hashContent(fullName).slice(0, 4)}`;
}

/** A result is untrusted, like a ticket: hidden text is removed, and secrets are masked. */
async function formatResult({ content, structuredContent }: CallToolResult): Promise<string> {
  const texts = content.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource' && 'text' in block.resource) return block.resource.text;
    return block.type === 'resource_link' ? block.uri : `(${block.type}, not shown)`;
  });
  const text = await redactSecrets(getVisibleText(texts.join('\n') || JSON.stringify(structuredContent ?? null)));
  return wrapInTag('untrusted-data', truncateMiddle(text, MAX_RESULT_CHARS));
}

/** Offers the tools of the MCP servers in the user's settings to a model. */
export class McpTools {
  private readonly options: McpToolsOptions;
  private readonly clients = new Map<string, Promise<Client>>();

  constructor(options: McpToolsOptions) {
    this.options = options;
  }

  /** The definitions are recorded, because a provider rejects a resumed conversation whose tools have changed. */
  async listTools(): Promise<AgentTool[]> {
    const { journal, servers } = this.options;
    const { mcpTools, repository, request } = journal.state;
    if (repository?.foreign || request.replay || (!mcpTools && !Object.keys(servers).length)) return [];
    const records =
      mcpTools ?? (await Promise.all(Object.keys(servers).map((server) => this.discoverTools(server)))).flat();
    if (!mcpTools) journal.record({ mcpTools: records });
    return records.map((record) =>
      defineTool({
        name: getToolName(record),
        description: record.description,
        input: z.record(z.string(), z.unknown()),
        parameters: record.parameters,
        effect: 'writes',
        describe: () => `Calling ${record.name} on ${record.server}`,
        run: (input) => this.callTool(record, input),
      }),
    );
  }

  private async discoverTools(server: string): Promise<McpToolRecord[]> {
    const { servers, signal, reportProgress } = this.options;
    try {
      const { tools } = await (await this.connect(server)).listTools(undefined, { signal });
      return tools
        .filter(({ name }) => servers[server]?.tools?.includes(name) ?? true)
        .map(({ name, description = '', inputSchema: { $schema: _dialect, ...parameters } }) => ({
          server,
          name,
          description: toSingleLine(getVisibleText(description), MAX_DESCRIPTION_CHARS),
          parameters,
        }));
    } catch (error) {
      signal.throwIfAborted();
      reportProgress(
        await redactSecrets(`The MCP server ${server} is not used: ${toSingleLine(getErrorMessage(error))}`),
      );
      return [];
    }
  }

  private connect(server: string): Promise<Client> {
    const { servers, signal } = this.options;
    const settings = servers[server];
    if (!settings) throw new FileRefusal(`The MCP server ${server} is no longer configured.`);
    const client =
      this.clients.get(server) ??
      import('../../agent/mcp-connection.ts').then(({ connectMcpServer }) => connectMcpServer(settings, signal));
    this.clients.set(server, client);
    return client;
  }

  private async callTool({ server, name }: McpToolRecord, input: Record<string, unknown>): Promise<string> {
    const { journal, gates, servers, signal } = this.options;
    const key = hashContent([server, name, input, journal.state.usage.requests]);
    // A run that pauses at a later call of the reply executes the reply again, and this call may have had effects.
    const recordedResult = journal.state.mcpResults?.[key];
    if (recordedResult !== undefined) return recordedResult;
    if (!servers[server]?.allow?.some((allowed) => allowed === '*' || allowed === name)) {
      const question = {
        kind: 'command',
        title: `Call ${name} on the MCP server ${server}?`,
        detail: JSON.stringify(input, null, 2),
      } as const;
      const { choice, text = '' } = await gates.ask(key, question);
      if (choice !== 'approve') throw new FileRefusal(`The maintainer did not allow this call. ${text}`);
    }
    let result: CallToolResult;
    try {
      result = await (await this.connect(server)).callTool(
        { name, arguments: input },
        { signal, timeout: CALL_TIMEOUT_MS },
      );
    } catch (error) {
      signal.throwIfAborted();
      result = { content: [{ type: 'text', text: getErrorMessage(error) }], isError: true };
    }
    const text = await formatResult(result);
    if (result.isError) throw new FileRefusal(`The call failed.\n${text}`);
    journal.record({ mcpResults: { ...journal.state.mcpResults, [key]: text } });
    return text;
  }
}
