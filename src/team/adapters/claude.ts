import path from 'node:path';
import {
  type MemberAdapter,
  isEmpty,
  type AdapterOutput,
  parseJsonObjects,
  pickDefined,
  type MemberVariables,
  includeIf,
} from './adapter.ts';
import { runConfigCommand, copyUserConfig, resolveHomePath, readJsonConfig } from './user-files.ts';
import { getVendor } from './vendors.ts';

interface ResultEvent {
  type?: string;
  subtype?: string;
  is_error?: boolean;
  result?: string;
  errors?: string[];
  session_id?: string;
  total_cost_usd?: number;
  usage?: Record<string, number>;
}

const API_KEY_VARIABLES = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'];
const OAUTH_TOKEN_VARIABLE = 'CLAUDE_CODE_OAUTH_TOKEN';

/** Cursor prints the same object. */
export function parseResultEvent(stdout: string): AdapterOutput {
  const last = parseJsonObjects<ResultEvent>(stdout).findLast(({ type }) => type === 'result');
  if (!last) return {};
  const { result, usage } = last;
  return {
    ...(last.is_error ? { error: result || last.errors?.join('; ') || last.subtype } : { text: result }),
    session: last.session_id,
    spent: {
      inputTokens: usage?.input_tokens,
      cacheWriteTokens: usage?.cache_creation_input_tokens,
      cacheReadTokens: usage?.cache_read_input_tokens,
      outputTokens: usage?.output_tokens,
      costUsd: last.total_cost_usd,
    },
  };
}

export const claude: MemberAdapter = {
  program: 'claude',
  installHint: 'npm install -g @anthropic-ai/claude-code',
  canResume: true,
  efforts: ['low', 'medium', 'high', 'xhigh', 'max'],
  cumulative: ['costUsd'],

  resolveAccess({ member }, inherited) {
    const directory = inherited.CLAUDE_CONFIG_DIR || resolveHomePath('.claude');
    const configured = readJsonConfig<{ env: MemberVariables }>(path.join(directory, 'settings.json')).env ?? {};
    // A gateway configured together with its key gets only that key, never Fixproof's own Anthropic key.
    const gateway = [member.env, inherited, configured].find(({ ANTHROPIC_BASE_URL }) => ANTHROPIC_BASE_URL);
    const env =
      gateway && !isEmpty(pickDefined(gateway, API_KEY_VARIABLES)) ? gateway : { ...configured, ...inherited };
    const source = path.join(directory, '.credentials.json');
    const state = path.join(inherited.CLAUDE_CONFIG_DIR || resolveHomePath(), '.claude.json');
    const login = env[OAUTH_TOKEN_VARIABLE]
      ? []
      : copyUserConfig(source, '.claude/.credentials.json', (all) => pickDefined(all, ['claudeAiOauth']));
    // An API key is probably Fixproof's own and would override the subscription, so with a subscription only a gateway
    // gets it.
    const keys = pickDefined(
      env,
      env[OAUTH_TOKEN_VARIABLE]
        ? [OAUTH_TOKEN_VARIABLE]
        : login.length && !env.ANTHROPIC_BASE_URL
          ? []
          : API_KEY_VARIABLES,
    );
    const copyConsoleLogin = () => copyUserConfig(state, '.claude.json', (all) => pickDefined(all, ['primaryApiKey']));
    const files = isEmpty(keys) ? (login.length ? login : copyConsoleLogin()) : [];
    return {
      env: {
        ...keys,
        ...pickDefined(env, ['ANTHROPIC_BASE_URL', 'ANTHROPIC_CUSTOM_HEADERS']),
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      },
      files,
      hosts: env.ANTHROPIC_BASE_URL && !files.length ? [] : getVendor('anthropic').hosts,
      missing:
        isEmpty(keys) && !files.length
          ? `Run "claude setup-token" and set ${OAUTH_TOKEN_VARIABLE}, or set ANTHROPIC_API_KEY. Members cannot open the keychain.`
          : undefined,
    };
  },

  buildArguments: ({ member, sandboxed, writes, session, dollars }) =>
    [
      ['-p', '--output-format', 'json', '--model', member.model],
      // Ignore the repository's hooks, MCP servers and endpoints.
      ['--setting-sources', 'user', '--strict-mcp-config'],
      ['--permission-mode', writes ? 'acceptEdits' : 'dontAsk'],
      includeIf(sandboxed, '--allowedTools', 'Bash'),
      includeIf(member.effort, '--effort', member.effort),
      includeIf(dollars, '--max-budget-usd', String(dollars)),
      includeIf(session, '--resume', session),
      includeIf(member.kind === 'specialist', '--no-session-persistence'),
    ].flat(),

  parseOutput: parseResultEvent,

  async addServer({ name, command }) {
    // `mcp add` fails if the server exists, and `mcp remove` fails if it does not.
    await runConfigCommand('claude', ['mcp', 'remove', '--scope', 'user', name]).catch(() => {});
    await runConfigCommand('claude', ['mcp', 'add', '--scope', 'user', name, '--', ...command]);
    return path.join(process.env.CLAUDE_CONFIG_DIR || resolveHomePath(), '.claude.json');
  },
};
