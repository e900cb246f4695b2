import path from 'node:path';
import type { Trees } from '../../git/trees.ts';
import type { Language } from '../../languages/language.ts';
import { LANGUAGES } from '../../languages/registry.ts';

/** A larger file is generated or bundled, and is indexed by its path alone. */
const MAX_INDEXED_BYTES = 1_000_000;
const READ_BATCH_SIZE = 2000;
const VENDORED_PATTERN = /(^|\/)(node_modules|vendor|third[-_]party|site-packages)\//;

export const findLanguage = (file: string): Language | undefined =>
  LANGUAGES.find(({ imports }) => imports?.filePattern.test(file));

export const declaresTests = (file: string, text: string): boolean =>
  !!findLanguage(file)?.imports?.testPattern.test(text);

/** Returns the text of those `files` of `tree` that belong in an import graph, by path. */
export async function readSources(trees: Trees, tree: string, files: string[]): Promise<Map<string, string>> {
  const sourceFiles = files.filter((file) => findLanguage(file) && !VENDORED_PATTERN.test(file));
  const sources = new Map<string, string>();
  for (let start = 0; start < sourceFiles.length; start += READ_BATCH_SIZE) {
    for (const [file, bytes] of await trees.readMany(tree, sourceFiles.slice(start, start + READ_BATCH_SIZE)))
      sources.set(file, bytes.length > MAX_INDEXED_BYTES ? '' : bytes.toString('latin1'));
  }
  return sources;
}

/** Records which files import which. */
export class ImportGraph {
  private readonly sources: ReadonlyMap<string, string>;
  private readonly paths: ReadonlySet<string>;

  /** The key is the language's name and the imported name. */
  private readonly importersByName = new Map<string, string[]>();

  /** `sources` maps the files to index to their text. `paths` contains all files of the tree. */
  constructor(sources: ReadonlyMap<string, string>, paths: ReadonlySet<string>) {
    this.sources = sources;
    this.paths = paths;
    for (const [file, text] of sources) {
      const language = findLanguage(file);
      for (const name of new Set(language?.imports?.listImports(file, text))) {
        const key = `${language?.name} ${name}`;
        const importers = this.importersByName.get(key);
        if (importers) importers.push(file);
        else this.importersByName.set(key, [file]);
      }
    }
  }

  /** A file in no known language, such as a template, is imported by the files that mention its name. */
  listImporters(file: string): string[] {
    const language = findLanguage(file);
    if (!language?.imports) {
      const name = path.posix.basename(file);
      return [...this.sources].flatMap(([source, text]) => (text.includes(name) ? source : []));
    }
    const importers = language.imports
      .listNames(file, this.sources.get(file) ?? '', this.paths)
      .flatMap((name) => this.importersByName.get(`${language.name} ${name}`) ?? []);
    return [...new Set(importers)].filter((importer) => importer !== file);
  }

  /** Maps each file that depends on `files` to the length of its shortest chain of imports. `files` map to 0. */
  measureDistances(files: string[]): Map<string, number> {
    const distances = new Map(files.map((file) => [file, 0]));
    // The iterator also returns the entries that the loop adds, which makes this a breadth-first search.
    for (const [file, distance] of distances) {
      for (const importer of this.listImporters(file))
        if (!distances.has(importer)) distances.set(importer, distance + 1);
    }
    return distances;
  }
}
