import fs from 'node:fs';
import path from 'node:path';
import { XMLParser } from 'fast-xml-parser';
import { tryOrUndefined } from '../../common/files/paths.ts';
import { isInside, joinPath } from '../project.ts';
import { readStageFile, type RunnerContext } from '../runner.ts';

/** Attributes are under `$`, text is under `#text`, and child elements are in arrays by tag name. */
export type XmlElement = { [tagName: string]: XmlElement[] | undefined } & {
  '#text'?: string;
  $?: Record<string, string>;
};

const parser = new XMLParser({
  ignoreAttributes: false,
  attributesGroupName: '$',
  attributeNamePrefix: '',
  alwaysCreateTextNode: true,
  parseTagValue: false,
  htmlEntities: true,
  processEntities: { enabled: true, maxTotalExpansions: Infinity, maxExpandedLength: Infinity },
  stopNodes: ['*.system-out', '*.system-err', '*.StdOut'],
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

const DOCUMENT_END_PATTERN = /<\/(testsuites?|TestRun)>\s*$|<testsuites?\b[^<]*\/>\s*$/;

/** Returns undefined for a truncated report, in which a test case that lost its failure element would read as passed. */
export const parseXmlReport = (text: string): XmlElement | undefined =>
  DOCUMENT_END_PATTERN.test(text.slice(-4000)) ? tryOrUndefined(() => parser.parse(text) as XmlElement) : undefined;

/** Returns the descendants of `parent` named `tagName`, at any depth. */
export const findElements = (tagName: string, parent: XmlElement): XmlElement[] =>
  Object.entries(parent).flatMap(([key, children]) => {
    if (!Array.isArray(children)) return [];
    return key === tagName ? children : children.flatMap((child) => findElements(tagName, child));
  });

/** Returns `subdirectories` of each module of the project. A module has a file that matches `manifestPattern`. */
export function listModuleDirectories(
  { paths, directory }: RunnerContext,
  manifestPattern: RegExp,
  subdirectories: string[],
): string[] {
  const modules = paths
    .filter((file) => manifestPattern.test(file) && isInside(file, directory))
    .map((file) => path.posix.dirname(file));
  return [...new Set(modules)].flatMap((module) => subdirectories.map((name) => joinPath(module, name)));
}

/** Commands create the report directories, and must not redirect Fixproof's reads or deletions with a symlink. */
const existsWithoutSymlinks = (file: string) => fs.existsSync(file) && fs.realpathSync(file) === file;

export function removeDirectories(directories: string[], { root }: RunnerContext): void {
  for (const directory of directories.map((relativePath) => path.join(root, relativePath))) {
    if (existsWithoutSymlinks(directory)) fs.rmSync(directory, { recursive: true, force: true });
  }
}

/** Parses the complete XML reports under `directories` whose names end in `extension`. */
export function readDocuments(
  directories: string[],
  extension: string,
  context: RunnerContext,
): { file: string; document: XmlElement }[] {
  const listReports = (directory: string): string[] =>
    fs.readdirSync(path.join(context.root, directory), { withFileTypes: true }).flatMap((entry) => {
      const entryPath = joinPath(directory, entry.name);
      if (entry.isDirectory()) return listReports(entryPath);
      return entry.name.endsWith(extension) ? [entryPath] : [];
    });
  return directories
    .filter((directory) => existsWithoutSymlinks(path.join(context.root, directory)))
    .flatMap(listReports)
    .sort()
    .flatMap((file) => {
      const document = parseXmlReport(readStageFile(file, context));
      return document ? [{ file, document }] : [];
    });
}
