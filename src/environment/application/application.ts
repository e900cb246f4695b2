import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../../common/errors.ts';
import { registerConfiguredSecrets } from '../../common/secrets/configured-secrets.ts';
import { decodeLeniently } from '../../common/text/decode.ts';
import type { RepositoryConfig, Settings } from '../../config/schema.ts';
import type { EnvironmentConfig, ServiceConfig, SetupCommand } from '../../config/sections/environment.ts';
import type { Trees } from '../../git/trees.ts';
import type { Policy } from '../../guard/patterns.ts';
import type { Variables } from '../../sandbox/command-environment.ts';
import type { Service } from '../services/server.ts';
import { getServer } from '../services/servers.ts';
import { describeMissingTools, selectTools } from '../tool-selection.ts';
import { findUnknownReference, redirectConnections } from './connections.ts';
import { type DetectedEnvironment, detectEnvironment, isExportable } from './detect.ts';
import { filterVariables, isPrivateValue, parseDotenv } from './dotenv.ts';
import { createEmptySetup, readSavedSetup, type SavedSetup } from './saved-setup.ts';

/** What a repository's tests need besides its files and dependencies. Values may contain `${postgres.url}`. */
export interface Application {
  services: Service[];
  variables: Variables;
  /** Run after the servers have started with fresh data. */
  setup: SetupCommand[];
  /** Files that are generated from an example while a command runs, by path. */
  dotenvFiles: Record<string, Variables>;
  /** Secret files that are copied from the checkout while a command runs. */
  allowedFiles: string[];
  /** The values in `allowedFiles` that are masked in all output. */
  secrets: string[];
  allowedPorts: number[];
  /** Patterns of ignored files to copy from the checkout. */
  include: string[];
  /** A message for each pinned tool that is not installed. */
  missingTools: string[];
  /** The files from which the rest was detected. */
  sources: string[];
}

export interface ApplicationOptions {
  config: RepositoryConfig;
  policy: Policy;
  settings: Pick<Settings['sandbox'], 'allowNetwork'>;
  /** The code comes from a fork, so it gets nothing from the checkout or this machine. */
  isUntrusted?: boolean;
  /** Replaces the setup that is saved for the repository. */
  saved?: SavedSetup;
}

/** A shorter value cannot be masked without damaging ordinary text. */
const MIN_MASKED_LENGTH = 4;

const NOTHING_DETECTED: DetectedEnvironment = {
  services: [],
  variables: {},
  dotenvFiles: {},
  testVariableNames: [],
  setup: [],
  sources: [],
};

/** Each field comes from the first of `candidates` that sets it. */
function createService(name: string, candidates: ServiceConfig[], isDetected: boolean): Service {
  const entries = candidates
    .filter((candidate) => candidate.name === name)
    .flatMap((candidate) => Object.entries(candidate));
  const fields = Object.fromEntries(entries.filter(([, value]) => value !== undefined).reverse());
  const defaults = getServer({ name, ...fields })?.defaults ?? { port: 0, user: '', password: '', database: '' };
  return { name, ...defaults, ...fields, isDetected };
}

function resolveServices(configured: EnvironmentConfig['services'], detected: ServiceConfig[]): Service[] {
  const selected = configured?.map((entry) => (typeof entry === 'string' ? { name: entry } : entry)) ?? detected;
  const names = new Set(selected.map(({ name }) => name));
  return [...names].map((name) => createService(name, [...selected, ...detected], !configured));
}

/** Returns the variables of those `files` that are dotenv files, and registers the secrets of all of them. */
function readAllowedFiles(root: string, files: string[]): Variables {
  const variables: Variables = {};
  for (const file of files) {
    const bytes = fs.readFileSync(path.join(root, file));
    registerConfiguredSecrets(file, bytes.toString());
    if (/(^|[/.])env(\.|$)/.test(file)) Object.assign(variables, parseDotenv(bytes));
  }
  return variables;
}

