import type { TicketMatches } from '../ranking/ticket-matches.ts';
import type { RankedFile } from '../ranking/rank.ts';
import type { FileExcerpt } from './excerpt.ts';
import type { Passage } from './outline.ts';

/** The space for a file's names grows from the minimum to the maximum with the file's probability. */
const MIN_OUTLINE_CHARS = 60;
const MAX_OUTLINE_CHARS = 400;
const MAX_CHOICES = 6;
const MAX_CHOSEN_BYTES = 9000;
const MAX_CALLEE_BYTES = 1000;
const MAX_CALLEES_BYTES = 1800;
/** Overloads and the parts of a long class share a name. */
const MAX_PASSAGES_PER_NAME = 3;

interface Definition {
  excerpt: FileExcerpt;
  /** Qualified with the enclosing class, such as `Money.round`. */
  name: string;
  passage: Passage;
  relevance: number;
}

export interface CodeChoice {
  candidate: RankedFile;
  names: string[];
}

/** Returns the named passages of `excerpt`, those most relevant to the ticket first. */
function listDefinitions(ticketMatches: TicketMatches, excerpt: FileExcerpt): Definition[] {
  const { outline } = excerpt;
  const relevances = new Map(
    excerpt.scorePassages(ticketMatches).map(({ passage, relevance }) => [passage, relevance]),
  );
  return outline.passages
    .map((passage) => ({
      excerpt,
      passage,
      name: outline.getQualifiedName(passage),
      relevance: relevances.get(passage) ?? 0,
    }))
    .filter(({ name }) => name)
    .sort((a, b) => b.relevance - a.relevance);
}

const hasName = ({ name }: Definition, requestedName: string) =>
  name === requestedName || name.endsWith(`.${requestedName}`);

const removeQualifier = (name: string) => name.replace(/.*\./, '');

/** A class's name is kept only before a name that many classes have. */
const shortenName = (name: string) =>
  /\.(__\w+|constructor|initialize|new)$/.test(name) ? name : removeQualifier(name);

/** Returns one line for `candidate`: its path, and the names of its most relevant definitions. */
export function formatCandidate(
  ticketMatches: TicketMatches,
  { path, score }: RankedFile,
  excerpt?: FileExcerpt,
): string {
  const names = new Set(excerpt && listDefinitions(ticketMatches, excerpt).map(({ name }) => shortenName(name)));
  let availableChars = MIN_OUTLINE_CHARS + (MAX_OUTLINE_CHARS - MIN_OUTLINE_CHARS) * Math.sqrt(score);
  return [path, ...[...names].filter((name) => (availableChars -= name.length + 1) >= 0)].join(' ');
}

/** Parses a model's `choices`, each a path followed by names. Paths that are not among `ranked` are ignored. */
export function parseChoices(choices: string[], ranked: RankedFile[]): CodeChoice[] {
  const byPathLength = ranked.toSorted((a, b) => b.path.length - a.path.length);
  return choices.slice(0, MAX_CHOICES).flatMap((choice) => {
    const text = choice.trim().replace(/^\.\//, '');
    const candidate = byPathLength.find(({ path }) => text.startsWith(path));
    return candidate ? { candidate, names: text.slice(candidate.path.length).match(/[\w$]+(?:\.[\w$]+)*/g) ?? [] } : [];
  });
}

/** Moves the chosen files to the front of `ranked`, with the score of its best file. */
export function promoteChoices(ranked: RankedFile[], choices: CodeChoice[]): RankedFile[] {
  const chosen = new Set(choices.map(({ candidate }) => candidate));
  return [
    ...[...chosen].map((candidate) => ({ ...candidate, score: ranked[0]!.score })),
    ...ranked.filter((candidate) => !chosen.has(candidate)),
  ];
}

/** Returns the definitions that `caller` calls: those in its own file, or else the only one of that name. */
function findCallees(caller: Definition, definitions: Definition[]): Definition[] {
  const { from, to } = caller.passage.enclosingFunction ?? caller.passage;
  const code = caller.excerpt.outline.lines.slice(from, to).join('\n');
  return [...new Set(code.match(/[A-Za-z_$][\w$]{2,80}(?=\()/g))].flatMap((name) => {
    const named = definitions.filter(
      (definition) => hasName(definition, name) && !definition.passage.enclosingFunction,
    );
    const local = named.filter(({ excerpt }) => excerpt === caller.excerpt);
    return [local, named].find((matches) => matches.length === 1) ?? [];
  });
}

/** Adds each chosen definition whole, then the short definitions that they call. Returns the bytes and the names added. */
export function addChosenDefinitions(
  ticketMatches: TicketMatches,
  choices: CodeChoice[],
  excerpts: Map<number, FileExcerpt>,
): { byteCount: number; names: string[] } {
  if (!choices.length) return { byteCount: 0, names: [] };
  const definitions = [...excerpts.values()].flatMap((excerpt) => listDefinitions(ticketMatches, excerpt));
  const chosen = choices.flatMap(({ candidate, names }) => {
    const inFile = definitions.filter(({ excerpt }) => excerpt.path === candidate.path);
    if (!names.length) return inFile.slice(0, 1);
    return names.flatMap((name) =>
      inFile
        .filter((definition) => hasName(definition, name) || definition.name.startsWith(`${name}.`))
        .slice(0, MAX_PASSAGES_PER_NAME),
    );
  });
  let chosenBytes = 0;
  for (const { excerpt, passage } of chosen) {
    const availableBytes = MAX_CHOSEN_BYTES - chosenBytes;
    chosenBytes +=
      excerpt.addPassage(passage.enclosingFunction ?? passage, availableBytes) ||
      excerpt.addPassage(passage, availableBytes);
  }
  let calleeBytes = 0;
  const callees = chosen
    .flatMap((caller) => findCallees(caller, definitions))
    .sort((a, b) => b.relevance - a.relevance);
  for (const { excerpt, passage } of callees)
    calleeBytes += excerpt.addPassage(passage, Math.min(MAX_CALLEE_BYTES, MAX_CALLEES_BYTES - calleeBytes));
  return { byteCount: chosenBytes + calleeBytes, names: chosen.map(({ name }) => removeQualifier(name)) };
}
