import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { getHomePath } from '../../common/files/home.ts';

/** The directories from which the panel may load the screenshots of a proof. */
export const listScreenshotRoots = (): vscode.Uri[] =>
  ['runs', 'proofs'].map((name) => vscode.Uri.file(getHomePath(name)));

export function renderPanelHtml(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomBytes(16).toString('hex');
  const getAssetUri = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    // The hash is of the empty string: the toolkit adds one empty style element.
    `style-src ${webview.cspSource} 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='`,
    'font-src data:',
    `img-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Fixproof</title>
    <link rel="stylesheet" href="${getAssetUri('panel.css')}">
    <script nonce="${nonce}" src="${getAssetUri('panel.js')}" defer></script>
  </head>
  <body data-home-path="${encodeURIComponent(getHomePath())}" data-home-uri="${webview.asWebviewUri(vscode.Uri.file(getHomePath())).toString()}"></body>
</html>`;
}
