import type { BlockEdit } from '../change/block-pairing.ts';
import type { TestBlock } from '../change/outline.ts';
import type { TestEdits } from '../change/test-edits.ts';
import { DeclarationIndex } from './declaration-index.ts';
import type { TestHistory, TestCase } from './test-history.ts';

/** Comparing names takes quadratic time, so a renamed row is sought among this many new rows of its table. */
const MAX_ROW_CANDIDATES = 200;

const tokenize = (text: string): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];

/** Matches executed tests to their source edits, and renamed tests to their versions at the base. */
export class TestMatcher {
  private readonly history: TestHistory;
  private readonly edits: TestEdits;

  private readonly baseTests = new Map<TestCase, TestCase>();
  private readonly editsByBlock = new Map<TestBlock | undefined, BlockEdit>();
  private readonly indexes: Record<'old' | 'new', DeclarationIndex>;

  constructor(history: TestHistory, edits: TestEdits) {
    this.history = history;
    this.edits = edits;
    for (const edit of edits.blocks) this.editsByBlock.set(edit.old, edit).set(edit.new, edit);
    const indexBlocks = (version: 'old' | 'new') =>
      new DeclarationIndex(edits.blocks.flatMap((edit) => edit[version] ?? []));
    this.indexes = { old: indexBlocks('old'), new: indexBlocks('new') };
    this.matchRenamedTests(new Set(edits.files.filter(({ exists }) => !exists).map(({ path }) => path)));
  }

  private matchRenamedTests(deletedFiles: Set<string | undefined>): void {
    const { history } = this;
    const isAbsent = (test: TestCase, side: 'base' | 'after') => history.getOutcome(test, side)?.status === 'absent';
    const findTestsOnlyAt = (side: 'base' | 'after', other: 'base' | 'after') =>
      history.tests.filter((test) => !test.blocker && isAbsent(test, other) && !isAbsent(test, side));
    const [removedTests, addedTests] = [new Set(findTestsOnlyAt('base', 'after')), findTestsOnlyAt('after', 'base')];
    if (!removedTests.size) return;
    const addedByBlock = this.indexes.new.groupTests(addedTests);
    const addedByTitle = Map.groupBy(addedTests, ({ title }) => title);
    const undeclaredByFile = Map.groupBy(
      addedTests.filter((test) => !this.findEdits(test, 'new').length),
      ({ file }) => file,
    );
    const listSuccessorGroups = (old: TestCase): (TestCase[] | undefined)[] => {
      const edits = this.findEdits(old, 'old');
      if (edits.length) return edits.map((edit) => edit.new && addedByBlock.get(edit.new));
      // The name is generated at run time, from data, a counter or a random value.
      return [deletedFiles.has(old.file) ? addedByTitle.get(old.title) : undeclaredByFile.get(old.file)];
    };
    for (const needsTitle of [true, false]) {
      for (const old of removedTests) {
        if (needsTitle && !addedByTitle.has(old.title)) continue;
        const candidates = listSuccessorGroups(old)
          .values()
          .flatMap((group) => group ?? [])
          .filter((test) => !this.baseTests.has(test) && test.step.id === old.step.id)
          .filter((test) => !needsTitle || test.title === old.title)
          .take(MAX_ROW_CANDIDATES);
        const next = this.findRenamedTest(old, [...candidates]);
        if (!next) continue;
        this.baseTests.set(next, old);
        removedTests.delete(old);
      }
    }
  }

  private findEdits(test: TestCase, version: 'old' | 'new'): BlockEdit[] {
    return this.indexes[version].findBlocks(test).flatMap((block) => this.editsByBlock.get(block) ?? []);
  }

  getBaseTest(test: TestCase): TestCase {
    return this.baseTests.get(test) ?? test;
  }

  isInNewFile({ file }: TestCase): boolean {
    return this.edits.files.some(({ path, existed }) => path === file && !existed);
  }

  get renamedTests(): Set<TestCase> {
    return new Set(this.baseTests.values());
  }

  /** If blocks share a title, matches a new test to an added block, and an existing test to a modified one. */
  findEdit(test: TestCase): BlockEdit | undefined {
    const edits = this.findEdits(test, 'new');
    if (!edits[1]) return edits[0];
    const isNew = this.history.getOutcome(this.getBaseTest(test), 'base')?.status === 'absent';
    const matchingEdits = edits.filter((edit) => !edit.old === isNew);
    return matchingEdits.find((edit) => !edit.same) ?? matchingEdits[0] ?? edits[0];
  }

  /**
   * Any new row of a table-driven test could be a renamed row. A row that the change breaks matches only a similar
   * name.
   */
  private findRenamedTest(old: TestCase, candidates: TestCase[]): TestCase | undefined {
    const block = this.findEdits(old, 'old')[0]?.old;
    if (!block || !candidates.length) return candidates[0];
    const titleTokens = new Set(tokenize(block.title.replace(/\$\{.*?}/g, '')));
    const getRowTokens = ({ name }: TestCase) =>
      tokenize(name.split(' > ').at(-1) ?? name).filter((token) => !titleTokens.has(token));
    const rowTokens = getRowTokens(old);
    const countSharedTokens = (test: TestCase) =>
      getRowTokens(test).filter((token) => rowTokens.includes(token)).length;
    const closest = candidates.reduce((best, test) =>
      countSharedTokens(test) > countSharedTokens(best) ? test : best,
    );
    const isBroken = this.history.getOutcome(old, 'original')?.status === 'failed';
    return rowTokens.length && isBroken && !countSharedTokens(closest) ? undefined : closest;
  }
}
