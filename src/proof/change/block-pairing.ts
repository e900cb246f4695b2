import type { TestBlock } from './outline.ts';

/** A test block before and after the change. An added block has no `old`, and a removed one has no `new`. */
export interface BlockEdit {
  old?: TestBlock;
  new?: TestBlock;
  /** The file, title and body are all unchanged. */
  same?: boolean;
}

/** Similarity takes quadratic time, so it is computed only for this many candidates after each block. */
const MAX_SIMILARITY_CANDIDATES = 200;

/** Blocks with equal keys are versions of the same test, in decreasing order of certainty. '' matches nothing. */
const KEY_FUNCTIONS: ((block: TestBlock) => string)[] = [
  ({ file, title, tokens }) => [file, title, ...tokens].join('\0'),
  ({ file, title }) => `${file}\0${title}`,
  ({ tokens }) => tokens.join('\0'),
  ({ title }) => title,
  ({ file, assertions }) => assertions.map(({ dependencies }) => [file, ...dependencies].join('\0')).join('\n'),
];

/** Returns the fraction of `items` that are also in `others`. */
function getOverlap(items: string[], others: string[]): number {
  const otherItems = new Set(others);
  return items.filter((item) => otherItems.has(item)).length / items.length;
}

const listTitleWords = ({ title }: TestBlock) =>
  title.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g)?.filter((word) => !/^(should|test|the|a|an|it)$/i.test(word)) ?? [];

const listStatementWords = ({ statements }: TestBlock) => statements.join().match(/\w+/g) ?? [];

const isExtended = (oldBlock: TestBlock, newBlock: TestBlock) =>
  oldBlock.assertions.length > 0 && getOverlap(oldBlock.statements, newBlock.statements) === 1;

/** Adjacent tests share much of their text, so both the title and the body must be similar. */
function isReworded(oldBlock: TestBlock, newBlock: TestBlock): boolean {
  if (oldBlock.file !== newBlock.file) return false;
  const getSimilarity = (listParts: (block: TestBlock) => string[]) =>
    getOverlap(listParts(oldBlock), listParts(newBlock));
  const titleSimilarity = getSimilarity(listTitleWords);
  return (
    (titleSimilarity >= 0.6 && getSimilarity((block) => block.statements) >= 0.6) ||
    (titleSimilarity >= 0.8 && listTitleWords(oldBlock).length > 4 && getSimilarity(listStatementWords) >= 0.8)
  );
}

export function pairBlocks(oldBlocks: TestBlock[], newBlocks: TestBlock[]): BlockEdit[] {
  const [unpairedOld, unpairedNew] = [new Set(oldBlocks), new Set(newBlocks)];
  const edits: BlockEdit[] = [];
  const pairEach = (findMatch: (oldBlock: TestBlock) => TestBlock | undefined, same = false) => {
    for (const oldBlock of unpairedOld) {
      const newBlock = findMatch(oldBlock);
      if (!newBlock) continue;
      edits.push({ old: oldBlock, new: newBlock, same });
      unpairedOld.delete(oldBlock);
      unpairedNew.delete(newBlock);
    }
  };
  for (const [index, getKey] of KEY_FUNCTIONS.entries()) {
    const candidates = Map.groupBy(unpairedNew, getKey);
    candidates.delete('');
    pairEach((oldBlock) => candidates.get(getKey(oldBlock))?.shift(), index === 0);
  }
  for (const isMatch of [isExtended, isReworded]) {
    pairEach((oldBlock) =>
      unpairedNew
        .values()
        .take(MAX_SIMILARITY_CANDIDATES)
        .find((newBlock) => isMatch(oldBlock, newBlock)),
    );
  }
  return [
    ...edits,
    ...[...unpairedOld].map((block) => ({ old: block })),
    ...[...unpairedNew].map((block) => ({ new: block })),
  ];
}
