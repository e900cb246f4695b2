import * as z from 'zod/mini';
import { createMemberModel, TAKE_CHANGES_TOOL } from '../../agent/member-model.ts';
import { type AgentTool, defineTool } from '../../agent/tools/tool.ts';
import { FixproofError } from '../../common/errors.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import type { Settings } from '../../config/schema.ts';
import type { ModelStep } from '../../config/sections/models.ts';
import { findReachedLimit, type RunLimits } from '../../journal/limits.ts';
import { isDiagnosing } from '../../journal/selectors/diagnosis.ts';
import type { RunState } from '../../journal/state.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import { buildConsultationPrompt, consultationSchema, describeMember } from '../../team/consultation.ts';
import { MemberDispatcher, type MemberResult } from '../../team/dispatcher.ts';
import type { MemberRequest } from '../../team/invocation.ts';
import type { Member, Team } from '../../team/member.ts';
import { resolveStepMember } from '../../team/step-member.ts';
import type { StepJournal } from '../engine/step-journal.ts';
import type { ProjectContext } from '../project/project-context.ts';
import type { CommandConsent } from '../resources/command-consent.ts';
import type { RunCommands } from '../resources/run-commands.ts';
import type { RunStages } from '../resources/run-stages.ts';
import type { StepTurn, TurnParticipants, TurnStage } from './step-turn.ts';

const LIMIT_CHECK_INTERVAL_MS = 1000;
const MAX_CONSULTATION_CHARS = 30_000;

export interface RunTeamOptions {
  journal: StepJournal<RunState>;
  stages: RunStages;
  commands: RunCommands;
  consent: CommandConsent;
  settings: Pick<Settings, 'models' | 'sandbox'>;
  signal: AbortSignal;
  loadProject: () => Promise<ProjectContext>;
  reportProgress: (text: string) => void;
}

type StepMemberRequest = Omit<MemberRequest, 'writes'>;

const formatMemberName = ({ id, runner, model }: Member) => `${id} (${runner} ${model})`;

/** Connects a team to one run: a member either replaces a step's model, or is a tool that the model consults. */
export class RunTeam {
  private readonly dispatcher = new MemberDispatcher();
  private readonly team: Team;
  private readonly limits: RunLimits;
  private readonly options: RunTeamOptions;

  constructor(team: Team, limits: RunLimits, options: RunTeamOptions) {
    this.team = team;
    this.limits = limits;
    this.options = options;
  }

  /** Throws if `settings.models` assigns a step to a member that cannot run it. */
  validateStepAssignments(): void {
    for (const [step, model] of Object.entries(this.options.settings.models)) {
      if (model.provider === 'member') resolveStepMember(this.team, step, model);
    }
  }

  async extendTurn(step: ModelStep, turn: StepTurn): Promise<TurnParticipants> {
    const model = this.options.settings.models[step];
    const { stage, conversation } = turn;
    if (model.provider !== 'member') {
      if (!stage) return { tools: turn.tools };
      const consultTools = this.team.members.map((member) => this.createConsultTool(member, step, conversation, stage));
      return { tools: [...turn.tools, ...consultTools] };
    }
    const member = resolveStepMember(this.team, step, model);
    const answerTools = turn.tools.filter(({ effect }) => effect === 'answers');
    return {
      tools: stage ? [...answerTools, this.createApplyChangesTool(stage)] : answerTools,
      member: createMemberModel({
        name: formatMemberName(member),
        conversation,
        instructions: (await this.options.loadProject()).playbook.member,
        ask: (request) => this.runStepWithMember(member, step, stage, request),
      }),
    };
  }

  private async runStepWithMember(
    member: Member,
    step: ModelStep,
    stage: TurnStage | undefined,
    request: StepMemberRequest,
  ): Promise<MemberResult> {
    const { journal } = this.options;
    const result = await this.callMember(member, step, stage, request).catch((error: unknown) => {
      throw error instanceof FileRefusal ? new FixproofError('sandbox', error.message) : error;
    });
    // A call that ended at a limit keeps its changes, and the model loop opens the limit's gate.
    if (result.outcome === 'answered' || result.outcome === 'cancelled') return result;
    const usage = { ...journal.state.usage, costUsd: journal.state.usage.costUsd + result.usage.costUsd };
    if (this.getReachedLimitName({ ...journal.state, usage }) === 'dollars') return result;
    journal.append({ type: 'used', model: formatMemberName(member), usage: result.usage });
    throw new FixproofError('model', result.text);
  }