function listSecrets(variables: Variables, detected: DetectedEnvironment): string[] {
  const examples = Object.values(detected.dotenvFiles).flatMap((values) => Object.values(values));
  return Object.entries(variables)
    .filter(([, value]) => !examples.includes(value))
    .flatMap(([name, value]) =>
      [value, /:\/\/[^:/]*:(.+)@/.exec(value)?.[1] ?? ''].filter((text) => isPrivateValue(name, text)),
    )
    .filter((value) => value.length >= MIN_MASKED_LENGTH);
}

function assertKnownReferences(variables: Variables, services: Service[]): void {
  for (const [name, value] of Object.entries(variables)) {
    const reference = findUnknownReference(value, services);
    if (!reference) continue;
    throw new FixproofError(
      'bad-config',
      `environment.variables.${name}: ${reference} must name one of environment.services, and one of url, host, port, user, password and database.`,
    );
  }
}

/** Combines the configuration, the user's saved setup and what the base commit declares, in that order of precedence. */
export async function resolveApplication(trees: Trees, options: ApplicationOptions): Promise<Application> {
  const { config, policy, settings, isUntrusted } = options;
  const stored = options.saved ?? readSavedSetup(trees.root);
  const saved = isUntrusted ? { ...createEmptySetup(), environment: stored.environment } : stored;
  const configured = { ...saved.environment, ...config.environment };
  // With `allowNetwork`, detected variables would direct the tests and migrations to the user's own servers.
  const usesOwnServers = settings.allowNetwork && !configured.services;
  const detected = usesOwnServers ? NOTHING_DETECTED : await detectEnvironment(trees, trees.baseTree, policy);

  const candidates = resolveServices(configured.services, detected.services);
  const services = candidates.filter(({ isDetected, port }) => !isDetected || !saved.allowedPorts.includes(port));
  const runsDetectedSetup = services.length === candidates.length && services.some(({ name }) => name !== 'redis');
  const setup = configured.setup ?? (runsDetectedSetup ? detected.setup : []);

  const allowedFiles = saved.allowedFiles.filter((file) => fs.existsSync(path.join(trees.root, file)));
  const privateVariables = readAllowedFiles(trees.root, allowedFiles);
  const isExported = (name: string) => isExportable(name) && !detected.testVariableNames.includes(name);
  const configuredVariables = Object.fromEntries(
    Object.entries({ ...saved.environment.variables, ...config.environment.variables }).map(([name, value]) => [
      name,
      String(value),
    ]),
  );
  assertKnownReferences(configuredVariables, services);

  const declaredVariables = { ...detected.variables, ...filterVariables(privateVariables, isExported) };
  const variables = { ...redirectConnections(declaredVariables, services), ...configuredVariables };
  const createDotenv = (example: Variables) => ({
    ...redirectConnections(example, services),
    ...filterVariables(variables, (name) => name in example),
  });
  const examples = Object.entries(detected.dotenvFiles).filter(([file]) => !allowedFiles.includes(file));
  const worktreeInclude = decodeLeniently(
    (await trees.read(trees.baseTree, '.worktreeinclude')) ?? Buffer.alloc(0),
  ).split(/\r\n?|\n/);
  return {
    services,
    variables,
    setup: setup.map((command) => (typeof command === 'string' ? { path: '.', run: command } : command)),
    dotenvFiles: Object.fromEntries(examples.map(([file, example]) => [file, createDotenv(example)])),
    allowedFiles,
    secrets: listSecrets(privateVariables, detected),
    allowedPorts: saved.allowedPorts.filter((port) => !services.some((service) => service.port === port)),
    include: isUntrusted
      ? []
      : [...worktreeInclude, ...(configured.include ?? [])].filter((line) => /^[^#\s]/.test(line)),
    missingTools: await describeMissingTools((await selectTools(trees)).getPins('.')),
    sources: [...new Set(detected.sources)],
  };
}
