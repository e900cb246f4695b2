const MODIFIERS = String.raw`(?:(?:export|default|declare|pub(?:\([a-z ]+\))?|public|private|protected|internal|static|final|abstract|async|unsafe|const|extern|inline|override|open|sealed|data|partial|local|typedef) )*`;
const KEYWORDS =
  'c?p?def|defp|defmodule|class|module|struct|enum|union|trait|interface|protocol|record|object|type|fn|fun|func|function|sub|proc|macro_rules!';
const NAME = String.raw`([A-Za-z_$][\w$]*)`;

/** The definition syntax of most languages. Each pattern matches from the start of a line. */
const DEFINITION_FORMS = [
  // `def name`, `pub struct Name`, `func (r *Receiver) Name`
  String.raw`[ \t]*${MODIFIERS}(?:${KEYWORDS})[ *]+(?:\([^)\n]{0,80}\) ?|self\.)?${NAME}`,
  // `res.name = function`, `const name = (a) =>`, `name: async function`
  String.raw`[ \t]*${MODIFIERS}(?:var |let )?(?:[\w$]+\.){0,3}${NAME} ?[:=] ?(?:async )?(?:function\b|(?:\([^)\n]{0,200}\)|\w+) ?=>)`,
  // `NAME = value` and `#define NAME`, at the top level
  String.raw`(?:# ?define ${NAME}|${MODIFIERS}(?:var |let )?${NAME} = )`,
  // `static int name(int a) {`, a method, or a C function whose brace is on the next line
  String.raw`[ \t]*(?!(?:if|else|for|while|switch|catch|return|new|throw|elif|await|match)\b)(?:[\w:<>,*&[\]?]{1,80} ){0,6}[*&]*(?:\w+::)*${NAME}\([^;'"\n]{0,200}(?:\{|\)\r?\n[ \t]*\{)\r?$`,
];
const DEFINITION_PATTERN = new RegExp(`^(?:${DEFINITION_FORMS.join('|')})`, 'gm');

/** Returns the names of the functions, types and constants that `code` defines. */
export function findDefinedNames(code: string): string[] {
  return Array.from(code.matchAll(DEFINITION_PATTERN), (m) => m[1] ?? m[2] ?? m[3] ?? m[4] ?? m[5]!);
}

const IMPORT_PATTERN =
  /^[ \t]*(?:from|import|use|using|#include|require\w*|(?:var|let|const|,) .{0,56}= require)\b.*/gm;
const IMPORT_SCAN_CHARACTERS = 6000;

/** Returns the tokens of the import statements at the start of `code`. */
export function findImportTokens(code: string): Set<string> {
  const lines = code.slice(0, IMPORT_SCAN_CHARACTERS).match(IMPORT_PATTERN);
  return new Set(lines?.join(' ').match(/[\w-]+/g));
}
