import { describeLastRefusal } from '../../agent/history.ts';
import { type AgentSession, ModelRefusal, runTurn } from '../../agent/loop.ts';
import { acceptTextToolCalls } from '../../agent/text-tool-calls.ts';
import type { ModelStep } from '../../config/sections/models.ts';
import { GUARDRAIL } from '../../guard/guardrails.ts';
import type { Journal } from '../../journal/journal.ts';
import { findReachedLimit } from '../../journal/limits.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import { connectModel } from '../../models/connect.ts';
import type { Model } from '../../models/model.ts';
import type { Frontend } from '../engine/frontend.ts';
import type { Gates } from '../engine/gates.ts';
import { getCurrentExecution } from '../engine/step-journal.ts';
import { Halt } from '../engine/transition.ts';
import type { ProjectContext } from '../project/project-context.ts';
import type { StepTurn } from './step-turn.ts';
import type { TeamLoader } from './team-loader.ts';

interface StepModelsOptions {
  journal: Journal;
  gates: Gates;
  team: TeamLoader;
  frontend: Frontend;
  signal: AbortSignal;
  getRepository: () => RunRepository;
  loadProject: () => Promise<ProjectContext>;
  /** Called when a request has connected, so that background work does not delay it. */
  onConnect: () => void;
}

export const isEnglish = (language: string): boolean => /^en(glish|[-_]\w+)?$/i.test(language.trim());

/** Sends the steps' turns to their configured models, within the run's limits. */
export class StepModels {
  private readonly options: StepModelsOptions;

  constructor(options: StepModelsOptions) {
    this.options = options;
  }

  /**
   * Runs `turn` with the model of `step`. A refusal by the model is thrown as a `Halt`, so a caller that isolates
   * attempts or findings with `isRecoverableHalt` loses only one of them.
   */
  async ask<Result>(step: ModelStep, turn: StepTurn): Promise<Result> {
    const { journal, team, frontend, signal, loadProject, onConnect } = this.options;
    const { language } = await loadProject();
    const session: AgentSession = {
      journal,
      signal,
      checkLimits: (count) => this.checkLimits(count),
      onConnect,
      onPartialText: (text) => frontend.onPartialText?.(journal.id, text),
    };
    // The user may choose another model while the turn waits at a gate.
    let connection: { key: string; model: Promise<Model> } | undefined;
    const getModel = () => {
      const key = JSON.stringify(frontend.settings.models[step]);
      if (connection?.key !== key) connection = { key, model: this.connect(step).then(acceptTextToolCalls) };
      return connection.model;
    };
    const { tools, member } = await team.extendTurn(step, turn);
    try {
      return await runTurn<Result>(session, {
        ...turn,
        tools,
        id: turn.id ?? String(getCurrentExecution(journal.state).number),
        model: async () => member ?? getModel(),
        system: isEnglish(language) ? turn.system : `${turn.system}\nWrite whatever people will read in ${language}.`,
      });
    } catch (error) {
      throw error instanceof ModelRefusal ? new Halt({ outcome: 'needs-person', reason: error.message }) : error;
    }
  }

  private async connect(step: ModelStep): Promise<Model> {
    const { journal, frontend, getRepository } = this.options;
    if (!journal.state.request.replay) return connectModel(frontend.settings.models[step], frontend);
    const { createSampleModel } = await import('../../models/sample.ts');
    return createSampleModel(getRepository().root, step);
  }

  /** Opens a gate for each limit that the run has reached. Returns the user's reply text, if any. */
  private async checkLimits(repeatCount: number): Promise<string | undefined> {
    const { journal, gates, frontend, loadProject } = this.options;
    const { limits } = await loadProject();
    const getCounters = () => ({ repeatCount, backlogDollars: frontend.getBacklogDollars?.() ?? 0 });
    for (let limit; (limit = findReachedLimit(journal.state, limits, getCounters()));) {
      const extensionCount = journal.state.extensions?.[limit.name] ?? 0;
      const { text } = await gates.confirm(`${limit.name}-${extensionCount}`, {
        kind: 'limit',
        rule: GUARDRAIL.runLimits,
        title: `${limit.reason} Continue?`,
        detail: [
          limit.name === 'repeats' && describeLastRefusal(journal.events),
          'The work so far is kept. Continuing allows the same amount again.',
        ]
          .filter(Boolean)
          .join('\n'),
      });
      journal.record({ extensions: { ...journal.state.extensions, [limit.name]: extensionCount + 1 } });
      if (text) return text;
    }
    gates.withdrawStaleGate('limit');
    return undefined;
  }
}
