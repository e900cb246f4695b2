import { applyTextEdits } from '../../languages/shared/syntax-tree.ts';
import { listTokens } from '../../languages/shared/tokens.ts';
import { type CodeChange, containsFunction, type DeclarationEdit } from '../change/fix/code-change.ts';
import { subtractMultiset } from '../change/tests/comparison.ts';

/** A function that the change adds or modifies, or a file that it adds. */
export interface CodeUnit {
  path: string;
  line: number;
  label: string;
  edits: DeclarationEdit[];
  /** The lines of code that the change adds, trimmed. */
  addedLines: string[];
  /** Returns the file with this unit undone, or undefined if that deletes it. */
  createRevertedText(): string | undefined;
}

const listCodeLines = (text = '') =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => /\w/.test(line) && !/^(\/\/|\/?\*|# )/.test(line));

const isExecutable = ({ old, new: next }: DeclarationEdit) =>
  containsFunction(next.node) && (!old || listTokens(old.node).join() !== listTokens(next.node).join());

function describeEdit({ path, oldRoot, newRoot }: CodeChange, edit: DeclarationEdit): CodeUnit {
  const { old, new: next } = edit;
  const addedLines = subtractMultiset(
    listCodeLines(next.node.text),
    listCodeLines((old?.node ?? oldRoot)?.text),
    String,
  );
  const lineOffset = next.node.text.split('\n').findIndex((line) => line.trim() === addedLines[0]);
  const oldText = old ? old.node.source.slice(old.start, old.node.end) : '';
  return {
    path,
    line: next.node.line + Math.max(0, lineOffset),
    label: `${old ? 'the change to' : 'the new'} ${next.name ? `\`${next.name}\`` : 'code here'}`,
    edits: [edit],
    addedLines,
    createRevertedText: () =>
      applyTextEdits(newRoot.source, [{ start: next.start, end: next.node.end, text: oldText }]),
  };
}

/** Returns the units of `changes` that can be undone separately, largest first. */
export function listCodeUnits(changes: CodeChange[]): CodeUnit[] {
  const units = changes.flatMap((change): CodeUnit[] => {
    const { path, oldRoot, newRoot, edits } = change;
    if (oldRoot) return edits.filter(isExecutable).map((edit) => describeEdit(change, edit));
    const addedLines = listCodeLines(newRoot.source);
    return edits.some(isExecutable)
      ? [{ path, line: 1, label: 'this new file', edits, addedLines, createRevertedText: () => undefined }]
      : [];
  });
  return units.sort((a, b) => b.addedLines.length - a.addedLines.length);
}
