import { declaresTest, type TestBlock } from '../change/outline.ts';

type ReportedTest = Parameters<typeof declaresTest>[1];

/** Finds the blocks that declare a reported test without comparing it with every block. */
export class DeclarationIndex {
  /** By file and title. A block whose title is a pattern is stored under its file alone. */
  private readonly blocksByKey: Map<string, TestBlock[]>;

  constructor(blocks: TestBlock[]) {
    this.blocksByKey = Map.groupBy(blocks, ({ file, title, pattern }) => (pattern ? file : `${file}\0${title}`));
  }

  findBlocks(test: ReportedTest): TestBlock[] {
    const titles = new Set([test.title, ...test.name.split(' > ')]);
    return [`${test.file}`, ...[...titles].map((title) => `${test.file}\0${title}`)]
      .flatMap((key) => this.blocksByKey.get(key) ?? [])
      .filter((block) => declaresTest(block, test));
  }

  /** Returns the members of `tests` that each block declares. */
  groupTests<T extends ReportedTest>(tests: T[]): Map<TestBlock, T[]> {
    const pairs = tests.flatMap((test) => this.findBlocks(test).map((block) => ({ block, test })));
    const groups = Map.groupBy(pairs, ({ block }) => block);
    return new Map([...groups].map(([block, group]) => [block, group.map(({ test }) => test)]));
  }
}
