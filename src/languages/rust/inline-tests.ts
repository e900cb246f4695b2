import { isTestPath } from '../../common/test-paths.ts';
import { listDeclarations } from '../shared/definitions.ts';
import type { FileVersions, InlineTestChange } from '../shared/file-versions.ts';
import { applyTextEdits, type SyntaxNode } from '../shared/syntax-tree.ts';
import { replaceExamples } from './doc-tests.ts';

type Parse = (text: string) => SyntaxNode | undefined;

const TEST_ATTRIBUTE_PATTERN = /^\s*(#\[.*]\s*)*#\[(cfg\((all\()?test\b|(\w+::)*test[\](])/m;

/** Returns the ranges of the top-level items that are compiled only for tests. */
export function listTestRanges(root: SyntaxNode | undefined): { start: number; end: number }[] {
  return (root ? listDeclarations(root) : [])
    .filter(({ start, node }) => TEST_ATTRIBUTE_PATTERN.test(node.source.slice(start, node.start)))
    .map(({ start, node }) => ({ start, end: node.end }));
}

/** Partitions a Rust file into test-only items and product code. */
function partitionItems(text: string, parse: Parse): { code: string; tests: string } {
  const ranges = listTestRanges(parse(text));
  return {
    code: applyTextEdits(
      text,
      ranges.map((range) => ({ ...range, text: '' })),
    ).trimEnd(),
    tests: ranges.map(({ start, end }) => text.slice(start, end)).join('\n'),
  };
}

/** Returns the product code of `codeVersion` with the tests and doc examples of `testVersion`. */
function combineVersions(codeVersion: string, testVersion: string, parse: Parse): string {
  const withExamples = replaceExamples(codeVersion, testVersion, parse);
  const [codeParts, testParts] = [partitionItems(withExamples, parse), partitionItems(testVersion, parse)];
  if (codeParts.tests === testParts.tests) return withExamples;
  return codeParts.code.trim() === testParts.code.trim() ? testVersion : `${codeParts.code}\n${testParts.tests}\n`;
}

/** Returns the tests of `text` on their original lines. */
function extractTests(text: string | undefined, parse: Parse): string | undefined {
  if (!text) return text;
  const ranges = listTestRanges(parse(text));
  const keepLineBreaks = (index: number, end: number) => text.slice(ranges[index - 1]?.end, end).replace(/[^\n]/g, '');
  return ranges.map(({ start, end }, index) => keepLineBreaks(index, start) + text.slice(start, end)).join('');
}

export function separateInlineTests(file: FileVersions, parse: Parse): InlineTestChange | undefined {
  const { path, old: oldText, new: newText } = file;
  if (isTestPath(path)) return undefined;
  const tests = { path, old: extractTests(oldText, parse), new: extractTests(newText, parse) };
  const isModified = oldText !== undefined && newText !== undefined;
  const removeBlankLines = (text = '') => text.replace(/\n+/g, '\n').trim();
  const versions: FileVersions[] = removeBlankLines(tests.old) === removeBlankLines(tests.new) ? [] : [tests];
  // Examples cannot be selected by name, so they count as a changed fixture, which runs the whole suite.
  if (isModified && replaceExamples(oldText, newText, parse) !== oldText)
    versions.push({ path: `${path} (examples)`, old: '', new: '' });
  if (!versions.length) return undefined;
  if (!isModified) return { versions, before: [], original: [] };
  return {
    versions,
    before: [{ path, content: Buffer.from(combineVersions(oldText, newText, parse)) }],
    original: [{ path, content: Buffer.from(combineVersions(newText, oldText, parse)) }],
  };
}
