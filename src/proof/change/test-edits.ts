import type { TestSelection } from '../../languages/runner.ts';
import type { FileVersions } from '../../languages/shared/file-versions.ts';
import { type BlockEdit, pairBlocks } from './block-pairing.ts';
import { parseOutline, type TestBlock } from './outline.ts';
import { subtractMultiset } from './tests/comparison.ts';

interface TestFileEdit {
  path: string;
  existed: boolean;
  exists: boolean;
  /** Code outside the tests changed, which may affect any test in the file. */
  whole: boolean;
  /** The file newly monkey-patches an imported module, which may hide a regression from tests in other files. */
  patches: boolean;
  /** The code outside the tests. */
  rest: BlockEdit;
}

/** How the source of the tests changed. */
export interface TestEdits {
  files: TestFileEdit[];
  blocks: BlockEdit[];
  /** What a test must not depend on to prove the fix: names that it introduces, and the text of its source files. */
  fix?: { newNames: string[]; definedNames: string[]; sourcePaths: string[] };
}

function countModulePatches(text = ''): number {
  const importLines = text.match(/^(import |from |.*require\().*/gm)?.join() ?? '';
  const importedNames = new Set(importLines.match(/\w+/g));
  const assignments = text.matchAll(
    /^[ \t]*(?:(\w+)(?:\(.*?\))?(?:\.\w+)+ *=(?!=)|(?:setattr|Object\.(?:assign|defineProperty))\((\w+))/gm,
  );
  return [...assignments].filter(([, owner, target]) => importedNames.has(owner ?? target ?? '')).length;
}

/** Call `loadGrammars` for the paths of `files` first. */
export function compareTests(files: FileVersions[]): TestEdits {
  const outlines = files.map((file) => ({
    file,
    oldOutline: parseOutline(file.path, file.old ?? ''),
    newOutline: parseOutline(file.path, file.new ?? ''),
  }));
  const getSetupCode = ({ statements }: TestBlock) => statements.join('\n');
  return {
    files: outlines.map(({ file, oldOutline, newOutline }) => ({
      path: file.path,
      existed: file.old !== undefined,
      exists: file.new !== undefined,
      whole:
        getSetupCode(oldOutline.rest) !== getSetupCode(newOutline.rest) ||
        oldOutline.blocks.length + newOutline.blocks.length === 0,
      patches: countModulePatches(file.new) > countModulePatches(file.old),
      rest: { old: oldOutline.rest, new: newOutline.rest },
    })),
    blocks: pairBlocks(
      outlines.flatMap(({ oldOutline }) => oldOutline.blocks),
      outlines.flatMap(({ newOutline }) => newOutline.blocks),
    ),
  };
}

/** Returns the edits of the modified tests, and of the code outside the tests of each file. */
export const listModifiedEdits = ({ files, blocks }: TestEdits): BlockEdit[] => [
  ...blocks.filter((edit) => !edit.same),
  ...files.map((file) => file.rest),
];

/** Returns the items that `select` finds in the new version of `edit` and not in the old one. */
export const listAddedItems = <T>(
  edit: BlockEdit,
  select: (block: TestBlock) => T[],
  getKey: (item: T) => string,
): T[] => subtractMultiset(edit.new ? select(edit.new) : [], edit.old ? select(edit.old) : [], getKey);

/** Returns the distinct tokens that are new in `edit`, or occur in a statement that it adds. */
export function listAddedTokens(edit: BlockEdit): string[] {
  const addedText = ` ${listAddedItems(edit, (block) => block.statements, String).join(' ')} `;
  const oldTokens = new Set(edit.old?.tokens);
  return [...new Set(edit.new?.tokens)].filter((token) => !oldTokens.has(token) || addedText.includes(` ${token} `));
}

/** Selects the tests that the change added, edited or may have affected, by their files and titles in `version`. */
export function selectEditedTests({ files, blocks }: TestEdits, version: 'old' | 'new'): TestSelection | undefined {
  const wholeFiles = new Set(files.filter((file) => file.whole && file.existed).map((file) => file.path));
  const editedBlocks = blocks.flatMap((edit) => {
    const block = edit[version];
    return block && edit.new && (!edit.same || wholeFiles.has(block.file)) ? [block] : [];
  });
  if (!editedBlocks.length) return undefined;
  const canSelectTitles = editedBlocks.every((block) => !block.pattern && !wholeFiles.has(block.file));
  return {
    files: [...new Set(editedBlocks.map((block) => block.file))],
    titles: canSelectTitles ? [...new Set(editedBlocks.map((block) => block.title))] : undefined,
  };
}
