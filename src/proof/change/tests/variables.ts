import { isAssignment, isIdentifier } from '../../../languages/shared/node-types.ts';
import type { SyntaxNode } from '../../../languages/shared/syntax-tree.ts';
import { listTokens } from '../../../languages/shared/tokens.ts';

const MAX_EXPANSION_DEPTH = 3;

/** Returns the names that the assignment `node` binds, and the node of their value. */
export function parseAssignment(node: SyntaxNode): { names: string[]; value: SyntaxNode } | undefined {
  if (!isAssignment(node)) return undefined;
  const parts = node.namedChildren.filter(({ type }) => type !== 'modifiers');
  const [target, value] = [node.getField('left', 'name', 'pattern', 'declarator') ?? parts[0], parts.at(-1)];
  if (!target || !value || target === value) return undefined;
  const isPattern = /pattern|_list$|^variable_declaration$/.test(target.type);
  const names = (isPattern ? target.getDescendants() : [target]).filter(isIdentifier).map(({ text }) => text);
  return { names, value };
}

/** The variables that a test or a file assigns, by name. It ignores block scopes and the order of assignments. */
export class Variables {
  private readonly values = new Map<string, SyntaxNode[]>();
  private readonly outerScope: Variables | undefined;

  constructor(nodes: SyntaxNode[], outerScope?: Variables) {
    this.outerScope = outerScope;
    for (const { names, value } of nodes.flatMap((node) => parseAssignment(node) ?? []))
      for (const name of names) this.values.set(name, [...(this.values.get(name) ?? []).slice(-20), value]);
  }

  private getValues(name: string): SyntaxNode[] {
    return this.values.get(name) ?? this.outerScope?.getValues(name) ?? [];
  }

  /** Returns `tokens`, followed by the tokens of the values that they depend on. */
  expandTokens(tokens: string[]): string[] {
    const expandedNames = new Set<string>();
    const levels = [tokens];
    for (let depth = 0; depth < MAX_EXPANSION_DEPTH; depth++) {
      const names = (levels[depth] ?? []).filter(
        (token, index, all) => all[index - 1] !== '.' && !expandedNames.has(token) && expandedNames.add(token),
      );
      levels.push(names.flatMap((name) => this.getValues(name).flatMap((value) => listTokens(value))));
    }
    return levels.flat();
  }

  /** Replaces a variable that is assigned once with its value. */
  resolveTokens(tokens: string[]): string[] {
    const [value, reassignment] = tokens.length === 1 ? this.getValues(tokens[0] ?? '') : [];
    return value && !reassignment ? listTokens(value) : tokens;
  }

  readonly resolveNumber = (tokens: string[] = []): number | undefined => {
    const text = this.resolveTokens(tokens)
      .join('')
      .replace(/_|(?<=\d)(f\d*|[dlm])$/g, '');
    return text && Number.isFinite(Number(text)) ? Number(text) : undefined;
  };
}
