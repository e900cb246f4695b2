/**
 * Decides which parts of a fix stay in the tree "without the fix". A test that names a new function fails without it
 * whatever it asserts, so the definitions that the tests name are kept and only changes to existing code are undone.
 */

import path from 'node:path';
import { applyTextEdits, type SyntaxNode, type TextEdit } from '../../../languages/shared/syntax-tree.ts';
import { listComments, listTokens, listWords, removeComments } from '../../../languages/shared/tokens.ts';
import { type CodeChange, containsFunction, type DeclarationEdit, getCanonicalText } from './code-change.ts';

/** Comments that a compiler, an interpreter or a framework reads. */
const DIRECTIVE_PATTERN = /^#!|@\w|go:\w|\+build|coding[:=]|frozen_string_literal|#include|webpack[A-Z]|<reference/;
const EXPORT_PATTERN = /^(export\b|pub(\(\w+\))? (use|mod)\b|(module\.)?exports\b|__all__|require|autoload)/;
/** Methods that the language calls implicitly, so that adding one changes existing behaviour. */
const PROTOCOL_METHOD_PATTERN =
  /^(__\w+|to_?(s|str|string|json|h|a)|(get)?hash(code)?|equals?|compare(to)?|string|error|unwrap|is|inspect|valueof|(un)?marshal\w+|fmt|eq|clone)$/i;
/** Languages in which an import names what it binds, and an unused one may be an error. */
const BINDING_IMPORT_PATTERN = /\.([cm]?[jt]sx?|py|go|rs|java|kt)$/;

export const getModuleName = (file: string): string => {
  const { name, dir } = path.posix.parse(file);
  return /^(index|__init__|mod)$/.test(name) ? path.posix.basename(dir) : name;
};

/** Whether the change to a file is limited to formatting and to comments that no tool reads. */
export function changesOnlyComments({ oldRoot, newRoot }: CodeChange): boolean {
  const describeCode = (root: SyntaxNode) =>
    [
      getCanonicalText(root),
      ...listComments(root).flatMap(({ text }) => (DIRECTIVE_PATTERN.test(text) ? text : [])),
    ].join('\n');
  const hasErrors = (root: SyntaxNode) =>
    root.getDescendants().some(({ type, isMissing }) => isMissing || type === 'ERROR');
  // Canonical tokens omit what rarely matters, such as a semicolon, so the lines of code must be equal too.
  const listCodeLines = (root: SyntaxNode) =>
    removeComments(root)
      .match(/\S.*\S|\S/g)
      ?.join('\n');
  return (
    !!oldRoot &&
    !hasErrors(oldRoot) &&
    listCodeLines(oldRoot) === listCodeLines(newRoot) &&
    describeCode(oldRoot) === describeCode(newRoot)
  );
}

const listCodeWords = (node: SyntaxNode | undefined) => listWords(node ? listTokens(node).join(' ') : '');

/** Returns the words that the new version of `edit` adds, or none if it also removes a word. */
function listAddedWords(edit: DeclarationEdit): Set<string> {
  const [oldWords, newWords] = [listCodeWords(edit.old?.node), listCodeWords(edit.new.node)];
  return edit.isImport || oldWords.isSubsetOf(newWords) ? newWords.difference(oldWords) : new Set();
}

const isExportList = (file: string, { new: { node }, isImport }: DeclarationEdit) =>
  (isImport && file.endsWith('__init__.py')) ||
  (EXPORT_PATTERN.test(node.text) && !containsFunction(node) && !node.getField('declaration'));

/** A re-export that replaces one of these declarations cannot be kept beside it, because a duplicate export is an error. */
const listExportedDeclarations = ({ oldRoot }: CodeChange) =>
  new Set(
    oldRoot?.children.flatMap((child) => {
      const declaration = child.type === 'export_statement' ? child.getField('declaration') : undefined;
      return [declaration, ...(declaration?.namedChildren ?? [])].flatMap((each) => each?.getField('name')?.text ?? []);
    }),
  );

/** Returns the names that the change defines and that its files did not mention before, each with whether it is a member. */
export function listNewDefinitions({ oldRoot, edits }: CodeChange): { name: string; isMember: boolean }[] {
  const oldWords = edits.some(({ old }) => !old) ? listCodeWords(oldRoot) : new Set();
  return edits.flatMap(({ old, new: { name, parentName }, isImport }) =>
    name && !old && !isImport && !oldWords.has(name) && !(parentName && PROTOCOL_METHOD_PATTERN.test(name))
      ? [{ name, isMember: !!parentName }]
      : [],
  );
}

function formatInsertion({ path: file, oldRoot }: CodeChange, edit: DeclarationEdit): TextEdit {
  const { start, node } = edit.new;
  if (node.type === 'import_spec') {
    const offset = oldRoot?.children.find(({ type }) => type === 'package_clause')?.end ?? 0;
    return { start: offset, end: offset, text: `\nimport ${node.text}\n` };
  }
  const indent = /^[ \t]*/.exec(node.source.slice(node.source.lastIndexOf('\n', start - 1) + 1, start))?.[0] ?? '';
  const terminator = node.nextSibling?.type === ';' && !file.endsWith('.py') ? ';' : '';
  const text = `\n${indent}${node.source.slice(start, node.end)}${terminator}\n${indent}`;
  return { start: edit.oldOffset, end: edit.oldOffset, text };
}

