import path from 'node:path';
import { tryOrUndefined } from '../../common/files/paths.ts';
import type { SourceTree } from '../project.ts';

type Variables = Record<string, string>;
export type YamlMapping = Record<string, unknown>;

/** A container that a CI job or a Compose file starts. */
export interface ContainerService {
  /** The host name by which other containers reach it. */
  name: string;
  image: string;
  variables: Variables;
  /** As written, such as `5433:5432`. */
  ports: string[];
  command: string;
}

export interface CiStep {
  /** The shell script. It keeps each `${{ … }}` expression that is not a matrix value or a variable. */
  run: string;
  /** Relative to the repository root. */
  directory: string;
  /** Includes those of the job. */
  variables: Variables;
}

export interface CiJob {
  file: string;
  name: string;
  variables: Variables;
  services: ContainerService[];
  steps: CiStep[];
}

const MAX_FILE_CHARS = 2 ** 20;

export const toMapping = (value: unknown): YamlMapping =>
  typeof value === 'object' && value && !Array.isArray(value) ? (value as YamlMapping) : {};

export const toList = (value: unknown): unknown[] => [value ?? []].flat(Infinity);

const toText = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Reads a mapping, or a list of `NAME=value`. */
function toVariables(value: unknown): Variables {
  const entries = Array.isArray(value)
    ? value.map((entry) => /^([^=]+)=(.*)$/s.exec(toText(entry))?.slice(1) ?? [])
    : Object.entries(toMapping(value));
  return Object.fromEntries(entries.filter(([, text]) => typeof text === 'string')) as Variables;
}

/** Parses each of `files`, with every scalar as a string. Invalid YAML gives an empty mapping. */
export async function readYamlFiles(source: SourceTree, files: string[]): Promise<YamlMapping[]> {
  if (!files.length) return [];
  const [{ default: yaml }, texts] = await Promise.all([import('yaml'), source.readFiles(files)]);
  const options = { schema: 'failsafe', merge: true, uniqueKeys: false, logLevel: 'error' } as const;
  return texts.map((text) =>
    toMapping(text.length > MAX_FILE_CHARS ? undefined : tryOrUndefined((): unknown => yaml.parse(text, options))),
  );
}

/** Reads a service in the syntax of Compose, GitHub, GitLab or CircleCI. */
export function parseContainerService(name: string, definition: unknown): ContainerService {
  const fields = toMapping(definition);
  const image = toText(definition) || toText(fields.image) || toText(fields.name);
  const formatPort = (port: unknown) =>
    toText(port) || [toMapping(port).published, toMapping(port).target].map(toText).filter(Boolean).join(':');
  return {
    name: toText(fields.alias) || name || (image.split(':')[0] ?? '').replaceAll('/', '-'),
    image,
    variables: toVariables(fields.env ?? fields.environment ?? fields.variables),
    ports: toList(fields.ports).map(formatPort),
    command: toList(fields.command).map(toText).join(' '),
  };
}

/** Applies `replace` to every string in `value`. */
export function mapStrings(value: unknown, replace: (text: string) => string): unknown {
  if (typeof value === 'string') return replace(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, replace));
  return Object.fromEntries(Object.entries(toMapping(value)).map(([key, item]) => [key, mapStrings(item, replace)]));
}

/** Substitutes the values of the matrix's first combination, and the variables. */
function expandExpressions(job: YamlMapping, workflowVariables: Variables): YamlMapping {
  const { include, ...axes } = toMapping(toMapping(job.strategy).matrix);
  const firstValues = Object.entries(axes).map(([name, values]) => [name, toList(values)[0]]);
  const contexts = {
    matrix: { ...toMapping(toList(include)[0]), ...Object.fromEntries(firstValues) } as YamlMapping,
    env: { ...workflowVariables, ...toVariables(job.env) },
  };
  const expand = (text: string) =>
    text.replace(/\$\{\{\s*((?:matrix|env)\.[\w.-]+)\s*}}/g, (expression, reference: string) => {
      const value = reference.split('.').reduce<unknown>((parent, key) => toMapping(parent)[key], contexts);
      return typeof value === 'string' ? value : expression;
    });
  return toMapping(mapStrings(job, expand));
}

