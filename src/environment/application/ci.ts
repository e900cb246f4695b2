import type { SetupCommand } from '../../config/sections/environment.ts';
import type { CiJob, ContainerService } from '../../languages/shared/ci-jobs.ts';
import { splitCommandChain } from '../../languages/shared/command-chain.ts';
import type { Variables } from '../../sandbox/command-environment.ts';
import { findImageServer } from './containers.ts';
import { filterVariables } from './dotenv.ts';

const TEST_COMMAND_PATTERN = /\b(\w*tests?|rspec|tox|nox|jest|mocha|phpunit|pest|verify|coverage)\b/;
const SETUP_COMMAND_PATTERN =
  /migrat|alembic|prestart|\bseed|\b(db|database|schema)[:_ -](setup|prepare|create|push|load|schema|init|reset|test)|\b(psql|createdb|flyway|liquibase|dbmate|goose)\b|\bmysql .*(<|-e)/;
/** Commands that need the network or the CI system, or that only check something. */
const UNUSABLE_COMMAND_PATTERN =
  /\$\{\{|\b(docker|sudo|curl|wget|install|makemigrations|lint|check|until|while|pytest|rollback|downgrade)\b/;
const CREATE_DATABASE_PATTERN = /createdb|create (database|user|role)/i;
const COMPOSE_COMMAND_PATTERN = /\bdocker[ -]compose\b.*\bup\b/;
const SECONDARY_JOB_PATTERN = /e2e|playwright|cypress|selenium|deploy|release|publish|docker|bench|nightly|schedule/i;
/** The project's virtualenv is already on PATH. */
const VIRTUALENV_RUNNER_PATTERN = /\b(uv|poetry|pipenv|pdm) run (--(frozen|locked|no-sync) )*(?!-)/;

/** What the CI job that runs the tests provides for them. */
export interface CiEnvironment {
  file: string;
  services: ContainerService[];
  variables: Variables;
  setup: SetupCommand[];
}

const isSetupCommand = (command: string) =>
  SETUP_COMMAND_PATTERN.test(command) && !UNUSABLE_COMMAND_PATTERN.test(command);

const isTestCommand = (command: string) =>
  TEST_COMMAND_PATTERN.test(command) && !isSetupCommand(command) && !/\b(install|docker|cp|mkdir)\b/.test(command);

/** Fixproof has already created the databases and users that the variables name. */
const adaptSetupCommand = (command: string) =>
  command.replace(VIRTUALENV_RUNNER_PATTERN, '') + (CREATE_DATABASE_PATTERN.test(command) ? ' || true' : '');

/** Returns undefined if `job` runs no tests. */
function readJobEnvironment({ file, services, steps }: CiJob): CiEnvironment | undefined {
  const commands = steps.flatMap((step) => splitCommandChain(step.run).map((command) => ({ command, step })));
  const testIndex = commands.findIndex(({ command }) => isTestCommand(command));
  if (testIndex < 0) return undefined;
  const setup = commands.slice(0, testIndex).filter(({ command }) => isSetupCommand(command));
  const declared = [...setup, commands[testIndex]].flatMap((entry) => Object.entries(entry?.step.variables ?? {}));
  // The port that GitHub assigns to a service is replaced later, with every other port of that service.
  const variables = declared.map(([name, value]) => [
    name,
    value.replace(/\$\{\{\s*job\.services\.\w+\.ports\D+(\d+)[^}]*}}/, '$1'),
  ]);
  return {
    file,
    services: services.filter(({ image }) => findImageServer(image)),
    variables: filterVariables(Object.fromEntries(variables) as Variables, (_name, value) => !/\$[{(A-Z]/.test(value)),
    setup: setup.map(({ command, step }) => ({ path: step.directory, run: adaptSetupCommand(command) })),
  };
}

/**
 * Returns the environment of the main test job that starts servers. If there is none, returns the variables on which
 * all test jobs agree, because the others select a variant of the tests.
 */
export function selectCiEnvironment(jobs: CiJob[]): CiEnvironment | undefined {
  const isSecondary = ({ file, name }: CiJob) => Number(SECONDARY_JOB_PATTERN.test(`${file} ${name}`));
  const candidates = jobs
    .toSorted((a, b) => isSecondary(a) - isSecondary(b))
    .flatMap((job) => {
      const environment = readJobEnvironment(job);
      return environment ? { job, environment } : [];
    });
  const withServers = candidates.find(
    ({ job, environment }) =>
      environment.services.length || job.steps.some(({ run }) => COMPOSE_COMMAND_PATTERN.test(run)),
  );
  if (withServers) return withServers.environment;
  const [first, ...others] = candidates.filter(({ job }) => !isSecondary(job)).map(({ environment }) => environment);
  const isShared = (name: string, value: string) => others.every(({ variables }) => variables[name] === value);
  return first && { ...first, variables: filterVariables(first.variables, isShared) };
}
