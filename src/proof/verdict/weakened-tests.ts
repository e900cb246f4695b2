import type { TestRow } from '../../journal/schema/proof.ts';
import type { BlockEdit } from '../change/block-pairing.ts';
import type { TestBlock } from '../change/outline.ts';
import { findSourceWeakenings, type SourceWeakening } from '../change/source-weakening.ts';
import type { TestEdits } from '../change/test-edits.ts';
import { DeclarationIndex } from './declaration-index.ts';
import type { TestHistory } from './test-history.ts';

/** Finds the tests whose source checks less, and removed or skipped tests that no runner reported. */
export function findWeakenedTests(edits: TestEdits, history: TestHistory): TestRow[] {
  const sourceWeakenings = findSourceWeakenings(edits);
  const { tests } = history;
  const reportedFiles = new Set(tests.map((test) => test.file));
  const index = new DeclarationIndex(edits.blocks.flatMap((edit) => [edit.old ?? [], edit.new ?? []].flat()));
  const testsByBlock = index.groupTests(tests);
  const findBlockTests = (block: TestBlock) => testsByBlock.get(block) ?? [];

  /** A test that was converted to a table-driven test runs its assertions once per row. */
  const countTableRows = (old: TestBlock, next: TestBlock): number => {
    const findPassedTests = (block: TestBlock, side: 'base' | 'after') =>
      findBlockTests(block).filter((test) => history.getOutcome(test, side)?.status === 'passed');
    if (findPassedTests(old, 'base').length !== 1) return 1;
    const rows = findPassedTests(next, 'after');
    return rows.filter((row) => !rows.some(({ name }) => name.startsWith(`${row.name} > `))).length || 1;
  };

  const describeWeakening = (edit: BlockEdit): SourceWeakening | undefined => {
    const { old, new: next } = edit;
    const weakening = sourceWeakenings.get(edit);
    if (!old) return weakening;
    const isUnreported = old.title === old.file ? !reportedFiles.has(old.file) : !findBlockTests(old).length;
    if (!next) return isUnreported && !old.skips && !old.pattern ? { message: 'It was removed.' } : undefined;
    if (isUnreported && next.skips && !old.skips && old.tokens.length) return { message: 'It is now skipped.' };
    const lostCount = weakening?.lostAssertionCount;
    return lostCount && lostCount <= next.assertions.length * (countTableRows(old, next) - 1) ? undefined : weakening;
  };

  return [...edits.blocks, ...edits.files.map((file) => file.rest)].flatMap((edit): TestRow[] => {
    const weakening = describeWeakening(edit);
    const block = edit.old ?? edit.new;
    if (!block || !weakening) return [];
    const [test] = findBlockTests(block);
    const getStatus = (side: 'base' | 'after') => (test && history.getOutcome(test, side)?.status) ?? 'not-run';
    const { file, line } = edit.new ?? block;
    return [
      {
        name: test?.name ?? block.title,
        file,
        line,
        role: 'weakened',
        before: getStatus('base'),
        after: edit.new ? getStatus('after') : 'absent',
        message: weakening.message,
      },
    ];
  });
}
