import path from 'node:path';
import type { Rule } from './rule.ts';
import terms from './terms.json' with { type: 'json' };

const TECHNICAL_PHRASE_PATTERN = new RegExp(terms.technicalPhrases.join('|'), 'g');
const TEST_FUNCTIONS = ['describe', 'it'];

function createTermFinder(replacements: Record<string, string>) {
  const pattern = new RegExp(`\\b(${Object.keys(replacements).join('|')})(?:s|e?d|ing)?\\b`);
  return (text: string): string | undefined => {
    const words = text
      .replace(/([a-z\d])([A-Z])/g, '$1 $2')
      .replace(/[^a-z\d]+/gi, ' ')
      .toLowerCase();
    const [word, term] = pattern.exec(words.replace(TECHNICAL_PHRASE_PATTERN, '')) ?? [];
    return term && `Write "${replacements[term]}" instead of "${word}".`;
  };
}

const findTerm = createTermFinder(terms.everywhere);

/** Also finds the words that are ordinary English in a sentence, or are keys of the journal or of a service's API. */
export const findTermInName = createTermFinder({ ...terms.everywhere, ...terms.inNames });

/** Text in backticks quotes a name, which may be a released one. */
export const findTermInProse = (text: string) => findTerm(text.replace(/`[^`\n]*`/g, ''));

const isShorthandBinding = (identifier: any) =>
  (identifier.parent.type === 'AssignmentPattern' ? identifier.parent.parent : identifier.parent).shorthand === true;

export const vocabularyRule: Rule = {
  create(context) {
    const report = (node: any, message: string | undefined) => message && context.report({ node, message });
    const isProduct = /^(src|webview)\b/.test(path.relative(context.cwd, context.filename));

    const checkVariable = ({ name, identifiers: [identifier], defs: [definition], scope }: any) => {
      if (!identifier || definition.type === 'ImportBinding' || isShorthandBinding(identifier)) return;
      report(identifier, findTermInName(name));
      if (scope.type === 'module' && /[a-z](Of|For)$/.test(name)) report(identifier, `Start ${name} with a verb.`);
    };
    const checkMember = ({ key }: any) => {
      if (key.name && !terms.releasedNames.includes(key.name)) report(key, findTerm(key.name));
    };
    // Other strings in tests are data, and a string with no space is a key.
    const checkString = (node: any, text: unknown, call: any) => {
      const isMessage = isProduct || TEST_FUNCTIONS.includes(call.callee?.name);
      if (isMessage && typeof text === 'string' && text.includes(' ')) report(node, findTermInProse(text));
    };

    return {
      Program(node) {
        report(node, findTermInName(path.relative(context.cwd, context.filename)));
        for (const comment of context.sourceCode.getAllComments()) report(comment, findTermInProse(comment.value));
        for (const scope of context.sourceCode.scopeManager.scopes) scope.variables.forEach(checkVariable);
      },
      TSPropertySignature: checkMember,
      TSMethodSignature: checkMember,
      PropertyDefinition: checkMember,
      MethodDefinition: checkMember,
      Literal: (node) => checkString(node, node.value, node.parent),
      TemplateElement: (node) => checkString(node, node.value.cooked, node.parent.parent),
      JSXText: (node) => void report(node, findTermInProse(node.value)),
    };
  },
};
