import { existsSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import which from 'which';
import { type MemberAdapter, isEmpty, parseJsonObjects, pickDefined, includeIf } from './adapter.ts';
import { copyUserConfig, resolveHomePath, readJsonConfig, updateJsonFile } from './user-files.ts';
import { getVendor } from './vendors.ts';

interface OutputEvent {
  type?: string;
  sessionID?: string;
  part?: {
    text?: string;
    cost?: number;
    tokens?: { input: number; output: number; reasoning?: number; cache?: { read: number; write: number } };
  };
  error?: { name?: string; data?: { message?: string } };
}

interface Config {
  provider?: Record<string, { options?: { baseURL?: string } }>;
}

const DISABLED_FEATURES = ['AUTOUPDATE', 'LSP_DOWNLOAD', 'PROJECT_CONFIG', 'CLAUDE_CODE'];
/** The hosts of OpenCode's model catalog. */
const CATALOG_HOSTS = ['models.dev', 'models.opencode.ai'];
/** These providers need no credentials. */
const KEYLESS_PROVIDERS = ['opencode', 'ollama', 'lmstudio'];

const getConfigPaths = ({ XDG_CONFIG_HOME }: NodeJS.ProcessEnv) =>
  ['opencode.json', 'opencode.jsonc'].map((name) =>
    path.join(XDG_CONFIG_HOME || resolveHomePath('.config'), 'opencode', name),
  );

/** `opencode run` rejects every permission prompt, and by default a rejection ends the turn with no answer. */
const createPermissionConfig = (sandboxed: boolean, { PATH }: NodeJS.ProcessEnv) => ({
  experimental: { continue_loop_on_deny: true },
  permission: {
    ...(sandboxed && { external_directory: 'allow' }),
    // These tools would download ripgrep, which the sandbox blocks. Without them, the model searches with the shell.
    ...(sandboxed && !which.sync('rg', { nothrow: true, path: PATH }) && { grep: 'deny', glob: 'deny' }),
  },
});

export const opencode: MemberAdapter = {
  program: 'opencode',
  installHint: 'npm install -g opencode-ai',
  canResume: true,
  efforts: 'any',

  resolveAccess({ member, sandboxed }, env) {
    const [name = ''] = member.model.split('/');
    const configs = [...getConfigPaths(env), env.OPENCODE_CONFIG ?? ''].map((file) => readJsonConfig<Config>(file));
    configs.push((parse(env.OPENCODE_CONFIG_CONTENT ?? '') ?? {}) as Config);
    const provider = configs.findLast((config) => config.provider?.[name])?.provider?.[name];
    const referencedVariables = [...JSON.stringify(provider ?? {}).matchAll(/\{env:(\w+)\}/g)].map(
      ([, variable = '']) => variable,
    );
    const keys = pickDefined(env, [...getVendor(name).variables, ...referencedVariables]);
    const login = path.join(env.XDG_DATA_HOME || resolveHomePath('.local', 'share'), 'opencode', 'auth.json');
    const files = copyUserConfig(login, '.local/share/opencode/auth.json', (all) => pickDefined(all, [name]));
    const config = {
      share: 'disabled',
      snapshot: false,
      provider: provider && { [name]: provider },
      ...createPermissionConfig(sandboxed, env),
    };
    const isSignedIn = provider || files.length || !isEmpty(keys) || KEYLESS_PROVIDERS.includes(name);
    const endpoint = provider?.options?.baseURL;
    return {
      env: { ...keys, ...Object.fromEntries(DISABLED_FEATURES.map((feature) => [`OPENCODE_DISABLE_${feature}`, '1'])) },
      files: [...files, { path: '.config/opencode/opencode.json', content: config }],
      hosts: [
        ...(endpoint && !files.length ? [] : getVendor(name).hosts),
        ...(env.OPENCODE_DISABLE_MODELS_FETCH ? [] : CATALOG_HOSTS),
        endpoint ?? '',
      ],
      missing: isSignedIn
        ? undefined
        : `Run "opencode auth login" for ${name}, or set ${getVendor(name).variables[0]}.`,
    };
  },

  buildArguments: ({ member, writes, session }) =>
    [
      ['run', '--format', 'json', '-m', member.model],
      // Without `--title`, OpenCode makes an extra request to generate one.
      session ? ['--session', session] : ['--title', member.id],
      ['--agent', writes ? 'build' : 'plan'],
      includeIf(member.effort, '--variant', member.effort),
    ].flat(),

  parseOutput(stdout) {
    const events = parseJsonObjects<OutputEvent>(stdout);
    const lastStep = events.slice(events.findLastIndex(({ type }) => type === 'step_start') + 1);
    const failure = lastStep.findLast(({ type }) => type === 'error')?.error;
    const steps = events.flatMap(({ type, part }) => (type === 'step_finish' && part ? part : []));
    const sumSteps = (select: (step: (typeof steps)[number]) => number | undefined) =>
      steps.reduce((sum, step) => sum + (select(step) ?? 0), 0);
    return {
      text: lastStep.flatMap(({ type, part }) => (type === 'text' ? (part?.text ?? []) : [])).join('\n'),
      error: failure?.data?.message ?? failure?.name,
      session: events.find(({ sessionID }) => sessionID)?.sessionID,
      spent: {
        inputTokens: sumSteps(({ tokens }) => tokens?.input),
        cacheWriteTokens: sumSteps(({ tokens }) => tokens?.cache?.write),
        cacheReadTokens: sumSteps(({ tokens }) => tokens?.cache?.read),
        outputTokens: sumSteps(({ tokens }) => tokens?.output) + sumSteps(({ tokens }) => tokens?.reasoning),
        costUsd: sumSteps(({ cost }) => cost),
      },
    };
  },

  async addServer({ name, command, timeoutSeconds }) {
    const files = getConfigPaths(process.env);
    const server = { type: 'local', command, enabled: true, timeout: timeoutSeconds * 1000 };
    return updateJsonFile(files.findLast(existsSync) ?? (files[0] as string), [[['mcp', name], server]]);
  },
};
