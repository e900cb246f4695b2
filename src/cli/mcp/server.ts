import { once } from 'node:events';
import {
  type CallToolResult,
  McpServer,
  type ServerContext,
  type StandardSchemaWithJSON,
} from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod/mini';
import manifest from '../../../package.json' with { type: 'json' };
import type { CredentialStore } from '../../common/secrets/credentials.ts';
import { normalizeError, getErrorMessage } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { loadSettings } from '../../integrations/settings.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { openRepository } from '../../git/repository.ts';
import { findTeamFile, describeUntrustedTeamFile } from '../../team/find-team.ts';
import { isInsideMember } from '../../team/member.ts';
import { consumeForwardedKeys } from '../../operations/forwarded-keys.ts';
import { interruptSignal } from '../interrupt.ts';
import { stripControlCharacters } from '../output.ts';
import { createCoreTools } from './core-tools.ts';
import type { McpOptions, McpTool } from './tool.ts';

/** MCP hosts time out a call that reports no progress. */
const HEARTBEAT_MS = 10_000;
const MAX_MESSAGE_BYTES = 128 * 2 ** 20;

interface MemberTools {
  tools: McpTool[];
  /** The reason why `tools` is empty although a team file exists. */
  problem?: string;
  close?(): Promise<void>;
}

/** Throws if the file from `--team` is invalid. An invalid team file in the repository disables only the member tools. */
async function openMembers({ repoPath, team: named }: McpOptions): Promise<MemberTools> {
  const { root } = await openRepository(repoPath).catch(() => ({ root: repoPath }));
  try {
    const file = findTeamFile(root, named);
    if (!file?.isTrusted) return { tools: [], problem: file && describeUntrustedTeamFile(file) };
    const [team, { createMemberTools }, { WorkspaceDispatcher }] = await Promise.all([
      file.parse(),
      import('./member-tools.ts'),
      import('../../operations/workspace-dispatcher.ts'),
    ]);
    const dispatcher = new WorkspaceDispatcher(repoPath);
    return { tools: createMemberTools(team, dispatcher), close: () => dispatcher.close() };
  } catch (error) {
    if (named) throw error;
    return { tools: [], problem: getErrorMessage(error) };
  }
}

function withJsonSchema({ input }: McpTool): StandardSchemaWithJSON {
  const toJsonSchema = () => z.toJSONSchema(input, { io: 'input' });
  return { '~standard': { ...input['~standard'], jsonSchema: { input: toJsonSchema, output: toJsonSchema } } };
}

async function callTool(
  tool: McpTool,
  input: unknown,
  { mcpReq }: ServerContext,
  { sandbox, credentials }: { sandbox: boolean; credentials: CredentialStore },
): Promise<CallToolResult> {
  const progressToken = mcpReq._meta?.progressToken;
  let [progress, latest] = [0, 'Working'];
  const onProgress = (text: string) => {
    latest = toSingleLine(text);
    if (progressToken === undefined || mcpReq.signal.aborted) return;
    const params = { progressToken, progress: ++progress, message: latest };
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
  };
  const heartbeat = setInterval(() => onProgress(latest), HEARTBEAT_MS);
  try {
    const frontend = { settings: await loadSettings(), credentials };
    const callOptions = { frontend, noSandbox: !sandbox, signal: mcpReq.signal, onProgress };
    const { texts, data, isError } = await tool.run(input, callOptions);
    return { content: texts.map((text) => ({ type: 'text', text })), structuredContent: data && { ...data }, isError };
  } catch (error) {
    return { content: [{ type: 'text', text: await redactSecrets(normalizeError(error).message) }], isError: true };
  } finally {
    clearInterval(heartbeat);
  }
}

/** Serves until the host disconnects or the process is interrupted, then waits for the cancelled calls to end. */
export async function serveMcp(options: McpOptions): Promise<void> {
  const credentials = consumeForwardedKeys();
  const members = await openMembers(options);
  const instructions = members.problem && `The team’s members are not offered. Tell the user: ${members.problem}`;
  if (members.problem) process.stderr.write(`fixproof: ${stripControlCharacters(members.problem)}\n`);
  const tools = isInsideMember() ? [] : [...members.tools, ...createCoreTools(options)];
  const calls = new Set<Promise<unknown>>();

  function createServer(): McpServer {
    const server = new McpServer(
      { name: 'fixproof', version: manifest.version },
      { capabilities: { tools: {} }, instructions },
    );
    for (const tool of tools) {
      const annotations = { readOnlyHint: tool.readOnly, destructiveHint: false };
      const config = { description: tool.description, inputSchema: withJsonSchema(tool), annotations };
      server.registerTool(tool.name, config, (input, context) => {
        const result = callTool(tool, input, context, { ...options, credentials }).finally(() => calls.delete(result));
        calls.add(result);
        return result;
      });
    }
    return server;
  }

  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  const connection = serveStdio(createServer, { transport });
  const disconnected = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => (onclose?.(), resolve());
  });
  if (!interruptSignal.aborted) await Promise.race([disconnected, once(interruptSignal, 'abort')]);
  await connection.close();
  await Promise.all(calls);
  await members.close?.();
}
