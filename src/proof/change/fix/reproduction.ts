import path from 'node:path';
import { isSourceFile } from '../../../languages/parser.ts';
import type { FileVersions } from '../../../languages/shared/file-versions.ts';
import { isStringToken, listTokens, listWords } from '../../../languages/shared/tokens.ts';
import type { TestBlock } from '../outline.ts';
import { listAddedTokens, listModifiedEdits, type TestEdits } from '../test-edits.ts';
import { changesOnlyComments, getModuleName, keepAdditions, listNewDefinitions } from './additions.ts';
import type { CodeChange } from './code-change.ts';

/** What the tree "without the fix" keeps of the fix, and what a failure in that tree must not be caused by. */
export interface Reproduction {
  /** By path, the text that replaces the base's version of a source file. */
  texts: Map<string, string>;
  /** Files that are taken from the change whole: sample data, and files in which only comments changed. */
  copiedPaths: string[];
  /** The names that the fix introduces and that the tests use. */
  newNames: string[];
  /** The members of `newNames` that the fix defines. The others are parameters, fields and imports. */
  definedNames: string[];
}

const READ_FUNCTION_PATTERN =
  /^(read_?(file|text|lines|string|to_string|all\w+)?(sync)?|open|file_get_contents|include_str|ifstream|fopen|cat|grep)$/i;

/** Of the strings, only those that can name code count: a dotted name or a module path, but not a URL path. */
const isName = (token: string) => !isStringToken(token) || /^'[\w.@:][\w.@:/\\-]*$/.test(token);

/** `findBaseWords` returns those of its words that occur in any file of the base. */
export async function planReproduction(
  files: FileVersions[],
  changes: CodeChange[],
  edits: TestEdits,
  { bug, findBaseWords }: { bug: boolean; findBaseWords: (words: string[]) => Promise<Set<string>> },
): Promise<Reproduction> {
  const testTokens = listModifiedEdits(edits).flatMap(listAddedTokens);
  const testWords = listWords(testTokens.filter(isName).join(' '));
  const definitions = changes.flatMap(listNewDefinitions).filter(({ name }) => testWords.has(name));
  const getBaseName = (file: FileVersions) => path.posix.basename(file.path);
  const sampleFiles = files.filter(
    (file) =>
      file.old === undefined &&
      !isSourceFile(file.path) &&
      testTokens.some((token) => isStringToken(token) && path.posix.basename(token.slice(1)) === getBaseName(file)),
  );
  // A member whose name the base knows may override another, and a file that the base names may be missing by mistake.
  const baseWords = await findBaseWords([
    ...definitions.filter(({ isMember }) => isMember && bug).map(({ name }) => name),
    ...sampleFiles.map(getBaseName),
  ]);
  const addedFileWords = changes
    .map((change) => (change.oldRoot ? new Set<string>() : listWords(getModuleName(change.path))))
    .filter((words) => words.isSubsetOf(testWords))
    .flatMap((words) => [...words]);
  const addedWords = changes.flatMap(({ oldRoot, edits: codeEdits }) => {
    const words = listWords(
      codeEdits.flatMap((edit) => listTokens(edit.new.node).filter((token) => !isStringToken(token))).join(' '),
    );
    return [...words.intersection(testWords).difference(listWords(oldRoot?.source ?? ''))];
  });
  const overridingNames = new Set(
    definitions.filter(({ name, isMember }) => isMember && baseWords.has(name)).map(({ name }) => name),
  );
  const newNames = new Set([...definitions.map(({ name }) => name), ...addedFileWords]);
  return {
    texts: bug ? keepAdditions(changes, newNames.difference(overridingNames), testWords) : new Map(),
    copiedPaths: [
      ...sampleFiles.filter((file) => !baseWords.has(getBaseName(file))),
      ...changes.filter(changesOnlyComments),
    ].map((file) => file.path),
    definedNames: [...newNames],
    newNames: [...newNames.union(new Set(addedWords))],
  };
}

/** Returns the member of `sourcePaths` whose text the test `block` reads. */
export function findReadSourceFile(block: TestBlock, sourcePaths: string[]): string | undefined {
  const tokens = [...block.tokens, ...block.assertions.flatMap(({ dependencies }) => dependencies)];
  if (tokens.includes('getsource')) return sourcePaths.find((file) => file.endsWith('.py'));
  if (!tokens.some((token) => READ_FUNCTION_PATTERN.test(token))) return undefined;
  const listSegments = (token: string) =>
    token
      .slice(1)
      .split(/[\\/]/)
      .filter((segment) => /\w/.test(segment));
  const strings = tokens.flatMap((token, index) =>
    isStringToken(token) && !/^(require|import)$/.test(tokens[index - 2] ?? '')
      ? [{ segments: listSegments(token), isResolved: tokens[index - 2] === 'resolve' }]
      : [],
  );
  const segments = new Set(strings.flatMap((each) => each.segments));
  return sourcePaths.find((file) => {
    const { base, name, dir } = path.posix.parse(file);
    const namesFile = strings.some(
      (each) => each.segments.at(-1) === base || (each.isResolved && each.segments.at(-1) === name),
    );
    const namesDirectory = !dir || dir === path.posix.dirname(block.file) || segments.has(path.posix.basename(dir));
    return (namesFile && namesDirectory) || tokens.join(' ').includes(`${name} . __file__`);
  });
}

const MOCK_PATTERN = /\b(patch|setattr|spyOn|mock|doMock|stub|stubs|receive|expects|shouldReceive)\b/;

/** Whether the test `block` replaces one of `definedNames`, so that it shows only that the fix calls a new name. */
export function mocksNewDefinition({ tokens, statements }: TestBlock, definedNames: string[]): boolean {
  const mockedNames = tokens.flatMap((token, index) => {
    // The name is a string or a symbol among the first arguments of a mocking function.
    const start = tokens.lastIndexOf('(', index);
    const isArgument = isStringToken(token) && start > 0 && index - start <= 6;
    const callee = isArgument
      ? tokens
          .slice(Math.max(0, start - 3), start)
          .filter((each) => !isStringToken(each))
          .join(' ')
      : '';
    return MOCK_PATTERN.test(callee) ? ([...listWords(token.replace(/\.[jt]s$/, ''))].at(-1) ?? []) : [];
  });
  const assignedNames = statements.flatMap(
    (statement) => /^\w+ \. (\w+) = (\(|function|lambda|async|\w+ \. fn|\w*Mock)/.exec(statement)?.[1] ?? [],
  );
  return [...mockedNames, ...assignedNames].some((name) => definedNames.includes(name));
}
