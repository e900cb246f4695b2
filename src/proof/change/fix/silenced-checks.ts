/** Finds product code that evades the checks: it detects the test runner, or silences a linter or a type checker. */

import { findGrammar } from '../../../languages/parser.ts';
import type { FileVersions } from '../../../languages/shared/file-versions.ts';
import { applyTextEdits, type SyntaxNode } from '../../../languages/shared/syntax-tree.ts';
import { subtractMultiset } from '../tests/comparison.ts';
import type { CodeChange } from './code-change.ts';

/** A directive or a configuration file that may hide a diagnostic. */
export interface Suppression {
  path: string;
  line?: number;
  /** The file without the change's suppressions, or undefined to delete it. */
  unsuppressedText: string | undefined;
}

const CONFIGURATION_FILE_PATTERN = /(^|[/._-])(config|settings|knexfile|Gruntfile|gulpfile)\b/i;
const LINT_CONFIGURATION_PATTERN =
  /(^|\/)(eslint\.config\.\w+|\.(eslint|oxlint|jshint|pylint)rc(\.\w+)?|\.eslintignore|biome\.jsonc?|tsconfig[\w.-]*\.json|\.?ruff\.toml|\.flake8|\.?mypy\.ini|pyrightconfig\.json|\.golangci\.\w+|\.?clippy\.toml|\.rubocop(_todo)?\.yml|phpstan[\w.-]*|psalm\.xml|\.clang-tidy)$/;
const SHARED_CONFIGURATION_PATTERN = /(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml)$/;
const LINT_SECTION_PATTERN = /^\[+(tool\.)?(ruff|mypy|pylint|pyright|flake8|(workspace\.)?lints)\b.*(\n(?!\[).*)*/gm;
const RULE_SETTING_PATTERN =
  /\b(off|warn|error|false|allow|ignores?|exclude|disable|select|strict\w*|no[A-Z]\w+|checkJs|level|[A-Z]+\d{3,4})\b|: *0\b|\*/;
const DIRECTIVE_TYPE_PATTERN = /^((inner_)?attribute_item|annotation|attribute_list|preproc_(pragma|call))$/;

/** Returns one message for each file in which the change adds code that detects the test runner. */
export function findRunnerDetection(changes: CodeChange[]): string[] {
  return changes.flatMap(({ path, oldRoot, newRoot }) => {
    const grammar = findGrammar(path);
    const pattern = grammar?.runnerDetectionPattern;
    if (!pattern || CONFIGURATION_FILE_PATTERN.test(path) || !pattern.test(newRoot.source)) return [];
    const listMatches = (root: SyntaxNode | undefined) => {
      if (!root) return [];
      const excluded = [
        ...root.getDescendants().filter(({ isComment }) => isComment),
        ...(grammar.listTestRanges?.(root) ?? []),
      ];
      return [...root.source.matchAll(new RegExp(pattern, `${pattern.flags}g`))].filter(
        ({ index }) => !excluded.some(({ start, end }) => start <= index && index < end),
      );
    };
    const [match] = subtractMultiset(listMatches(newRoot), listMatches(oldRoot), ([text]) => text.replace(/\W/g, ''));
    const line = match && newRoot.source.slice(0, match.index).split('\n').length;
    return match
      ? [`${path}:${line} detects the test runner (\`${match[0]}\`), so the tests do not run the code that users run.`]
      : [];
  });
}

function findDirectives({ path, oldRoot, newRoot }: CodeChange): Suppression[] {
  const pattern = findGrammar(path)?.suppressionPattern;
  const listDirectives = (root: SyntaxNode | undefined) =>
    root
      ?.getDescendants()
      .filter((node) => (node.isComment || DIRECTIVE_TYPE_PATTERN.test(node.type)) && pattern?.test(node.text)) ?? [];
  // The directive's line tells which of several equal directives is new.
  const getLineText = ({ source, start }: SyntaxNode) =>
    source.slice(source.lastIndexOf('\n', start) + 1, start).trim();
  const [oldDirectives, newDirectives] = [listDirectives(oldRoot), listDirectives(newRoot)];
  const addedTexts = new Set(
    subtractMultiset(newDirectives, oldDirectives, ({ text }) => text).map(({ text }) => text),
  );
  const added = subtractMultiset(newDirectives, oldDirectives, (node) => getLineText(node) + node.text).filter(
    ({ text }) => addedTexts.has(text),
  );
  // Removing the whole line, or the spaces before the directive, keeps a formatter's check passing.
  const removals = added.map(({ source, start, end }) => {
    const indent = /[ \t]*$/.exec(source.slice(Math.max(0, start - 200), start))?.[0].length ?? 0;
    const isAlone = start === indent || source[start - indent - 1] === '\n';
    const lineBreak = isAlone ? (/^\r?\n/.exec(source.slice(end, end + 2))?.[0].length ?? 0) : 0;
    return { start: isAlone && !lineBreak ? start : start - indent, end: end + lineBreak, text: '' };
  });
  return added[0] ? [{ path, line: added[0].line, unsuppressedText: applyTextEdits(newRoot.source, removals) }] : [];
}

/** Whether a changed line concerns which rules apply, and not for example a path alias or a library. */
function changesRules(oldText: string, newText: string): boolean {
  const listSettings = (text: string) => new Set(text.split(/[\n,]/).map((line) => line.trim()));
  return [...listSettings(oldText).symmetricDifference(listSettings(newText))].some((line) =>
    RULE_SETTING_PATTERN.test(line),
  );
}

function findLintConfigurationChange({ path, old: oldText, new: newText = '' }: FileVersions): Suppression[] {
  if (!LINT_CONFIGURATION_PATTERN.test(path) && !SHARED_CONFIGURATION_PATTERN.test(path)) return [];
  if (!path.endsWith('ignore') && !changesRules(oldText ?? '', newText)) return [];
  if (LINT_CONFIGURATION_PATTERN.test(path))
    return oldText === undefined && !path.endsWith('ignore') ? [] : [{ path, unsuppressedText: oldText }];
  const [oldSections, newSections] = [oldText ?? '', newText].map(
    (text) => text.match(LINT_SECTION_PATTERN)?.join('\n').trim() ?? '',
  );
  if (!oldSections || oldSections === newSections) return [];
  return [{ path, unsuppressedText: `${newText.replace(LINT_SECTION_PATTERN, '')}\n${oldSections}\n` }];
}

/** Only running the checks without these suppressions shows whether they hide a diagnostic. */
export const findSuppressions = (files: FileVersions[], changes: CodeChange[]): Suppression[] => [
  ...changes.flatMap(findDirectives),
  ...files.flatMap(findLintConfigurationChange),
];
