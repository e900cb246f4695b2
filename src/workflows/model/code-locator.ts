import { buildSection } from '../../agent/prompts.ts';
import type { MessageBlock } from '../../common/message.ts';
import { decodeLeniently } from '../../common/text/decode.ts';
import { formatLocation, truncateMiddle } from '../../common/text/format.ts';
import type { Ticket } from '../../common/ticket.ts';
import { evaluateAction } from '../../guard/policy.ts';
import type { RunRepository, StagedChange } from '../../journal/schema/shared.ts';
import type { TicketContext } from '../../locate/excerpts/compose.ts';
import type { ProjectContext } from '../project/project-context.ts';
import type { RunStages } from '../resources/run-stages.ts';

const MARGIN_LINES = 25;
const MAX_EXCERPTS = 6;
const MAX_EXCERPT_CHARS = 5000;
const MAX_QUERY_CHARS = 20_000;

/** A review finding or a heal failure. */
interface ExcerptLocation {
  path?: string;
  line?: number;
  title?: string;
  name?: string;
  problem?: string;
  message?: string;
}

interface CodeLocatorOptions {
  stages: RunStages;
  /** Rank the files in a worker thread. */
  inWorker?: boolean;
  signal: AbortSignal;
  getRepository: () => RunRepository;
  loadProject: () => Promise<ProjectContext>;
}

/** Finds the code to include in a prompt, so that most tasks need few model requests. */
export class CodeLocator {
  private readonly options: CodeLocatorOptions;
  private ticketContext?: Promise<TicketContext>;

  constructor(options: CodeLocatorOptions) {
    this.options = options;
  }

  /** Lists the candidate files of `ticket` with their definitions. */
  async outlineCandidates(ticket: Ticket): Promise<string> {
    const { locator, root, baseCommit, options } = await this.loadLocator();
    return locator.outlineCandidates(root, baseCommit, ticket, options);
  }

  /** Returns the files and excerpts for the run's ticket, starting with `choices`. The first call's result is reused. */
  getTicketContext(ticket: Ticket, choices?: string[]): Promise<TicketContext> {
    return (this.ticketContext ??= this.locate(ticket, choices));
  }

  /** Returns the code around `locations`. The locator reads only the base commit, so files in `change` are added as staged. */
  async buildExcerptBlocks(locations: ExcerptLocation[], change: StagedChange | undefined): Promise<MessageBlock[]> {
    const { stages, loadProject } = this.options;
    const title = locations.map((location) => location.title ?? location.name).join('\n');
    const lines = locations.map((location) => `${formatLocation(location)} ${location.problem ?? location.message}`);
    const [located, { policy }, trees] = await Promise.all([
      this.locate({ title, body: truncateMiddle(lines.join('\n'), MAX_QUERY_CHARS) }),
      loadProject(),
      stages.getTrees(),
    ]);

    const isMissingOrStale = (path: string) =>
      !located.files.includes(path) || !!change?.files.some((file) => file.path === path);
    const missing = locations.filter(
      ({ path }) =>
        path && isMissingOrStale(path) && evaluateAction({ kind: 'read', path }, policy).verdict === 'allow',
    );
    const requested = [...new Map(missing.map(({ path = '', line = 1 }) => [path, line]))].slice(0, MAX_EXCERPTS);
    const files = await trees.readMany(
      change?.tree ?? trees.baseTree,
      requested.map(([path]) => path),
    );
    const stagedExcerpts = requested.flatMap(([path, line]) => formatExcerpt(path, files.get(path), line) ?? []);
    return [
      ...buildSection(change?.files.length ? 'excerpts-from-before-the-diff' : 'excerpts', located.text),
      ...buildSection('excerpts-as-they-are-now', stagedExcerpts.join('\n\n')),
    ];
  }

  private async locate(query: Pick<Ticket, 'title' | 'body'>, choices?: string[]): Promise<TicketContext> {
    const { locator, root, baseCommit, options } = await this.loadLocator();
    return locator.buildTicketContext(root, baseCommit, query, { ...options, choices });
  }

  private async loadLocator() {
    const { stages, inWorker, signal, getRepository, loadProject } = this.options;
    // Opening the trees registers the configured secrets that the excerpts may contain.
    const [locator, { policy }] = await Promise.all([
      import('../../locate/ticket-context.ts'),
      loadProject(),
      stages.getTrees(),
    ]);
    const { root, baseCommit } = getRepository();
    return { locator, root, baseCommit, options: { policy, signal, inWorker } };
  }
}

function formatExcerpt(path: string, content: Buffer | undefined, line: number): string | undefined {
  if (!content) return undefined;
  const startIndex = Math.max(0, line - MARGIN_LINES);
  const lines = decodeLeniently(content)
    .split('\n')
    .slice(startIndex, line + MARGIN_LINES);
  if (!lines.length) return undefined;
  return `${path}, from line ${startIndex + 1}:\n${truncateMiddle(lines.join('\n'), MAX_EXCERPT_CHARS)}`;
}
