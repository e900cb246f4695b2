/** A node of a syntax tree. It is a plain copy of tree-sitter's node, so it holds no WebAssembly memory. */
export class SyntaxNode {
  /** The grammar's name for the node, or the text of a keyword or operator. */
  type = '';
  /** The name of the node's field in its parent. */
  field: string | undefined;
  /** False for keywords, operators and punctuation. */
  isNamed = false;
  /** The parser inserted this token to recover from a syntax error. */
  isMissing = false;
  /** Offsets in UTF-16 code units. `end` is exclusive. */
  start = 0;
  end = 0;
  /** Line numbers start at 1. `endLine` is inclusive. */
  line = 1;
  endLine = 1;
  readonly children: SyntaxNode[] = [];
  readonly parent: SyntaxNode | undefined;
  /** The text of the whole file. */
  readonly source: string;
  /** The index of the node in `parent.children`. */
  readonly index: number;

  constructor(source: string, parent?: SyntaxNode) {
    this.source = source;
    this.parent = parent;
    this.index = parent ? parent.children.push(this) - 1 : 0;
  }

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  get isComment(): boolean {
    return this.type.endsWith('comment');
  }

  /** Excludes comments. */
  get namedChildren(): SyntaxNode[] {
    return this.children.filter((child) => child.isNamed && !child.isComment);
  }

  get previousSibling(): SyntaxNode | undefined {
    return this.parent?.children[this.index - 1];
  }

  get nextSibling(): SyntaxNode | undefined {
    return this.parent?.children[this.index + 1];
  }

  /** Returns the first child in any of the fields `names`. */
  getField(...names: string[]): SyntaxNode | undefined {
    return this.children.find((child) => child.field !== undefined && names.includes(child.field));
  }

  /** Returns this node and its descendants in source order, without the subtrees that `isExcluded` selects. */
  getDescendants(isExcluded?: (node: SyntaxNode) => boolean): SyntaxNode[] {
    const nodes: SyntaxNode[] = [];
    const collect = (node: SyntaxNode) => {
      if (isExcluded?.(node)) return;
      nodes.push(node);
      node.children.forEach(collect);
    };
    collect(this);
    return nodes;
  }

  /** Returns the ancestors, innermost first. */
  getAncestors(): SyntaxNode[] {
    const ancestors: SyntaxNode[] = [];
    for (let node = this.parent; node; node = node.parent) ancestors.push(node);
    return ancestors;
  }

  contains(other: SyntaxNode): boolean {
    return this.start <= other.start && other.end <= this.end;
  }
}

export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** Applies `edits`, which must not overlap. Insertions at the same offset keep their order. */
export function applyTextEdits(source: string, edits: TextEdit[]): string {
  let offset = 0;
  const parts = edits
    .toSorted((a, b) => a.start - b.start || a.end - b.end)
    .map(({ start, end, text }) => {
      const part = source.slice(offset, start) + text;
      offset = end;
      return part;
    });
  return parts.join('') + source.slice(offset);
}
