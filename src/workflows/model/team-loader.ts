import { FixproofError } from '../../common/errors.ts';
import { memoizeAsync } from '../../common/memoize.ts';
import type { ModelStep } from '../../config/sections/models.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import { describeUntrustedTeamFile, findTeamFile, TEAM_FILE_PATH } from '../../team/find-team.ts';
import type { RunTeam, RunTeamOptions } from './run-team.ts';
import type { StepTurn, TurnParticipants } from './step-turn.ts';

/** Loads the run's team on first use. A run without a team never imports `RunTeam`. */
export class TeamLoader {
  private readonly getRepository: () => RunRepository;
  private readonly options: RunTeamOptions;

  constructor(getRepository: () => RunRepository, options: RunTeamOptions) {
    this.getRepository = getRepository;
    this.options = options;
  }

  async extendTurn(step: ModelStep, turn: StepTurn): Promise<TurnParticipants> {
    const { journal, settings } = this.options;
    if (journal.state.request.replay) return turn;
    const team = await this.loadTeam();
    if (typeof team !== 'string') return team.extendTurn(step, turn);
    // Every step is checked, so that the error occurs before the first model request.
    const assignment = Object.entries(settings.models).find(([, { provider }]) => provider === 'member');
    if (!assignment) return turn;
    const [stepName, { model }] = assignment;
    throw new FixproofError('bad-config', `The ${stepName} step is given to the member ${model}. ${team}`);
  }

  /** Resolves to the team, or to the reason why the run has none. */
  private readonly loadTeam = memoizeAsync(async (): Promise<RunTeam | string> => {
    const { journal, loadProject, reportProgress } = this.options;
    const { root, foreign: isFork } = this.getRepository();
    const file = findTeamFile(root, journal.state.request.team);
    if (!file) return `There is no ${TEAM_FILE_PATH}; name a team file with --team.`;
    if (isFork || !file.isTrusted) {
      const reason = isFork
        ? 'Members do not work on a fork’s code, which could read their credentials.'
        : describeUntrustedTeamFile(file);
      reportProgress(`The team is not used. ${reason}`);
      return reason;
    }
    const [{ RunTeam }, team] = await Promise.all([import('./run-team.ts'), file.parse()]);
    const runTeam = new RunTeam(team, (await loadProject()).limits, this.options);
    runTeam.validateStepAssignments();
    return runTeam;
  });
}
