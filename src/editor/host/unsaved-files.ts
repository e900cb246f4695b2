import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { FixproofError } from '../../common/errors.ts';
import type { UnsavedContents } from '../../stage/working-tree.ts';
import type { UnsavedText } from '../../workflows/apply/merge-edits.ts';

const resolveRealPath = (file: string) => (fs.existsSync(file) ? fs.realpathSync.native(file) : file);

const listUnsavedDocuments = () =>
  vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');

const encodeDocument = async (document: vscode.TextDocument) =>
  Buffer.from(await vscode.workspace.encode(document.getText(), { encoding: document.encoding }));

export async function readUnsavedContents(): Promise<UnsavedContents> {
  const contents = new Map<string, Buffer>();
  for (const document of listUnsavedDocuments())
    contents.set(resolveRealPath(document.uri.fsPath), await encodeDocument(document));
  return contents;
}

export async function getUnsavedText(file: string): Promise<UnsavedText | undefined> {
  const document = listUnsavedDocuments().find(({ uri }) => resolveRealPath(uri.fsPath) === resolveRealPath(file));
  if (!document) return undefined;
  const { encoding, uri } = document;
  let { version } = document;
  return {
    content: await encodeDocument(document),
    async replace(content) {
      const edit = new vscode.WorkspaceEdit();
      const text = await vscode.workspace.decode(content, { encoding });
      edit.replace(uri, new vscode.Range(0, 0, document.lineCount, 0), text);
      if (document.version !== version || !(await vscode.workspace.applyEdit(edit))) {
        throw new FixproofError('busy', `${path.basename(file)} changed during the merge. Try again.`);
      }
      version = document.version;
    },
  };
}
