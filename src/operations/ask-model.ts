import { type AgentSession, type AgentTurn, ModelRefusal, runTurn } from '../agent/loop.ts';
import { FixproofError } from '../common/errors.ts';
import { memoizeAsync } from '../common/memoize.ts';
import { JOURNAL_FORMAT } from '../journal/constants.ts';
import type { RunEvent, RunEventBody } from '../journal/schema/events.ts';
import { reduceRunState, type RunState } from '../journal/state.ts';
import { connectModel, type ModelAccess } from '../models/connect.ts';

interface AskModelOptions {
  access: ModelAccess;
  repoPath: string;
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

const MAX_REQUESTS = 12;

class RequestLimitReached extends Error {}

/** Creates a journal that exists only in memory, for a conversation that is not part of a run. */
function createMemoryJournal({ repoPath, onProgress }: AskModelOptions): AgentSession['journal'] {
  const events: RunEvent[] = [];
  let state: RunState | undefined;
  const append = (...bodies: RunEventBody[]) => {
    for (const body of bodies) {
      const event = { at: Date.now(), ...body };
      events.push(event);
      state = reduceRunState(state, event);
      if (event.type === 'progress') onProgress(event.text);
    }
  };
  const request = { workflow: 'resolve', ticket: '', repoPath, autonomy: 'full-auto', deliver: 'branch' } as const;
  append({ type: 'started', format: JOURNAL_FORMAT, run: '', request, steps: [] });
  return {
    events,
    get state() {
      return state as RunState;
    },
    append,
    refresh() {},
    subscribe: () => () => {},
  };
}

/** Runs `turn` with the model of the fix step, outside a run. Resolves to undefined after `MAX_REQUESTS` requests. */
export async function askModel<Result>(
  turn: Omit<AgentTurn, 'id' | 'model'>,
  options: AskModelOptions,
): Promise<Result | undefined> {
  const { access, signal } = options;
  const journal = createMemoryJournal(options);
  const checkLimits = () =>
    journal.state.usage.requests < MAX_REQUESTS
      ? Promise.resolve(undefined)
      : Promise.reject(new RequestLimitReached());
  const model = memoizeAsync(() => connectModel(access.settings.models.fix, access));
  try {
    return await runTurn<Result>({ journal, signal, checkLimits, onConnect() {} }, { ...turn, id: '1', model });
  } catch (error) {
    if (error instanceof RequestLimitReached) return undefined;
    throw error instanceof ModelRefusal ? new FixproofError('model', error.message) : error;
  }
}
