import { createTypeNameRules } from '../shared/imports.ts';

export const phpImports = createTypeNameRules(/\.php$/, /\bfunction test\w*\(|@test\b|#\[Test]|^(it|test)\(['"]/m);
