import { FixproofError } from '../../common/errors.ts';
import { INTEGRATIONS } from '../../integrations/registry.ts';
import { PROVIDER_DEFINITIONS } from '../../models/providers.ts';
import { ADAPTERS } from '../../team/adapters/registry.ts';
import { findTeamFile } from '../../team/find-team.ts';
import { printOutput } from '../output.ts';
import type { McpOptions } from './tool.ts';

const TIMEOUT_SECONDS = 3600;

/** The environment variables that the server reads, in addition to the models' keys and endpoints. */
const FORWARDED_VARIABLES =
  `FIXPROOF_HOME FIXPROOF_CONFIG XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME HTTPS_PROXY HTTP_PROXY NO_PROXY
  NODE_EXTRA_CA_CERTS SSH_AUTH_SOCK CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CONFIG_DIR
  CODEX_API_KEY CODEX_HOME CURSOR_API_KEY AI_GATEWAY_API_KEY`.split(/\s+/);

/** Registers the server for all repositories. It uses the directory in which the host starts it. */
export async function installServer(host: string | undefined, options: McpOptions): Promise<void> {
  const adapter = ADAPTERS.get(host?.toLowerCase().replace(/^claude-?code$/, 'claude') ?? '');
  if (!adapter?.addServer) {
    const hosts = [...ADAPTERS].flatMap(([name, known]) => ('addServer' in known ? name : []));
    throw new FixproofError('usage', `Name the host, as in: fixproof mcp install ${hosts.join('|')}`);
  }
  const { team, sandbox, repoPath } = options;
  if (team) await findTeamFile(repoPath, team)?.parse();
  const command = [
    process.execPath,
    process.argv[1] as string,
    'mcp',
    ...(team ? ['--team', team] : []),
    ...(repoPath === process.cwd() ? [] : ['--repo-path', repoPath]),
    ...(sandbox ? [] : ['--no-sandbox']),
  ];
  const modelVariables = Object.values(PROVIDER_DEFINITIONS).flatMap(({ keyVariable, urlVariable, cloud }) =>
    [keyVariable ?? [], urlVariable ?? [], cloud?.variables ?? []].flat(),
  );
  const integrationVariables = INTEGRATIONS.flatMap(({ forwardedVariables }) => forwardedVariables);
  const variables = [...modelVariables, ...integrationVariables, ...FORWARDED_VARIABLES];
  const file = await adapter.addServer({ name: 'fixproof', command, timeoutSeconds: TIMEOUT_SECONDS, variables });
  printOutput(
    options,
    { host: adapter.program, file, command },
    () => `Added to ${file}. Restart ${adapter.program} to use it.`,
  );
}
