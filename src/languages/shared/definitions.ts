import { isAssignment, isClass, isFunction, isIdentifier, isMemberAccess } from './node-types.ts';
import type { SyntaxNode } from './syntax-tree.ts';

export interface Definition {
  name: string;
  /** Any type or namespace is a `class`. */
  kind: 'function' | 'class' | 'variable';
  /** The name of the enclosing class, or of a Go method's receiver type. */
  parentName?: string;
  line: number;
  endLine: number;
}

/** A statement at the top level of a file or class. */
export interface Declaration extends Partial<Pick<Definition, 'name' | 'kind' | 'parentName'>> {
  node: SyntaxNode;
  /** The offset of the first attribute or doc comment, which Rust's grammar keeps outside of `node`. */
  start: number;
  /** The class body that contains `members`. */
  body?: SyntaxNode;
  members: Declaration[];
}

/** Nodes whose statements are in the scope that contains the node. */
const TRANSPARENT_TYPE_PATTERN =
  /^(preproc_(if|ifdef|else|elif)|linkage_specification|declaration_list|enum_body_declarations|import_declaration|import_spec_list)$/;
const WRAPPER_TYPE_PATTERN =
  /^(export_statement|var_spec_list|decorated_definition|expression_statement|template_declaration|(lexical|variable|type|var|const|field|property)_declaration)$/;
const DECLARATION_TYPE_PATTERN = /(declaration|definition|declarator|_item|_spec|_specifier|_def|_element|_signature)$/;
const TYPE_DECLARATION_PATTERN = /^(type|struct|enum|union|interface)_/;

function unwrapDeclaration(node: SyntaxNode): SyntaxNode {
  if (!WRAPPER_TYPE_PATTERN.test(node.type) || node.getField('name')) return node;
  const inner =
    node.getField('declaration', 'definition', 'declarator') ??
    node.namedChildren.find((child) => /^variable_declaration$|_spec(_list)?$/.test(child.type)) ??
    node.namedChildren.at(-1);
  return inner ? unwrapDeclaration(inner) : node;
}

/** Returns the identifier that `node` declares or assigns. Of a qualified name, it returns the last part. */
export function findNameNode(node: SyntaxNode | undefined): SyntaxNode | undefined {
  if (!node || isIdentifier(node) || node.type === 'word') return node;
  if (isMemberAccess(node)) return findNameNode(node.namedChildren.at(-1));
  if (node.type === 'impl_item') return node.getField('type')?.getDescendants().find(isIdentifier);
  const child = node.getField('name', 'declarator', 'left', 'property');
  return findNameNode(
    child ?? (/_element$|^reference_declarator$/.test(node.type) ? node.namedChildren[0] : undefined),
  );
}

/** Returns the Rust attributes that precede `node`, with the doc comments among them. */
export function listPrecedingAttributes(node: SyntaxNode): SyntaxNode[] {
  const attributes: SyntaxNode[] = [];
  let sibling = node.previousSibling;
  for (; sibling && (sibling.type === 'attribute_item' || sibling.isComment); sibling = sibling.previousSibling)
    if (!sibling.isComment || sibling.getField('outer')) attributes.unshift(sibling);
  return attributes;
}

function parseDeclaration(node: SyntaxNode, enclosingName: string | undefined): Declaration {
  const inner = unwrapDeclaration(node);
  const isWrappedName = inner !== node && isIdentifier(inner) && !node.type.endsWith('_statement');
  const isDefinition =
    isWrappedName ||
    isFunction(inner) ||
    isClass(inner) ||
    isAssignment(inner) ||
    DECLARATION_TYPE_PATTERN.test(inner.type);
  const name = isDefinition && !/import|use_|package/.test(inner.type) ? findNameNode(inner)?.text : undefined;
  const body = isClass(inner)
    ? (inner.getField('body') ?? inner.children.find(({ type }) => type === 'class_body'))
    : undefined;
  const isType = isClass(inner) || TYPE_DECLARATION_PATTERN.test(inner.type);
  const isCallable = isFunction(inner) || isFunction(inner.getField('value', 'right'));
  const receiverType = inner
    .getField('receiver')
    ?.getDescendants()
    .find(({ type }) => type === 'type_identifier');
  return {
    node,
    start: (listPrecedingAttributes(node)[0] ?? node).start,
    name,
    kind: name === undefined ? undefined : isType ? 'class' : isCallable ? 'function' : 'variable',
    parentName: receiverType?.text ?? enclosingName,
    body,
    members: body ? listDeclarations(body, name) : [],
  };
}

/** Returns the statements of `scope`, which is a file or a class body. */
export function listDeclarations(scope: SyntaxNode, enclosingName?: string): Declaration[] {
  return scope.namedChildren.flatMap((node): Declaration[] => {
    if (
      node.type === 'attribute_item' ||
      (scope.type.startsWith('preproc_') && /name|condition/.test(node.field ?? ''))
    )
      return [];
    // Java's import_declaration contains a name, while Go's contains statements.
    const isJavaImport = node.type === 'import_declaration' && !node.namedChildren[0]?.type.startsWith('import_spec');
    return TRANSPARENT_TYPE_PATTERN.test(node.type) && !isJavaImport
      ? listDeclarations(node, enclosingName)
      : [parseDeclaration(node, enclosingName)];
  });
}

/** Returns `declarations` and all their members, in source order. */
export const flattenDeclarations = (declarations: Declaration[]): Declaration[] =>
  declarations.flatMap((declaration) => [declaration, ...flattenDeclarations(declaration.members)]);

export const listDefinitions = (root: SyntaxNode): Definition[] =>
  flattenDeclarations(listDeclarations(root)).flatMap(({ name, kind, parentName, node: { line, endLine } }) =>
    name && kind ? [{ name, kind, parentName, line, endLine }] : [],
  );
