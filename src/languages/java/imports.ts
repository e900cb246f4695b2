import { createTypeNameRules } from '../shared/imports.ts';

export const javaImports = createTypeNameRules(
  /\.(java|kt|groovy|scala)$/,
  /^[ \t]*(@(Parameterized|Repeated)?Test(Factory)?\b|public void test\w*\(\))/m,
);
