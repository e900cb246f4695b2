import path from 'node:path';
import { type MemberAdapter, isEmpty, parseJsonObjects, pickDefined, includeIf } from './adapter.ts';
import { resolveHomePath, readJsonConfig } from './user-files.ts';
import { getVendor } from './vendors.ts';

interface OutputEvent {
  type?: string;
  finishReason?: string;
  text?: string;
  message?: string;
  usage?: Partial<Record<`${'input' | 'output' | 'cacheRead' | 'cacheWrite'}Tokens` | 'totalCost', number>>;
}

interface Providers {
  lastUsedProvider: string;
  providers: Record<string, { settings?: { baseUrl?: string } }>;
}

const SETTINGS_DIRECTORY = '.cline/data/settings';
/** Providers whose login is stored in another provider's entry. */
const LOGIN_PROVIDERS: Record<string, string> = { 'cline-pass': 'cline' };

export const cline: MemberAdapter = {
  program: 'cline',
  installHint: 'npm install -g cline',
  canResume: false,
  efforts: ['none', 'low', 'medium', 'high', 'xhigh'],

  resolveAccess(_call, env) {
    const data = env.CLINE_DATA_DIR || path.join(env.CLINE_DIR || resolveHomePath('.cline'), 'data');
    const source = path.join(data, 'settings', 'providers.json');
    const all = readJsonConfig<Providers>(source);
    const name = all.lastUsedProvider ?? 'cline';
    const providers = pickDefined(all.providers, [name, LOGIN_PROVIDERS[name] ?? name]);
    const keys = pickDefined(env, getVendor(name).variables);
    const endpoint = providers[name]?.settings?.baseUrl;
    return {
      env: { ...keys, CLINE_TELEMETRY_DISABLED: '1', CLINE_NO_AUTO_UPDATE: '1' },
      files: [
        ...(isEmpty(providers)
          ? []
          : [{ path: `${SETTINGS_DIRECTORY}/providers.json`, source, content: { ...all, providers } }]),
        {
          path: `${SETTINGS_DIRECTORY}/global-settings.json`,
          content: { telemetryOptOut: true, autoUpdateEnabled: false },
        },
      ],
      hosts: endpoint ? [endpoint] : getVendor(name).hosts,
      missing: isEmpty(providers) && isEmpty(keys) ? 'Run "cline auth".' : undefined,
    };
  },

  buildArguments: ({ member, writes }) =>
    [
      ['--json', '-m', member.model],
      writes ? ['--auto-approve', 'true'] : ['--plan'],
      includeIf(member.effort, '--thinking', member.effort),
      // Cline appends standard input to the prompt argument, which is required.
      'Your task follows.',
    ].flat(),

  parseOutput(stdout) {
    const events = parseJsonObjects<OutputEvent>(stdout);
    const finalEvent = events.findLast(({ type }) => type === 'run_result' || type === 'error');
    const {
      totalCost,
      inputTokens = 0,
      outputTokens,
      cacheReadTokens = 0,
      cacheWriteTokens = 0,
    } = finalEvent?.usage ?? {};
    const uncached = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
    return {
      ...(finalEvent?.finishReason === 'completed'
        ? { text: finalEvent.text?.replace(/^Submission recorded \([^)]*\): /, '') }
        : { error: finalEvent?.message || finalEvent?.text || finalEvent?.finishReason }),
      spent: { inputTokens: uncached, cacheReadTokens, cacheWriteTokens, outputTokens, costUsd: totalCost },
    };
  },
};
