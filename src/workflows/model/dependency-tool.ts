import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod/mini';
import type { GuardedFilesProvider } from '../../agent/tools/file-tools.ts';
import { type AgentTool, defineTool } from '../../agent/tools/tool.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import { formatCommand } from '../../environment/projects.ts';
import { joinPath, listAncestors, type Project, quoteArgument } from '../../languages/project.ts';
import { LANGUAGES } from '../../languages/registry.ts';
import type { Shell } from '../../sandbox/shell.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import type { CommandConsent } from '../resources/command-consent.ts';

const TIMEOUT_MS = 300_000;
const MAX_OUTPUT_CHARS = 2000;
/** A registry's package name with an optional version. It excludes options, local paths and URLs. */
const PACKAGE_PATTERN = /^@?\w[\w./[\],-]*(?:[@<>=~!][\w.^~<>=!*,+-]+)?$/;

interface DependencyToolOptions {
  projects: Project[];
  /** The files of the base commit. */
  paths: ReadonlyMap<string, unknown>;
  isInvestigating: boolean;
  consent: CommandConsent;
  getFiles: GuardedFilesProvider;
  getShell: (command: string) => Promise<Shell>;
  signal: AbortSignal;
}

function getAddCommand(
  { language, directory, install }: Project,
  paths: ReadonlyMap<string, unknown>,
  isDev: boolean,
): string | undefined {
  const hasFile = (name: string) => listAncestors(directory).some((ancestor) => paths.has(joinPath(ancestor, name)));
  return LANGUAGES.find(({ name }) => name === language)?.getAddCommand?.({
    installCommand: install?.command ?? '',
    hasFile,
    isDev,
  });
}

/** Returns the tool that adds packages, or no tool if no project has a supported package manager. */
export function createDependencyTools(options: DependencyToolOptions): AgentTool[] {
  const { paths, consent, getFiles, getShell, signal } = options;
  const projects = options.projects.filter((project) => getAddCommand(project, paths, false));
  if (!projects.length) return [];
  const labels = projects.map(({ directory, ecosystem }) => `${directory} (${ecosystem})`);
  const shape = {
    packages: z.array(z.string().check(z.regex(PACKAGE_PATTERN, 'must be a package name'))).check(z.minLength(1)),
    dev: z.optional(z.boolean()),
  };
  const tool = defineTool<{ packages: string[]; dev?: boolean; project?: string }>({
    name: 'add_packages',
    description: 'Add dependencies and update the lock file. Needs approval.',
    input: projects.length > 1 ? z.object({ ...shape, project: z.optional(z.string()) }) : z.object(shape),
    parameters: {
      type: 'object',
      required: ['packages'],
      properties: {
        packages: { type: 'array', items: { type: 'string' } },
        dev: { type: 'boolean' },
        ...(projects.length > 1 && { project: { type: 'string' } }),
      },
    },
    effect: 'writes',
    describe: ({ packages }) => `Adding ${packages.join(', ')}`,
    async run({ packages, dev = false, project: label }) {
      if (options.isInvestigating) throw new FileRefusal('Give your `findings` first.');
      const [project, ...others] = projects.filter(
        ({ directory }, index) => label === undefined || label === directory || label === labels[index],
      );
      if (!project || others.length)
        throw new FileRefusal(`Set \`project\` to one of: ${truncateMiddle(labels.join(', '), MAX_OUTPUT_CHARS)}`);
      const command = [getAddCommand(project, paths, dev), ...packages.map(quoteArgument)].join(' ');
      const refusal = await consent.checkAddCommand(formatCommand(project.directory, command));
      if (refusal) throw new FileRefusal(refusal);

      const shell = await getShell(command);
      const { stage } = shell;
      const treeBefore = await stage.snapshot();
      const { exitCode, stdout, stderr } = await shell.run(command, {
        cwd: project.directory,
        env: project.install?.env,
        network: true,
        timeoutMs: TIMEOUT_MS,
        signal,
      });
      if (exitCode !== 0) {
        await stage.restore(treeBefore);
        const output = await redactSecrets(stripVTControlCharacters(`${stdout.toString()}${stderr.toString()}`));
        throw new FileRefusal(
          `${command} failed, and nothing was added:\n${truncateMiddle(output.trim(), MAX_OUTPUT_CHARS)}`,
        );
      }
      const report = await (await getFiles()).checkCommandChanges(treeBefore);
      const { listNewDependencies } = await import('../../proof/change/dependencies.ts');
      consent.recordApprovedDependencies(await listNewDependencies(stage.trees, await stage.snapshot(), treeBefore));
      return report;
    },
  });
  return [tool];
}
