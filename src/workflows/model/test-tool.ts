import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { type AgentTool, defineTool } from '../../agent/tools/tool.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import type { RunCommands } from '../resources/run-commands.ts';
import type { RunStages } from '../resources/run-stages.ts';

const TIMEOUT_SECONDS = 300;

/** Creates the tool that runs chosen tests of `stageName` as a proof would, on the prover's stage. */
export const createTestTool = (
  { stages, commands }: { stages: RunStages; commands: RunCommands },
  stageName: string,
): AgentTool =>
  defineTool({
    name: 'test',
    description: 'Run test files, to investigate. Not needed before `done`.',
    input: z.object({ files: z.array(z.string()).check(z.minLength(1)), title: z.optional(z.string()) }),
    effect: 'reads',
    describe: ({ files }) => `Testing ${files.join(', ')}`,
    async run({ files: paths, title }) {
      const stage = await stages.getStage(stageName);
      const tree = await stage.snapshot();
      const entries = await stage.trees.readEntries(tree);
      const files = paths.map((file) => file.replace(/^\.\//, ''));
      const missingFile = files.find((file) => !entries.has(file));
      if (missingFile !== undefined) throw new FileRefusal(`${missingFile} is not a file of the repository.`);

      const [{ formatTestReport }, { encodeImage }, report] = await Promise.all([
        import('../../proof/execution/test-report.ts'),
        import('../../common/image.ts'),
        commands.runTests(
          tree,
          { files, ...(title && { titles: [title] }) },
          { timeoutSeconds: TIMEOUT_SECONDS, installsNewDependencies: true },
        ),
      ]);
      return {
        text: [formatTestReport(report), ...report.screenshots.map(({ name }) => `Screenshot: ${name}`)].join('\n'),
        images: report.screenshots.flatMap(({ file }) => encodeImage(readFileSync(file))),
      };
    },
  });
