import * as z from 'zod/mini';
import type { AgentTurn } from '../../agent/loop.ts';
import { buildSection } from '../../agent/prompts.ts';
import { defineTool, ToolAnswer } from '../../agent/tools/tool.ts';
import { FixproofError } from '../../common/errors.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import { environmentSchema } from '../../config/sections/environment.ts';
import { summarizeApplication } from '../../environment/application/describe.ts';
import type { SetupConfig } from '../../environment/application/saved-setup.ts';
import type { Trees } from '../../git/trees.ts';
import { isSecretFile } from '../../guard/secret-files.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import { inspectSetup, type Verification, type VerificationOptions, verifyTests } from './verify-tests.ts';

/** Either a configuration with which more tests pass, or why there is none. */
export type SetupProposal = { config: SetupConfig; verification: Verification } | { reason: string };

const MAX_ATTEMPTS = 3;
const MAX_FILE_CHARS = 6000;
const MAX_OUTPUT_CHARS = 4000;
const MAX_LISTED_FILES = 150;
const MAX_OPENING_FILES = 6;
const SETUP_FILE_PATTERN =
  /^(AGENTS\.md|CONTRIBUTING\.md|README\.md|Makefile|justfile|package\.json|\.env\.example|(docker-)?compose\.ya?ml|\.gitlab-ci\.yml|\.github\/workflows\/.*(ci|test).*)$/i;

/** It has no install command, because that would give the network to a command that nobody has approved. */
const proposalSchema = z.strictObject({
  environment: z._default(environmentSchema, {}),
  projects: z._default(
    z.array(
      z.strictObject({
        path: z._default(z.string(), '.'),
        build: z.optional(z.string()),
        test: z.optional(z.string()),
      }),
    ),
    [],
  ),
});

/** Creates the turn in which a model looks for a configuration that improves on `current`. Code verifies each one. */
export async function createProposalTurn(
  trees: Trees,
  options: VerificationOptions,
  current: Verification,
): Promise<Pick<AgentTurn, 'conversation' | 'tools' | 'buildOpening' | 'answerToolName' | 'shouldCache'>> {
  const { policy, application, commands } = await inspectSetup(trees, options);
  const files = (await trees.listFiles(trees.baseTree)).filter((file) => !isSecretFile(file, policy));
  const readFile = async (file: string) => {
    const bytes = files.includes(file) && (await trees.read(trees.baseTree, file));
    if (!bytes) throw new FileRefusal(`${file} is not a readable file of the repository.`);
    return truncateMiddle(bytes.toString(), MAX_FILE_CHARS);
  };

  let attemptCount = 0;
  async function verifyProposal(config: SetupConfig): Promise<ToolAnswer> {
    const verification = await verifyTests(trees, { ...options, saved: { ...options.saved, ...config } }).catch(
      (error: unknown) => {
        throw error instanceof FixproofError && error.code === 'bad-config' ? new FileRefusal(error.message) : error;
      },
    );
    if (verification.passedCount > current.passedCount)
      return new ToolAnswer({ config, verification } satisfies SetupProposal);
    const summary = verification.results.join(' ');
    if (++attemptCount >= MAX_ATTEMPTS)
      return new ToolAnswer({ reason: `No proposal made more tests pass. ${summary}` });
    throw new FileRefusal(
      `No more tests pass than before. ${summary}\n${truncateMiddle(verification.output, MAX_OUTPUT_CHARS)}`,
    );
  }

  return {
    conversation: 'setup',
    answerToolName: '`propose` or `give_up`',
    shouldCache: true,
    tools: [
      defineTool({
        name: 'read',
        description: 'Read a file.',
        input: z.object({ path: z.string() }),
        effect: 'reads',
        describe: ({ path }) => `Reading ${path}`,
        run: ({ path }) => readFile(path),
      }),
      defineTool({
        name: 'propose',
        description:
          'Run the tests with this configuration. `setup` commands run after the services start; `include` lists ignored files to copy; `projects` replaces detected commands.',
        input: proposalSchema,
        effect: 'answers',
        describe: () => 'Verifying the proposed configuration',
        run: verifyProposal,
      }),
      defineTool({
        name: 'give_up',
        description: 'Say what the user must install or allow.',
        input: z.object({ reason: z.string() }),
        effect: 'answers',
        run: (answer) => new ToolAnswer(answer),
      }),
    ],
    async buildOpening() {
      const found = [...summarizeApplication(application).map((row) => row.join(': ')), ...commands];
      const shallowFiles = files
        .toSorted((a, b) => a.split('/').length - b.split('/').length)
        .slice(0, MAX_LISTED_FILES);
      const setupFiles = files.filter((file) => SETUP_FILE_PATTERN.test(file)).slice(0, MAX_OPENING_FILES);
      const contents = await Promise.all(setupFiles.map(async (file) => `${file}:\n${await readFile(file)}`));
      return [
        ...buildSection('detected', found.join('\n')),
        ...buildSection('failures', truncateMiddle(current.output, MAX_OUTPUT_CHARS)),
        ...buildSection('files', [shallowFiles.join('\n'), ...contents].join('\n\n')),
      ];
    },
  };
}

/** Returns `config` as the lines to add to `.fixproof/config.yaml`. */
export async function formatSetupConfig({ environment, projects }: SetupConfig): Promise<string> {
  const { default: yaml } = await import('yaml');
  return yaml
    .stringify({ ...(Object.keys(environment).length && { environment }), ...(projects.length && { projects }) })
    .trimEnd();
}