  private createApplyChangesTool(stage: TurnStage): AgentTool {
    return defineTool({
      name: TAKE_CHANGES_TOOL,
      description: '',
      input: z.object({ tree: z.string() }),
      effect: 'writes',
      run: async ({ tree }) => {
        const { report, isComplete } = await this.applyMemberChanges(stage, tree);
        // The member's answer describes all its changes, so it must answer again if the guard reverted any.
        if (!isComplete) throw new FileRefusal(report);
        return 'OK';
      },
    });
  }

  private async applyMemberChanges(
    { name, files }: TurnStage,
    tree: string,
  ): Promise<{ report: string; isComplete: boolean }> {
    const stage = await this.options.stages.getStage(name);
    const treeBefore = await stage.snapshot();
    await stage.restore(tree);
    const report = await (await files()).checkCommandChanges(treeBefore);
    return { report, isComplete: (await stage.snapshot()) === tree };
  }

  private createConsultTool(member: Member, step: ModelStep, conversation: string, stage: TurnStage): AgentTool {
    return defineTool({
      name: `ask_${member.id}`,
      description: describeMember(member),
      input: consultationSchema,
      effect: member.readOnly ? 'reads' : 'writes',
      describe: ({ task }) => `Asking ${member.id}: ${task}`,
      run: async (input) => {
        if (this.getReachedLimitName()) throw new FileRefusal('The run has reached a limit.');
        const request = {
          conversation: `consulted in ${conversation}`,
          buildPrompt: () => buildConsultationPrompt(input),
        };
        const result = await this.callMember(member, step, stage, request).catch((error: unknown) => {
          // A consultation is optional, so a member that is not set up fails the tool call, not the run.
          const isSetupError =
            error instanceof FixproofError && ['not-found', 'auth', 'bad-config'].includes(error.code);
          throw isSetupError ? new FileRefusal(error.message) : error;
        });
        this.options.journal.append({ type: 'used', model: formatMemberName(member), usage: result.usage });
        if (result.outcome !== 'answered') throw new FileRefusal(result.text);
        const applied = result.after === result.before ? undefined : await this.applyMemberChanges(stage, result.after);
        const parts = [truncateMiddle(result.text, MAX_CONSULTATION_CHARS), result.note, applied?.report];
        return parts.filter(Boolean).join('\n\n');
      },
    });
  }

  private getReachedLimitName(state = this.options.journal.state): string | undefined {
    return findReachedLimit(state, this.limits, { repeatCount: 0, backlogDollars: 0 })?.name;
  }

  private async callMember(
    member: Member,
    step: ModelStep,
    stage: TurnStage | undefined,
    request: StepMemberRequest,
  ): Promise<MemberResult> {
    const { journal, stages, commands, consent, settings, signal, loadProject, reportProgress } = this.options;
    const refusal = await consent.checkModelCommand(
      `the member ${formatMemberName(member)}, and whatever it chooses to run`,
    );
    if (refusal) throw new FileRefusal(refusal);
    const { policy } = await loadProject();
    const currentTree = stage ? await (await stages.getStage(stage.name)).snapshot() : journal.state.change?.tree;
    const timeLimit = new AbortController();
    // One call makes many requests that the model loop does not see, so the time limits are polled.
    const timer = setInterval(() => {
      if (/minutes/i.test(this.getReachedLimitName() ?? '')) timeLimit.abort();
    }, LIMIT_CHECK_INTERVAL_MS);
    try {
      const result = await this.dispatcher.call(this.team, member, {
        ...request,
        writes: step === 'fix' || (step === 'investigate' && isDiagnosing(journal.state)),
        dollars: this.limits.dollars * (1 + (journal.state.extensions?.dollars ?? 0)) - journal.state.usage.costUsd,
        // Classification needs no dependencies.
        openStage: async (name) =>
          step === 'classify' ? stages.getStage(name) : (await commands.createShellWithDependencies(name)).stage,
        async prepareStage({ stage: memberStage }) {
          const tree = currentTree ?? memberStage.trees.baseTree;
          await memberStage.restore(tree);
          return tree;
        },
        sandboxed: await consent.isSandboxed(),
        policy,
        sandbox: settings.sandbox,
        signal,
        limitSignal: timeLimit.signal,
        onProgress: reportProgress,
      });
      if (result.note) reportProgress(`${member.id}: ${result.note}`);
      return result;
    } finally {
      clearInterval(timer);
    }
  }
}
