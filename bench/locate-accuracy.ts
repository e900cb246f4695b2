// Usage: node bench/locate-accuracy.ts CORPUS CLONES [--signals FILE] [--write]. See docs/locate.md.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { runGit } from '../src/git/command.ts';
import { buildCatalog, type Catalog } from '../src/locate/catalog/catalog.ts';
import { packRows } from '../src/locate/catalog/rows.ts';
import { EMPTY_POLICY } from '../src/locate/secret-aliases.ts';
import { matchTicket } from '../src/locate/ranking/ticket-matches.ts';
import { findCandidates } from '../src/locate/ranking/rank.ts';
import WEIGHTS from '../src/locate/ranking/weights.json' with { type: 'json' };
import { readCorpus, type Row } from './locate-corpus.ts';
import { type Case, fitWeights, isHit } from './locate-fit.ts';

const SIGNAL_NAMES = Object.keys(WEIGHTS);
/** Weights are fitted on longer shortlists than they are used on, since more wrong files teach more. */
const TRAINING_LIST = 30;
/** A fork is held out with the repository that it came from. */
const FORKS = { 'valkey-io/valkey': 'redis/redis' };

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { signals: { type: 'string' }, write: { type: 'boolean' } },
});
const [corpus, clones] = positionals;

const removeHistory = (catalog: Catalog): Catalog => ({
  ...catalog,
  history: { ...catalog.history, messages: packRows([]) },
  changes: packRows([]),
  commits: packRows(catalog.paths.map(() => [])),
  breadth: new Uint8Array(),
});

function createCase(row: Row, catalog: Catalog, length?: number): Case {
  const found = findCandidates(matchTicket(catalog, row.ticket, EMPTY_POLICY), 0, length);
  const candidates = found
    .filter(({ isShortlisted }) => isShortlisted)
    .map(({ file, signals }) => ({
      signals: SIGNAL_NAMES.map((name) => signals[name]),
      isChanged: row.files.includes(catalog.paths[file]),
    }));
  return { set: row.set, repo: FORKS[row.repo] ?? row.repo, changed: row.files.length, candidates };
}

/** Visits each repository's commits in order, so that every catalog is a small step from the one before. */
async function extractCases(): Promise<{ full: Case; shallow: Case; training: Case }[]> {
  const rows = readCorpus(corpus);
  const pairs = [];
  for (const repo of new Set(rows.map((row) => row.repo))) {
    const root = path.join(clones, repo);
    const repositoryRows = rows.filter((row) => row.repo === repo);
    const order = await runGit(root, ['rev-list', '--no-walk', ...repositoryRows.map((row) => row.base_commit)]);
    let catalog: Catalog | undefined;
    for (const row of repositoryRows.sort((a, b) => order.indexOf(b.base_commit) - order.indexOf(a.base_commit))) {
      catalog = await buildCatalog({ root }, row.base_commit, catalog);
      const shallow = createCase(row, removeHistory(catalog));
      const training = createCase(row, catalog, TRAINING_LIST);
      pairs.push({ full: createCase(row, catalog), shallow, training });
    }
    console.error(`Read ${repo}`);
  }
  return pairs;
}

const isSaved = values.signals && fs.existsSync(values.signals);
const pairs = isSaved ? JSON.parse(fs.readFileSync(values.signals, 'utf8')) : await extractCases();
if (values.signals && !isSaved) fs.writeFileSync(values.signals, JSON.stringify(pairs));

const cases: Case[] = pairs.map(({ training }) => training);
const repos = [...new Set(cases.map(({ repo }) => repo))];
const heldOut = new Map(repos.map((repo) => [repo, fitWeights(cases.filter((each) => each.repo !== repo))]));
for (const set of new Set(cases.map((each) => each.set))) {
  for (const history of ['full', 'shallow']) {
    const tried: Case[] = pairs.map((pair) => pair[history]).filter((each) => each.set === set);
    const accuracy = (k) =>
      (100 * tried.filter((each) => isHit(each, heldOut.get(each.repo), k)).length) / tried.length;
    console.log(`${set}, ${history}: ${[1, 5, 10].map((k) => `Acc@${k} ${accuracy(k).toFixed(1)}`).join(', ')}`);
  }
}
if (values.write) {
  const weights = Object.fromEntries(
    fitWeights(cases).map((weight, k) => [SIGNAL_NAMES[k], Number(weight.toFixed(2))]),
  );
  fs.writeFileSync(
    new URL('../src/locate/ranking/weights.json', import.meta.url),
    `${JSON.stringify(weights, null, 2)}\n`,
  );
}