function formatKeptEdit(change: CodeChange, edit: DeclarationEdit): TextEdit {
  const { old, new: next } = edit;
  if (!old || !listCodeWords(old.node).isSubsetOf(listCodeWords(next.node))) return formatInsertion(change, edit);
  return { start: old.node.start, end: old.node.end, text: next.node.text };
}

/** Returns the edit that exports an existing definition, if the change does so and a test names it. */
function findVisibilityEdit({ old, new: next }: DeclarationEdit, testWords: Set<string>): TextEdit[] {
  const keyword = /^(export|pub(\(\w+\))?) /.exec(next.node.text)?.[0];
  const isExposed = keyword && old && !/^(export|pub)\b/.test(old.node.text) && testWords.has(next.name ?? '');
  return isExposed ? [{ start: old.node.start, end: old.node.start, text: keyword }] : [];
}

/**
 * Returns the old text of each file with the added definitions that are in `newNames`, and with the additions that
 * those depend on. `testWords` are the names in the change's tests. An added file is kept or omitted whole.
 */
export function keepAdditions(
  changes: CodeChange[],
  newNames: Set<string>,
  testWords: Set<string>,
): Map<string, string> {
  const neededWords = new Set(newNames);
  const keptEdits = new Map(changes.map((change) => [change, new Set<DeclarationEdit>()]));
  const keptFiles = new Map<string, string>();
  const addedWords = new Map(
    changes.flatMap(({ edits }) => edits.map((edit) => [edit, listAddedWords(edit)] as const)),
  );
  const requireWords = (node: SyntaxNode) => listCodeWords(node).forEach((word) => neededWords.add(word));

  const isNeeded = (change: CodeChange, edit: DeclarationEdit, localWords: Set<string>): boolean => {
    const words = addedWords.get(edit) ?? new Set<string>();
    const { name = '', kind, node } = edit.new;
    if (isExportList(change.path, edit) && !words.isDisjointFrom(listExportedDeclarations(change))) return false;
    if (isExportList(change.path, edit) && !(words.isDisjointFrom(neededWords) && words.isDisjointFrom(testWords))) {
      const exportedWords = [...words].filter((word) => neededWords.has(word) || testWords.has(word));
      if (
        exportedWords.some(
          (word) => !/^(export|from|import|module|exports|require|pub|use|as|default|self|crate|js)$/.test(word),
        )
      )
        return true;
    }
    if (edit.isImport && !name) {
      const boundWords = [...words].filter((word) => !/^(import|from|as|use|static|const|require)$/.test(word));
      const names = change.path.endsWith('.go') ? boundWords.slice(-2) : boundWords;
      return BINDING_IMPORT_PATTERN.test(change.path)
        ? names.some((word) => localWords.has(word))
        : localWords.size > 0;
    }
    if (!edit.old) return neededWords.has(name);
    // A type or a group of constants may gain a member.
    const isExtensible = kind === 'class' || /^(const|var)_declaration$/.test(node.type);
    return (
      isExtensible && !containsFunction(node) && [...words].some((word) => newNames.has(word) || localWords.has(word))
    );
  };

  for (let previousCount = -1; previousCount < neededWords.size + keptFiles.size;) {
    previousCount = neededWords.size + keptFiles.size;
    for (const [change, kept] of keptEdits) {
      if (!change.oldRoot) {
        const stemWords = listWords(getModuleName(change.path));
        const isNamed =
          (stemWords.size > 0 && stemWords.isSubsetOf(neededWords)) ||
          change.edits.some(
            (edit) => !edit.isImport && edit.new.name !== 'exports' && neededWords.has(edit.new.name ?? ''),
          );
        if (!isNamed || keptFiles.has(change.path)) continue;
        keptFiles.set(change.path, change.newRoot.source);
        requireWords(change.newRoot);
        stemWords.forEach((word) => neededWords.add(word));
        continue;
      }
      for (let keptCount = -1; keptCount < kept.size;) {
        keptCount = kept.size;
        const localWords = listWords(
          [...kept].map((edit) => (edit.old ? '' : getCanonicalText(edit.new.node))).join(' '),
        );
        for (const edit of change.edits.filter((each) => !kept.has(each) && isNeeded(change, each, localWords))) {
          kept.add(edit);
          if (edit.old) addedWords.get(edit)?.forEach((word) => neededWords.add(word));
          else requireWords(edit.new.node);
        }
      }
    }
  }
  for (const [change, kept] of keptEdits) {
    const textEdits = change.edits.flatMap((edit) =>
      kept.has(edit) ? formatKeptEdit(change, edit) : findVisibilityEdit(edit, testWords),
    );
    if (change.oldRoot && textEdits.length)
      keptFiles.set(change.path, applyTextEdits(change.oldRoot.source, textEdits));
  }
  return keptFiles;
}
