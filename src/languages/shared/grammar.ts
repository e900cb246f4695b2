import type { FileVersions, InlineTestChange } from './file-versions.ts';
import type { SyntaxNode } from './syntax-tree.ts';

export interface ModuleImport {
  /** The module as written in the source. */
  specifier: string;
  /** The members that the statement imports, in languages where a member may itself be a module. */
  names: string[];
  line: number;
}

export interface TestDeclaration {
  title: string;
  /** Matches the titles of a test whose title is computed at run time. */
  pattern?: RegExp;
  /** The node that gives the title. */
  titleNode: SyntaxNode;
  /** The declaration, with its attributes and its body. */
  nodes: SyntaxNode[];
  /** The test is a function that a later function with the same name replaces. */
  isRedefinable?: boolean;
}

/** How to read the syntax trees of one language. */
export interface Grammar {
  /** Matches the paths of the language's source files. */
  filePattern: RegExp;
  /** Returns the name of the tree-sitter grammar of `file`. esbuild.mjs lists the grammars that are bundled. */
  getGrammarName(file: string): string;
  /** Returns the imports that `node` declares. */
  parseImports?(node: SyntaxNode): Omit<ModuleImport, 'line'>[];
  /** Returns the test that `node` declares. */
  parseTest?(node: SyntaxNode): TestDeclaration | undefined;
  /** Matches code that detects that it runs under a test runner. */
  runnerDetectionPattern?: RegExp;
  /** Matches a comment, attribute or pragma that silences a linter or type checker. */
  suppressionPattern?: RegExp;
  /** The language's own parser. It reads standard input, executes none of it, and exits with 0 if it is valid. */
  syntaxCheckCommand?: string[];
  /** Returns undefined unless the change to `file` modifies tests that are embedded in product code. */
  separateInlineTests?(
    file: FileVersions,
    parse: (text: string) => SyntaxNode | undefined,
  ): InlineTestChange | undefined;
  /** Returns the ranges of a product file that contain embedded tests. */
  listTestRanges?(root: SyntaxNode): { start: number; end: number }[];
}

/** Returns a `parseImports` result, which is empty if `specifier` is undefined. */
export const createImport = (specifier: string | undefined, names: string[] = []): Omit<ModuleImport, 'line'>[] =>
  specifier ? [{ specifier, names }] : [];
