import path from 'node:path';
import type { LanguageEnvironment, LanguageSetup, SetupContext } from '../languages/shared/environment.ts';
import { removeUrlCredentials } from '../languages/shared/user-settings.ts';
import type { VariableRequest, Variables } from '../sandbox/command-environment.ts';
import { toStagePath } from '../sandbox/search-path.ts';
import { findProgramDirectories } from './dependencies/installed.ts';
import { ENVIRONMENTS, mergeEnvironmentRecords } from './registry.ts';
import type { ToolSelection } from './tool-selection.ts';
import { getToolchainVariables } from './toolchains.ts';

function createNamePattern(select: (environment: LanguageEnvironment) => RegExp | undefined): RegExp {
  const sources = ENVIRONMENTS.flatMap((environment) => select(environment)?.source ?? []);
  return new RegExp(`^(${sources.join('|')})$`, 'i');
}

// These are allow lists, because no list of secret variable names could be complete.
const INHERITED_VARIABLE_PATTERN = createNamePattern((environment) => environment.inheritedVariablePattern);
const FILE_VARIABLE_PATTERN = createNamePattern((environment) => environment.fileVariablePattern);
const REGISTRY_VARIABLE_PATTERN = createNamePattern((environment) => environment.registryVariablePattern);
const PROXY_VARIABLE_PATTERN = /^(HTTPS?|ALL|NO)_PROXY$/i;

const pickUserVariables = (isIncluded: (name: string) => boolean): Variables =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => isIncluded(name))) as Variables;

const pickMatchingVariables = (pattern: RegExp) => pickUserVariables((name) => pattern.test(name));

const joinSearchPath = (...entries: (string | undefined)[]) => entries.filter(Boolean).join(path.delimiter);

/** Returns the paths, such as certificate bundles, that inherited variables name and commands must be able to read. */
export const listInheritedFiles = (): string[] =>
  Object.values(pickMatchingVariables(FILE_VARIABLE_PATTERN)).filter((file) => path.isAbsolute(file));

/** Returns the user's variables that cannot hold a secret, and the fixed variables of every language. */
function getBaseVariables(hasNetwork: boolean): Variables {
  const registries = Object.entries(pickMatchingVariables(REGISTRY_VARIABLE_PATTERN));
  return {
    ...pickMatchingVariables(INHERITED_VARIABLE_PATTERN),
    ...pickMatchingVariables(FILE_VARIABLE_PATTERN),
    ...(hasNetwork && pickMatchingVariables(PROXY_VARIABLE_PATTERN)),
    ...Object.fromEntries(registries.map(([name, value]) => [name, removeUrlCredentials(value)])),
    ...getToolchainVariables(),
    ...mergeEnvironmentRecords((environment) => environment.variables),
    ...(!hasNetwork && mergeEnvironmentRecords((environment) => environment.offlineVariables)),
  };
}

/** Returns the complete environment of one command. */
export function buildVariables(
  { cwd, hasNetwork, temporaryDirectory, defaults = {}, overrides, passedNames }: VariableRequest,
  { checkoutRoot, stageRoot }: Pick<SetupContext, 'checkoutRoot' | 'stageRoot'>,
  setups: LanguageSetup[],
  tools: ToolSelection,
): Variables {
  const variables: Variables = { ...getBaseVariables(hasNetwork), TMPDIR: temporaryDirectory };
  for (const setup of setups) Object.assign(variables, setup.getVariables?.(variables));
  const { PATH, ...toolVariables } = tools.getVariables(path.relative(stageRoot, cwd).replaceAll(path.sep, '/') || '.');
  const passedVariables = pickUserVariables((name) => passedNames.includes(name));
  Object.assign(variables, toolVariables, defaults, passedVariables, overrides);
  // Reporters are loaded through these two, which must not displace the application's values.
  for (const [name, separator] of Object.entries({ NODE_OPTIONS: ' ', PYTHONPATH: path.delimiter }))
    if (defaults[name] && overrides[name]) variables[name] += separator + defaults[name];
  variables.PATH = joinSearchPath(
    overrides.PATH,
    ...findProgramDirectories(stageRoot, cwd),
    ...(PATH ?? '').split(path.delimiter).map((directory) => toStagePath(directory, checkoutRoot, stageRoot)),
  );
  for (const [name, directory] of setups.flatMap((setup) => Object.entries(setup.appendedSearchPaths ?? {})))
    variables[name] = joinSearchPath(variables[name], directory);
  return variables;
}
