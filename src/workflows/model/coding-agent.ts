import { verifyEvidence } from '../../agent/evidence.ts';
import type { PromptName } from '../../agent/playbook.ts';
import { wrapInTag } from '../../agent/prompts.ts';
import { createCodingAgentAnswerTools } from '../../agent/tools/answer-tools.ts';
import { createCommandTool } from '../../agent/tools/command-tool.ts';
import { isRecord } from '../../agent/tools/coerce-arguments.ts';
import { createReadTools, createWriteTools } from '../../agent/tools/file-tools.ts';
import type { MessageBlock, ToolCallBlock } from '../../common/message.ts';
import { isTestPath } from '../../common/test-paths.ts';
import { decodeLeniently } from '../../common/text/decode.ts';
import { GUARDRAIL } from '../../guard/guardrails.ts';
import { evaluateAction } from '../../guard/policy.ts';
import type { AgentStop, CodingAgentAnswer } from '../../journal/schema/answers.ts';
import type { Evidence, Investigation } from '../../journal/schema/resolve.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { FixSummary } from '../../journal/schema/shared.ts';
import type { BranchState } from '../../journal/state.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import type { ChangeGuard } from '../change/guardrails.ts';
import { describeStagedChange } from '../change/staged-change.ts';
import type { StepJournal } from '../engine/step-journal.ts';
import { Halt } from '../engine/transition.ts';
import { formatInstructionFile } from '../project/instructions.ts';
import type { ProjectContext } from '../project/project-context.ts';
import type { CommandConsent } from '../resources/command-consent.ts';
import type { RunCommands } from '../resources/run-commands.ts';
import { type RunStages, WORK_STAGE } from '../resources/run-stages.ts';
import type { McpTools } from './mcp-tools.ts';
import type { StepModels } from './step-models.ts';
import { createTestTool } from './test-tool.ts';

const MAX_EVIDENCE_ATTEMPTS = 3;

/** What the coding agent is to work on. */
export interface CodingTask {
  /** Selects the system prompt from the playbook. */
  promptName: PromptName;
  /** Builds the first message of a conversation. `brief` requests the shortest useful form. */
  buildContext(brief: boolean): Promise<MessageBlock[]>;
  /** Sent after the context, each once in a conversation. */
  prompts?: string[];
  /** Returns the paths that the context concerns, which select the project's instructions. */
  listPaths?(): Promise<string[]>;
  /** Called before `findings` is accepted. Throws a `FileRefusal` to make the model try again. */
  checkFindings?(): Promise<void>;
  /** Accept `done` even if no file was edited. */
  allowsNoChange?: boolean;
  /** Cache the first request. Leave unset if one reply usually completes the task, because cache writes cost extra. */
  shouldCache?: true;
}

export interface CodingAssignment {
  conversation: string;
  task: CodingTask;
  /** Defaults to `WORK_STAGE`. Each of several attempts has its own stage. */
  stageName?: string;
  feedback: string | undefined;
}

interface CodingAgentOptions {
  journal: StepJournal<BranchState>;
  models: StepModels;
  stages: RunStages;
  commands: RunCommands;
  consent: CommandConsent;
  guard: ChangeGuard;
  mcpTools: McpTools;
  signal: AbortSignal;
  loadProject: () => Promise<ProjectContext>;
}

const listCallPaths = (calls: ToolCallBlock[]): string[] =>
  calls
    .flatMap(({ input }) => (isRecord(input) ? [input.path, input.to] : []))
    .filter((path) => typeof path === 'string');

/** The model that investigates and fixes. Both phases have the same tool list, so they share a prompt cache. */
export class CodingAgent {
  private readonly options: CodingAgentOptions;

  constructor(options: CodingAgentOptions) {
    this.options = options;
  }

  /** Only tests can be edited. Throws a `Halt` if the model stops or refuses. */
  async requestInvestigation(assignment: CodingAssignment): Promise<Investigation> {
    const answer = await this.runPhase('investigate', assignment);
    if (!('findings' in answer)) throw new Error('The investigate turn ended without a `findings` answer.');
    return answer.findings;
  }

  /** Records the edits in the journal as the model makes them. Throws a `Halt` if the model stops or refuses. */
  async requestFix(assignment: CodingAssignment): Promise<FixSummary> {
    const answer = await this.runPhase('fix', assignment);
    if (!('fix' in answer)) throw new Error('The fix turn ended without a `done` answer.');
    return answer.fix;
  }

