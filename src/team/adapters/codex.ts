import path from 'node:path';
import { parse, stringify } from 'smol-toml';
import { FixproofError } from '../../common/errors.ts';
import { type MemberAdapter, isEmpty, type JsonRecord, parseJsonObjects, pickDefined, includeIf } from './adapter.ts';
import {
  runConfigCommand,
  copyUserConfig,
  resolveHomePath,
  readOptionalText,
  replaceFileAtomically,
} from './user-files.ts';
import { getVendor } from './vendors.ts';

interface OutputEvent {
  type?: string;
  thread_id?: string;
  item?: { type?: string; text?: string };
  error?: { message?: string };
  message?: string;
  usage?: { input_tokens?: number; cached_input_tokens?: number; output_tokens?: number };
}

interface Provider {
  base_url?: string;
  env_key?: string;
  env_http_headers?: Record<string, string>;
  requires_openai_auth?: boolean;
}

interface Config extends JsonRecord {
  model_provider?: string;
  openai_base_url?: string;
  model_providers?: Record<string, Provider>;
}

const getConfigPath = ({ CODEX_HOME }: NodeJS.ProcessEnv) =>
  path.join(CODEX_HOME || resolveHomePath('.codex'), 'config.toml');

function readConfig(file: string): Config {
  try {
    return parse(readOptionalText(file) ?? '');
  } catch {
    throw new FixproofError('bad-config', `${file} is not valid TOML. Correct it and try again.`);
  }
}

export const codex: MemberAdapter = {
  program: 'codex',
  installHint: 'npm install -g @openai/codex',
  canResume: true,
  efforts: 'any',
  cumulative: ['inputTokens', 'cacheReadTokens', 'outputTokens'],

  resolveAccess({ member, sandboxed, writes }, env) {
    const userConfig = readConfig(getConfigPath(env));
    const name = userConfig.model_provider ?? 'openai';
    const provider = userConfig.model_providers?.[name];
    const usesOpenAi = provider ? provider.requires_openai_auth : name === 'openai';
    const login = path.join(getConfigPath(env), '..', 'auth.json');
    const files = usesOpenAi ? copyUserConfig(login, '.codex/auth.json') : [];
    const key = env.CODEX_API_KEY || (files.length ? undefined : env.OPENAI_API_KEY);
    const keys = { ...(usesOpenAi && key && { CODEX_API_KEY: key }), ...pickDefined(env, [provider?.env_key ?? '']) };
    const endpoint = userConfig.openai_base_url ?? (usesOpenAi ? env.OPENAI_BASE_URL : undefined);
    // Copy only the provider settings, not the user's MCP servers, hooks or history.
    const config = {
      model_provider: name,
      model_providers: provider && { [name]: provider },
      openai_base_url: endpoint || undefined,
      model_reasoning_effort: member.effort,
      approval_policy: 'never',
      // Sandboxes cannot be nested.
      sandbox_mode: sandboxed ? 'danger-full-access' : writes ? 'workspace-write' : 'read-only',
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      feedback: { enabled: false },
    };
    const needsKey = usesOpenAi || provider?.env_key;
    const help = provider?.env_key ? `Set ${provider.env_key}.` : 'Run "codex login", or set OPENAI_API_KEY.';
    return {
      env: { ...keys, ...pickDefined(env, Object.values(provider?.env_http_headers ?? {})) },
      files: [...files, { path: '.codex/config.toml', content: config, format: stringify }],
      hosts: [...getVendor(usesOpenAi ? 'openai' : name).hosts, provider?.base_url ?? '', endpoint ?? ''],
      missing: needsKey && isEmpty(keys) && !files.length ? help : undefined,
    };
  },

  buildArguments: ({ member, session }) =>
    [
      ['exec', ...includeIf(session, 'resume'), '--json', '--skip-git-repo-check', '-m', member.model],
      includeIf(member.kind === 'specialist', '--ephemeral'),
      includeIf(session, session),
      '-',
    ].flat(),

  parseOutput(stdout) {
    const events = parseJsonObjects<OutputEvent>(stdout);
    // An `error` before the turn completes was a retry.
    const finalEvent = events.findLast(({ type }) => ['turn.completed', 'turn.failed', 'error'].includes(type ?? ''));
    const { input_tokens = 0, cached_input_tokens = 0, output_tokens } = finalEvent?.usage ?? {};
    const lastMessage = events.findLast(
      ({ type, item }) => type === 'item.completed' && item?.type === 'agent_message',
    );
    return {
      ...(finalEvent?.type === 'turn.completed'
        ? { text: lastMessage?.item?.text }
        : { error: finalEvent?.error?.message ?? finalEvent?.message }),
      session: events.find(({ thread_id }) => thread_id)?.thread_id,
      spent: {
        inputTokens: input_tokens - cached_input_tokens,
        cacheReadTokens: cached_input_tokens,
        outputTokens: output_tokens,
      },
    };
  },

  async addServer({ name, command, timeoutSeconds, variables }) {
    await runConfigCommand('codex', ['mcp', 'add', name, '--', ...command]);
    // `codex mcp add` has no options for `tool_timeout_sec` and `env_vars`.
    const file = getConfigPath(process.env);
    const settings = stringify({ tool_timeout_sec: timeoutSeconds, env_vars: variables });
    const table = new RegExp(String.raw`^\[mcp_servers\.${name}\].*\r?\n`, 'm');
    replaceFileAtomically(
      file,
      (readOptionalText(file) ?? '').replace(table, (header) => `${header}${settings.trim()}\n`),
    );
    return file;
  },
};
