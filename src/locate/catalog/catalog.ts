import { posix } from 'node:path';
import { convertToUtf8 } from '../../common/text/decode.ts';
import { getBaseName } from '../../guard/paths.ts';
import { isSecretFile } from '../../guard/secret-files.ts';
import { findDefinedNames, findImportTokens } from '../definitions.ts';
import { isReadableText, FileKind, classifyFile, createSourcePredicate } from '../file-kinds.ts';
import { extractNotebookCode } from '../notebook-code.ts';
import { ScratchBuffer } from '../scratch-buffer.ts';
import { hashExactName, scanTerms } from '../terms.ts';
import { createBag, EMPTY_BAG } from './term-bags.ts';
import { EMPTY_POLICY } from '../secret-aliases.ts';
import { type CommitHistory, type CommitLog, readHistory } from './history.ts';
import { streamBlobs, listTree, type ObjectSource, checkObjectAvailability, type BlobEntry } from './git-objects.ts';
import { packRows, type PackedRows, getRow } from './rows.ts';

const MAX_TEXT_TERMS = 100_000;
const EMPTY_ROW = new Uint32Array();

/** A commit's files as parallel arrays. A file is identified by its index in them. */
interface FileCatalog {
  paths: string[];
  /** Empty for a file that a partial clone lacks. */
  blobs: string[];
  kinds: Uint8Array;
  /** Term bags of each file's content, its defined names, those names unstemmed, and its path. */
  words: PackedRows;
  names: PackedRows;
  exact: PackedRows;
  pathWords: PackedRows;
  /** Each file's terms in order. Empty for tests and documents, which are large and seldom contain the fix. */
  texts: PackedRows;
  /** The unstemmed tokens of each file's import statements. */
  imports: PackedRows;
  links: { path: string; target: string }[];
}

/** The index of one commit, which is the input of ranking. */
export interface Catalog extends FileCatalog {
  history: CommitHistory;
  /** For each commit of `history`, the indices of the current files that it changed. */
  changes: PackedRows;
  /** The inverse of `changes`: for each file, the indices of its commits. */
  commits: PackedRows;
  /** For each commit, how many source files it changed. */
  breadth: Uint8Array;
}

async function readLinks(source: ObjectSource, entries: BlobEntry[]): Promise<FileCatalog['links']> {
  const links: FileCatalog['links'] = [];
  await streamBlobs(
    source,
    entries.map(({ blob }) => blob),
    (content, index) => {
      const { path } = entries[index]!;
      links.push({ path, target: posix.join(path, '..', content.toString()).replace(/\/$/, '') });
    },
  );
  return links;
}

async function readFiles(source: ObjectSource, commit: string, previous?: FileCatalog): Promise<FileCatalog> {
  const [tree, objects] = await Promise.all([listTree(source, commit), checkObjectAvailability(source, commit)]);
  const entries = tree.filter(({ isLink }) => !isLink);
  const previousIndexByPath = new Map(previous?.paths.map((path, file) => [path, file]));
  const [termBuffer, bagBuffer] = [new ScratchBuffer(), new ScratchBuffer()];
  const createTextBag = (text: string) => createBag(scanTerms(Buffer.from(text), termBuffer), bagBuffer);
  const files = entries.map(({ path, blob }) => {
    const previousIndex = previousIndexByPath.get(path) ?? -1;
    const isSame = previous?.blobs[previousIndex] === blob;
    return {
      path,
      blob: objects.isMissing(blob) ? '' : blob,
      isSame,
      kind: isSame ? previous.kinds[previousIndex]! : classifyFile(path),
      words: isSame ? getRow(previous.words, previousIndex) : EMPTY_BAG,
      exact: isSame ? getRow(previous.exact, previousIndex) : EMPTY_BAG,
      names: isSame ? getRow(previous.names, previousIndex) : EMPTY_BAG,
      text: isSame ? getRow(previous.texts, previousIndex) : EMPTY_ROW,
      imports: isSame ? getRow(previous.imports, previousIndex) : EMPTY_ROW,
      pathWords: isSame ? getRow(previous.pathWords, previousIndex) : createTextBag(path.replace(/\.\w+$/, '')),
    };
  });
  const unread = files.filter(
    ({ isSame, kind, blob, path }) =>
      !isSame && kind !== FileKind.opaque && objects.isReadable(blob) && !isSecretFile(path, EMPTY_POLICY),
  );
  const blobs = unread.map(({ blob }) => blob);
  await streamBlobs(source, blobs, (bytes, index) => {
    const file = unread[index]!;
    const content = file.path.endsWith('.ipynb') ? extractNotebookCode(bytes) : convertToUtf8(bytes);
    if (!isReadableText(content)) return;
    const terms = scanTerms(content, termBuffer);
    file.words = createBag(terms, bagBuffer);
    if (file.kind !== FileKind.test && file.kind !== FileKind.document) file.text = terms.slice(0, MAX_TEXT_TERMS);
    if (file.kind !== FileKind.source && file.kind !== FileKind.auxiliary) return;
    const code = content.toString('latin1');
    const names = findDefinedNames(code);
    file.imports = Uint32Array.from(findImportTokens(code), hashExactName);
    file.names = createTextBag(names.join(' '));
    file.exact = createBag(Uint32Array.from(names, hashExactName), bagBuffer);
  });
  return {
    links: await readLinks(
      source,
      tree.filter(({ isLink, blob }) => isLink && objects.isReadable(blob)),
    ),
    paths: files.map(({ path }) => path),
    blobs: files.map(({ blob }) => blob),
    kinds: Uint8Array.from(files, ({ kind }) => kind),
    words: packRows(files.map(({ words }) => words)),
    exact: packRows(files.map(({ exact }) => exact)),
    names: packRows(files.map(({ names }) => names)),
    texts: packRows(files.map(({ text }) => text)),
    imports: packRows(files.map(({ imports }) => imports)),
    pathWords: packRows(files.map(({ pathWords }) => pathWords)),
  };
}

/**
 * Maps a deleted path to the only current file with the same name, to follow moves and JavaScript-to-TypeScript
 * renames.
 */
function resolveChangedFiles(log: CommitLog, paths: string[]): number[][] {
  const getNameKey = (path: string) => getBaseName(path).replace(/\.[cm]?[jt]sx?$/, '.js');
  const byPath = new Map(paths.map((path, file) => [path, file]));
  const byName = new Map<string, number>();
  paths.map(getNameKey).forEach((name, file) => byName.set(name, byName.has(name) ? -1 : file));
  const findCurrentFile = (path: string) => byPath.get(path) ?? byName.get(getNameKey(path)) ?? -1;
  return log.map(([, changed]) => changed.map(findCurrentFile).filter((file) => file >= 0));
}

/** Reads from git only the files and commits that `previous`, the catalog of any other commit, lacks. */
export async function buildCatalog(source: ObjectSource, commit: string, previous?: Catalog): Promise<Catalog> {
  const [{ messages, log }, files] = await Promise.all([
    readHistory(source, commit, previous?.history),
    readFiles(source, commit, previous),
  ]);
  const changes = resolveChangedFiles(log, files.paths);
  const commits = files.paths.map((): number[] => []);
  changes.forEach((changed, index) => changed.forEach((file) => commits[file]!.push(index)));
  const isSource = createSourcePredicate(files.kinds);
  return {
    ...files,
    history: { messages, log: Buffer.from(JSON.stringify(log)) },
    changes: packRows(changes),
    commits: packRows(commits),
    breadth: Uint8Array.from(changes, (changed) => changed.filter(isSource).length),
  };
}
