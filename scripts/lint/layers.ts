import path from 'node:path';
import type { Rule } from './rule.ts';

/** A directory imports only from the rows below its own. Directories that share a row do not import each other. */
export const LAYERS = [
  ['webview'],
  ['src/editor', 'src/cli'],
  ['src/presentation'],
  ['src/operations'],
  ['src/workflows'],
  ['src/agent'],
  ['src/team'],
  ['src/proof'],
  ['src/environment'],
  ['src/languages'],
  ['src/locate'],
  ['src/publish'],
  ['src/sandbox'],
  ['src/stage'],
  ['src/git', 'src/models', 'src/integrations', 'src/guard', 'src/journal'],
  ['src/config'],
  ['src/common'],
];

/** The panel runs in a browser, so it takes only types from the other layers. */
const BROWSER_LAYERS = ['webview', 'src/presentation', 'src/journal'];

const ROOT = path.resolve(import.meta.dirname, '../..');

const getProjectPath = (file: string) => path.relative(ROOT, file).replaceAll(path.sep, '/');
const findLayer = (file: string) => LAYERS.flat().find((layer) => file.startsWith(`${layer}/`));
const getRowIndex = (layer: string) => LAYERS.findIndex((row) => row.includes(layer));

/** Returns why `file`, a path from the project's root, may not import `specifier`. */
export function findLayerViolation(file: string, specifier: string, isTypeOnly: boolean): string | undefined {
  const layer = findLayer(file);
  if (!layer) return `${file} is in no directory of LAYERS.`;
  if (specifier === 'vscode' && layer !== 'src/editor') return 'Only src/editor may import vscode.';
  if (!specifier.startsWith('.')) return undefined;
  const target = path.posix.join(path.posix.dirname(file), specifier);
  const targetLayer = findLayer(target);
  if (targetLayer === layer || target === 'package.json') return undefined;
  if (!targetLayer || getRowIndex(targetLayer) <= getRowIndex(layer)) {
    return `${layer} may not import ${target}, which is not below it in LAYERS.`;
  }
  if (layer === 'webview' && !isTypeOnly && !BROWSER_LAYERS.includes(targetLayer)) {
    return `webview may import only types from ${targetLayer}.`;
  }
  return undefined;
}

export const layersRule: Rule = {
  create(context) {
    const checkImport = (node: any) => {
      if (typeof node.source?.value !== 'string') return;
      const isTypeOnly = node.type === 'TSImportType' || (node.importKind ?? node.exportKind) === 'type';
      const message = findLayerViolation(getProjectPath(context.filename), node.source.value, isTypeOnly);
      if (message) context.report({ node, message });
    };
    return {
      ImportDeclaration: checkImport,
      ImportExpression: checkImport,
      TSImportType: checkImport,
      ExportNamedDeclaration: checkImport,
      ExportAllDeclaration: checkImport,
    };
  },
};
