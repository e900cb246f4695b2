import { type MemberAdapter, isEmpty, parseJsonObjects, pickDefined, includeIf } from './adapter.ts';
import {
  runConfigCommand,
  copyUserConfig,
  resolveHomePath,
  readJsonConfig,
  readOptionalText,
  updateJsonFile,
} from './user-files.ts';
import { getVendor } from './vendors.ts';

interface Result {
  final_output?: string;
  output?: string;
  error?: string;
  exit_code?: number;
  session_id?: string;
  usage?: { input_tokens?: number | null; output_tokens?: number | null };
}

const GATEWAY = { file: 'auth.json', vendor: 'vercel' };
const SUBSCRIPTIONS: Record<string, typeof GATEWAY> = {
  codex: { file: 'chatgpt-auth.json', vendor: 'openai' },
  grok: { file: 'grok-auth.json', vendor: 'xai' },
};

export const fx: MemberAdapter = {
  program: 'fx',
  installHint: 'https://fx.sh',
  canResume: true,
  efforts: [],

  resolveAccess(_call, env) {
    const settings = pickDefined(readJsonConfig(resolveHomePath('.fx', 'settings.json')), [
      'provider',
      'credential_source',
    ]);
    const route = SUBSCRIPTIONS[String(settings.provider)] ?? GATEWAY;
    const stored = { AI_GATEWAY_API_KEY: readOptionalText(resolveHomePath('.fx', 'api-key'))?.trim() ?? '' };
    const keys =
      route === GATEWAY ? pickDefined({ ...stored, ...env }, ['AI_GATEWAY_API_KEY', 'VERCEL_OIDC_TOKEN']) : {};
    const files = copyUserConfig(resolveHomePath('.fx', route.file), `.fx/${route.file}`);
    return {
      env: keys,
      files: [...files, { path: '.fx/settings.json', content: settings }],
      hosts: getVendor(route.vendor).hosts,
      missing: isEmpty(keys) && !files.length ? 'Run "fx login", or set AI_GATEWAY_API_KEY.' : undefined,
    };
  },

  buildArguments: ({ member, writes, session }) =>
    [
      ['ask', '--json', '--model', member.model],
      includeIf(writes, '--auto'),
      includeIf(session, '--resume-id', session),
      includeIf(member.kind === 'specialist', '--no-save'),
    ].flat(),

  parseOutput(stdout) {
    const { final_output, output, error, exit_code, session_id, usage } = parseJsonObjects<Result>(stdout).at(-1) ?? {};
    return {
      ...(exit_code ? { error: error || output || `exit code ${exit_code}` } : { text: final_output ?? output }),
      session: session_id || undefined,
      spent: { inputTokens: usage?.input_tokens ?? 0, outputTokens: usage?.output_tokens ?? 0 },
    };
  },

  async addServer({ name, command, timeoutSeconds }) {
    await runConfigCommand('fx', ['mcp', 'add', name, ...command]);
    return updateJsonFile(resolveHomePath('.fx', 'mcp.json'), [
      [['mcp', name, 'operation_timeout_ms'], timeoutSeconds * 1000],
    ]);
  },
};
