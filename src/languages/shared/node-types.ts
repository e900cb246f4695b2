/** The names that the grammars give to each common construct. No name has two meanings within one set. */

import type { SyntaxNode } from './syntax-tree.ts';

function createTypeTest(typeNames: string): (node: SyntaxNode | undefined) => boolean {
  const types = new Set(typeNames.split(/\s+/));
  return (node) => !!node?.isNamed && types.has(node.type);
}

export const isIdentifier = createTypeTest(`identifier property_identifier private_property_identifier field_identifier
  type_identifier shorthand_property_identifier shorthand_property_identifier_pattern namespace_identifier
  package_identifier constant name variable_name instance_variable this self`);

export const isString = createTypeTest(`string template_string string_literal raw_string_literal raw_string
  interpreted_string_literal encapsed_string verbatim_string_literal multiline_string_literal char_literal
  character_literal rune_literal simple_symbol heredoc heredoc_body nowdoc`);

export const isInterpolation = createTypeTest('template_substitution interpolation variable_name');

export const isNumber = createTypeTest(`number integer float int_literal float_literal integer_literal real_literal
  number_literal decimal_integer_literal decimal_floating_point_literal`);

export const isCall = createTypeTest(`call call_expression method_invocation invocation_expression macro_invocation
  function_call_expression member_call_expression scoped_call_expression nullsafe_member_call_expression`);

export const isMemberAccess = createTypeTest(`member_expression attribute selector_expression field_expression
  field_access member_access_expression navigation_expression scoped_identifier qualified_identifier qualified_name
  scope_resolution generic_function generic_name template_function non_null_expression`);

export const isArgumentList = createTypeTest('arguments argument_list value_arguments token_tree');

export const isBinaryOperation = createTypeTest(
  'binary_expression binary binary_operator boolean_operator comparison_operator',
);

export const isTernary = createTypeTest('ternary_expression conditional_expression conditional');

export const isParenthesized = createTypeTest('parenthesized_expression parenthesized_statements condition_clause');

export const isIf = createTypeTest(`if_statement if_expression if unless if_modifier unless_modifier elif_clause elsif
  else_if_clause`);

export const isLoop = createTypeTest(`for_statement for_in_statement enhanced_for_statement foreach_statement
  for_expression for_range_loop for while_statement while_expression while`);

export const isReturn = createTypeTest('return_statement return_expression return');

export const isCatch = createTypeTest('catch_clause except_clause catch_block rescue');

export const isBlock = createTypeTest(`statement_block block compound_statement statement_list body_statement block_body
  then function_body constructor_body`);

export const isFunction = createTypeTest(`function_declaration generator_function_declaration function_definition
  function_item method_definition method_declaration constructor_declaration method singleton_method arrow_function
  function_expression func_literal lambda lambda_expression lambda_literal closure_expression anonymous_function
  do_block`);

/** A declaration whose body contains further definitions. */
export const isClass = createTypeTest(`class_declaration abstract_class_declaration class_definition class module
  interface_declaration record_declaration struct_declaration trait_declaration object_declaration enum_declaration
  class_specifier struct_specifier impl_item trait_item mod_item namespace_declaration namespace_definition`);

export const isAssignment = createTypeTest(`assignment assignment_expression assignment_statement variable_declarator
  short_var_declaration var_spec const_spec let_declaration init_declarator property_declaration`);

export const isCollection = createTypeTest(`array list tuple object dictionary hash literal_value array_expression
  tuple_expression struct_expression array_initializer initializer_list initializer_expression collection_expression
  array_creation_expression`);