const createStep = (run: unknown, directory: unknown, variables: Variables): CiStep[] =>
  toText(run).trim()
    ? [{ run: toText(run).trim(), directory: path.posix.join(toText(directory), '.').replace(/\/$/, ''), variables }]
    : [];

function parseGitHubWorkflow(workflow: YamlMapping): Omit<CiJob, 'file'>[] {
  const getDefaultDirectory = (owner: YamlMapping) => toMapping(toMapping(owner.defaults).run)['working-directory'];
  return Object.entries(toMapping(workflow.jobs)).map(([name, definition]) => {
    const job = expandExpressions(toMapping(definition), toVariables(workflow.env));
    const variables = { ...toVariables(workflow.env), ...toVariables(job.env) };
    const directory = getDefaultDirectory(job) ?? getDefaultDirectory(workflow);
    return {
      name,
      variables,
      services: Object.entries(toMapping(job.services)).map((entry) => parseContainerService(...entry)),
      steps: toList(job.steps)
        .map(toMapping)
        .flatMap((step) =>
          createStep(step.run, step['working-directory'] ?? directory, { ...variables, ...toVariables(step.env) }),
        ),
    };
  });
}

function parseGitLabPipeline(pipeline: YamlMapping): Omit<CiJob, 'file'>[] {
  const listTemplates = (name: string, descendants: string[]): YamlMapping[] => {
    const job = toMapping(pipeline[name]);
    const parents = toList(job.extends).map(toText);
    return descendants.includes(name)
      ? []
      : [...parents.flatMap((parent) => listTemplates(parent, [...descendants, name])), job];
  };
  return Object.keys(pipeline).flatMap((name) => {
    const templates = [pipeline, toMapping(pipeline.default), ...listTemplates(name, [])];
    const job = Object.assign({}, ...templates) as YamlMapping;
    if (name.startsWith('.') || !job.script) return [];
    const variables = Object.assign({}, ...templates.map((template) => toVariables(template.variables))) as Variables;
    // GitLab passes the job's variables to its services.
    const services = toList(job.services)
      .map((definition) => parseContainerService('', definition))
      .map((service) => ({ ...service, variables: { ...variables, ...service.variables } }));
    const steps = toList([job.before_script, job.script]).flatMap((run) => createStep(run, '.', variables));
    return { name, variables, services, steps };
  });
}

function parseCircleCiConfig(config: YamlMapping): Omit<CiJob, 'file'>[] {
  return Object.entries(toMapping(config.jobs)).map(([name, definition]) => {
    const job = toMapping(definition);
    const [primary, ...services] = toList(job.docker).map((container) =>
      parseContainerService(toText(toMapping(container).name), container),
    );
    const variables = { ...primary?.variables, ...toVariables(job.environment) };
    const steps = toList(job.steps).flatMap((step) => {
      const { run } = toMapping(step);
      const { command = run, working_directory: directory, environment } = toMapping(run);
      return createStep(command, directory, { ...variables, ...toVariables(environment) });
    });
    return { name, variables, services, steps };
  });
}

const CI_FORMATS = [
  { pattern: /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/, parse: parseGitHubWorkflow },
  { pattern: /^\.gitlab-ci\.yml$/, parse: parseGitLabPipeline },
  { pattern: /^\.circleci\/config\.yml$/, parse: parseCircleCiConfig },
];

/** Returns the jobs of the repository's GitHub Actions, GitLab CI and CircleCI files. */
export async function readCiJobs(source: SourceTree): Promise<CiJob[]> {
  const jobLists = CI_FORMATS.map(async ({ pattern, parse }) => {
    const files = source.allPaths.filter((file) => pattern.test(file));
    const documents = await readYamlFiles(source, files);
    return files.flatMap((file, index) => parse(documents[index] ?? {}).map((job) => ({ file, ...job })));
  });
  return (await Promise.all(jobLists)).flat();
}
