import fs from 'node:fs';
import path from 'node:path';
import yaml from 'yaml';
import { decodeLeniently } from '../../common/text/decode.ts';
import { FixproofError } from '../../common/errors.ts';
import { listPathPrefixes } from '../../git/objects.ts';

const CI_SYSTEMS = {
  github: {
    directory: '.github/workflows',
    next: [
      'Add the secret ANTHROPIC_API_KEY.',
      'Add the secret FIXPROOF_TOKEN, a token of an account of Fixproof’s own. Without it, allow Actions to create pull requests; your CI then needs approval on each.',
      'Delete the workflows you do not want. Each one spends money when it starts.',
    ],
  },
  gitlab: {
    directory: '.gitlab',
    next: [
      'Include .gitlab/fixproof.yml from .gitlab-ci.yml with its inputs, as the comment at its top shows.',
      'Add the masked variables ANTHROPIC_API_KEY and GITLAB_TOKEN, for the environment "fixproof".',
      'For @fixproof on merge requests, add the webhook that the job fixproof-revise describes.',
    ],
  },
  azure: {
    directory: '.azure-pipelines',
    next: [
      'Create the variable group "fixproof" with the secret ANTHROPIC_API_KEY.',
      'Create pipelines from fixproof.yml and fixproof-review.yml, and make the second an optional build validation.',
      'Add the stage in fixproof-heal.yml to your CI pipeline.',
      'For @fixproof on pull requests, create a pipeline from fixproof-revise.yml and the webhook that it describes.',
      'Let the build service create branches, contribute, and contribute to pull requests.',
    ],
  },
  jenkins: {
    directory: '.jenkins',
    next: [
      'Add the secret texts "fixproof-anthropic-key" and "fixproof-host-token".',
      'Create a pipeline from .jenkins/Jenkinsfile.fixproof, and name your host’s token variable in it.',
    ],
  },
};

export type CiSystem = keyof typeof CI_SYSTEMS;

export const isCiSystem = (name: string): name is CiSystem => Object.hasOwn(CI_SYSTEMS, name);

/** Accepts no credentials, and no character that is special in YAML, Groovy or a shell. */
const SOURCE_PATTERN = /^(https:\/\/[\w.-]+(?::\d+)?\/((?:[\w.%~-]+\/)*[\w.%~-]+?)(?:\.git)?)\/?[#@]([0-9a-f]{40})$/i;

function parseSource(from: string, system: CiSystem) {
  const [, url, name = '', commit] = SOURCE_PATTERN.exec(from.trim()) ?? [];
  if (!url || !commit) {
    throw new FixproofError(
      'usage',
      '--from takes the HTTPS address of your copy of Fixproof’s repository, with no login, then # and a full commit id. A branch or a tag could be moved.',
    );
  }
  if (system === 'github' && !/^[\w.-]+\/[\w.-]+$/.test(name)) {
    throw new FixproofError(
      'usage',
      'GitHub loads an Action only from OWNER/NAME on its own server. Push a copy there.',
    );
  }
  return { url, name, commit: commit.toLowerCase() };
}

/** Lists the workflows that a push or a pull request triggers. The heal workflow's `workflow_run` must name them. */
function listCiWorkflowNames(root: string): string[] {
  const { directory } = CI_SYSTEMS.github;
  const files = fs.existsSync(path.join(root, directory)) ? fs.readdirSync(path.join(root, directory)) : [];
  const names = files
    .filter((file) => /^(?!fixproof).*\.ya?ml$/.test(file))
    .flatMap((file) => {
      const workflow = yaml.parseDocument(decodeLeniently(fs.readFileSync(path.join(root, directory, file))));
      const name = workflow.get('name');
      const isCi = /"(push|pull_request)"/.test(JSON.stringify(workflow.get('on') ?? ''));
      return isCi ? [typeof name === 'string' ? name : `${directory}/${file}`] : [];
    });
  // GitHub reads the names as patterns, so special characters are escaped.
  return names.length ? [...new Set(names)].map((name) => name.replace(/[*+?![\]\\]/g, '\\$&')) : ['CI'];
}

/** Writes the templates of `system` into the repository at `root`. Existing files are not overwritten. */
export function writeTemplates(root: string, system: CiSystem, from: string) {
  const { directory, next } = CI_SYSTEMS[system];
  const { url, name, commit } = parseSource(from, system);
  const statEntry = (file: string) => fs.lstatSync(path.join(root, file), { throwIfNoEntry: false });
  const obstacle = listPathPrefixes(directory).find((step) => statEntry(step)?.isDirectory() === false);
  if (obstacle) throw new FixproofError('usage', `${obstacle} is a file or a link, but must be a directory.`);
  const values: Record<string, string> = {
    SOURCE_URL: url,
    SOURCE_NAME: name,
    SOURCE_COMMIT: commit,
    CI_WORKFLOWS: system === 'github' ? JSON.stringify(listCiWorkflowNames(root)) : '',
  };
  const templates = path.join(import.meta.dirname, 'templates', system);
  const [written, kept]: [string[], string[]] = [[], []];
  fs.mkdirSync(path.join(root, directory), { recursive: true });
  for (const template of fs.readdirSync(templates)) {
    const file = `${directory}/${template}`;
    const exists = !!statEntry(file);
    (exists ? kept : written).push(file);
    if (exists) continue;
    const text = fs.readFileSync(path.join(templates, template), 'utf8');
    const filled = text.replace(/__([A-Z_]+?)__/g, (whole, key: string) => values[key] ?? whole);
    fs.writeFileSync(path.join(root, file), filled, { flag: 'wx' });
  }
  return { ci: system, written, kept, next };
}
