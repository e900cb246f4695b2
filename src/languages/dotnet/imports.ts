import { createTypeNameRules } from '../shared/imports.ts';

export const dotnetImports = createTypeNameRules(/\.cs$/, /^[ \t]*\[(Fact|Theory|Test(Case|Method)?)\b/m);