  private async runPhase(phase: 'investigate' | 'fix', assignment: CodingAssignment): Promise<CodingAgentAnswer> {
    const { conversation, stageName = WORK_STAGE, feedback, task } = assignment;
    const { models, commands, consent, guard, signal, loadProject } = this.options;
    const [{ playbook }, trees, { createDependencyTools }] = await Promise.all([
      loadProject(),
      this.options.stages.getTrees(),
      import('./dependency-tool.ts'),
    ]);
    const files = guard.createGuardedFiles(stageName, { readOnly: phase === 'investigate', isWritable: isTestPath });
    const getShell = commands.createShellProvider(stageName);

    async function getApprovedShell(command: string) {
      const refusal = await consent.checkModelCommand(command);
      if (refusal) throw new FileRefusal(refusal);
      return getShell(command);
    }

    const answer = await models.ask<CodingAgentAnswer>(phase, {
      conversation,
      system: playbook[task.promptName],
      tools: [
        ...createReadTools(files),
        ...createWriteTools(files),
        createCommandTool(files, getApprovedShell, signal),
        ...((await commands.hasTests()) ? [createTestTool(this.options, stageName)] : []),
        ...createDependencyTools({
          projects: await commands.getProjects(),
          paths: await trees.readEntries(trees.baseTree),
          isInvestigating: phase === 'investigate',
          consent,
          getFiles: files,
          getShell,
          signal,
        }),
        ...(await this.options.mcpTools.listTools()),
        ...createCodingAgentAnswerTools({
          phase,
          checkEvidence: async (evidence) => {
            const verified = await this.checkEvidence(evidence);
            if (Array.isArray(verified)) await task.checkFindings?.();
            return verified;
          },
          hasChange: async () => task.allowsNoChange || this.hasEdits(stageName),
        }),
      ],
      buildOpening: (brief) => task.buildContext(brief),
      getInstructions: (calls) => this.getInstructions(task, calls),
      prompt: feedback,
      runsPendingCalls: phase === 'fix' && !feedback,
      answerToolName: phase === 'fix' ? '`done`' : '`findings`',
      shouldCache: task.shouldCache,
      userMessages: 'handle',
      stage: { name: stageName, files },
      checkpoint: async () =>
        phase === 'fix' || (await this.hasEdits(stageName)) || this.options.journal.state.change
          ? this.createCheckpoint(stageName)
          : {},
    });
    if (!('stop' in answer)) return answer;
    const { why, reason, questions } = answer.stop;
    throw new Halt({ outcome: why === 'no-change-needed' ? 'nothing-to-do' : 'needs-person', reason, questions });
  }

  private async getInstructions(task: CodingTask, calls: ToolCallBlock[]): Promise<string[]> {
    const { journal, loadProject } = this.options;
    const changedPaths = journal.state.change?.files.map(({ path }) => path) ?? [];
    const paths = [...((await task.listPaths?.()) ?? []), ...changedPaths, ...listCallPaths(calls)];
    const files = await (await loadProject()).getInstructions(paths);
    return [...files.map((file) => wrapInTag('project', formatInstructionFile(file))), ...(task.prompts ?? [])];
  }

  private async hasEdits(stageName: string): Promise<boolean> {
    const stage = await this.options.stages.getStage(stageName);
    return (await stage.snapshot()) !== (this.options.journal.state.floor ?? stage.trees.baseTree);
  }

  private async createCheckpoint(stageName: string): Promise<RunData> {
    const stage = await this.options.stages.getStage(stageName);
    const tree = await stage.snapshot();
    if (stageName !== WORK_STAGE) return { attempts: { ...this.options.journal.state.attempts, [stageName]: tree } };
    return { change: await describeStagedChange(stage.trees, tree) };
  }

  /** Verifies each quote against the base commit. The model stops after `MAX_EVIDENCE_ATTEMPTS` failed checks. */
  private async checkEvidence(claimed: Evidence[]): Promise<Evidence[] | AgentStop> {
    const { journal, stages, loadProject } = this.options;
    const [trees, { policy }] = await Promise.all([stages.getTrees(), loadProject()]);
    const cited = claimed.map((item) => ({ ...item, path: item.path.replace(/^\.\//, '') }));
    const readablePaths = cited
      .map(({ path }) => path)
      .filter((path) => evaluateAction({ kind: 'read', path }, policy).verdict === 'allow');
    const files = await trees.readMany(trees.baseTree, readablePaths);
    const verified = cited.map((item) =>
      verifyEvidence(item, decodeLeniently(files.get(item.path) ?? Buffer.alloc(0))),
    );
    if (verified.every((item) => item !== undefined)) return verified;

    const unverified = cited.filter((_, index) => !verified[index]).map(({ path, line }) => `${path}:${line}`);
    const reason = `The code quoted for ${unverified.join(', ')} is not in the repository.`;
    journal.append({
      type: 'guarded',
      action: 'cite evidence',
      verdict: 'deny',
      rule: GUARDRAIL.requiredEvidence,
      reason,
    });
    if (
      journal.state.guarded.filter(({ rule }) => rule === GUARDRAIL.requiredEvidence).length < MAX_EVIDENCE_ATTEMPTS
    ) {
      throw new FileRefusal(`${reason} Quote the file exactly.`);
    }
    return {
      why: 'needs-clarification',
      reason,
      questions: ['Where in the code does this happen, or how can it be reproduced?'],
    };
  }
}
