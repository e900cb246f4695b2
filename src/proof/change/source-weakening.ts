import { formatCount } from '../../common/text/format.ts';
import { isLiteralToken } from '../../languages/shared/tokens.ts';
import type { BlockEdit } from './block-pairing.ts';
import { listAddedItems, listAddedTokens, type TestEdits } from './test-edits.ts';
import { findLoosenedAssertion, getAssertionKey, subtractMultiset } from './tests/comparison.ts';
import { STRENGTH } from './tests/expectation.ts';

/** A way in which the new source of a test checks less. Whether a test was removed or skipped depends on the runs. */
export interface SourceWeakening {
  message: string;
  line?: number;
  /** Set if the test has fewer assertions. A table may still run the remaining ones more often. */
  lostAssertionCount?: number;
}

/** Returns the literals in the statements and table rows that `edit` adds or modifies. */
const listAddedLiterals = (edit: BlockEdit): string[] => [
  ...listAddedTokens(edit).filter(isLiteralToken),
  ...listAddedItems(
    edit,
    (block) => block.rows,
    (row) => row.text,
  ).flatMap((row) => row.literals),
];

/** Whether the removed assertions became a loop, a table, a helper or one comparison with the same values. */
function isConsolidated(edit: BlockEdit, removedLiterals: string[], hasNewHelper: boolean): boolean {
  const addedLiterals = new Set(listAddedLiterals(edit));
  const addedAssertions = listAddedItems(edit, (block) => block.assertions, getAssertionKey);
  const hasReplacement = hasNewHelper || addedAssertions.some(({ strength }) => strength >= STRENGTH.partial);
  return hasReplacement && addedLiterals.size > 0 && removedLiterals.every((literal) => addedLiterals.has(literal));
}

/** Returns how each modified test, or the code outside the tests of a file, checks less than it did. */
export function findSourceWeakenings({ files, blocks }: TestEdits): Map<BlockEdit, SourceWeakening> {
  const helperEdits = files.map((file) => file.rest);
  const edits = [...blocks, ...helperEdits];
  const listAddedKeys = (edit: BlockEdit) =>
    listAddedItems(edit, (block) => block.assertions, getAssertionKey).map(getAssertionKey);
  const movedKeys = new Set(edits.flatMap(listAddedKeys));
  const hasNewHelper = helperEdits.some((edit) => listAddedKeys(edit).length);
  const addedLiterals = new Set(edits.filter((edit) => !edit.same).flatMap(listAddedLiterals));

  const describeEdit = (edit: BlockEdit): SourceWeakening | undefined => {
    const { old, new: next } = edit;
    if (next?.shadowedAtLine && !old?.shadowedAtLine)
      return { message: `It no longer runs, because the definition on line ${next.shadowedAtLine} has the same name.` };
    if (!old || !next) return undefined;
    const loosened = findLoosenedAssertion(old, next, movedKeys);
    if (loosened) return loosened;
    const removed = subtractMultiset(old.assertions, next.assertions, getAssertionKey);
    const lost = removed.filter((assertion) => !movedKeys.has(getAssertionKey(assertion)));
    const lostAssertionCount = old.assertions.length - next.assertions.length - (removed.length - lost.length);
    if (
      lostAssertionCount > 0 &&
      !isConsolidated(
        edit,
        lost.flatMap(({ literals }) => literals),
        hasNewHelper,
      )
    )
      return { message: `It lost ${formatCount(lostAssertionCount, 'assertion')}.`, lostAssertionCount };
    const droppedRows = subtractMultiset(old.rows, next.rows, (row) => row.text).filter(
      (row) => !row.literals.every((literal) => addedLiterals.has(literal)),
    );
    const lostRowCount = Math.min(droppedRows.length, old.rows.length - next.rows.length);
    return lostRowCount > 0 ? { message: `Its table lost ${formatCount(lostRowCount, 'row')}.` } : undefined;
  };
  return new Map(
    edits.flatMap((edit) => {
      const weakening = describeEdit(edit);
      return weakening ? [[edit, weakening]] : [];
    }),
  );
}
