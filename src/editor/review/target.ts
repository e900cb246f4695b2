import * as vscode from 'vscode';
import type { Panel, RunTarget } from '../panel/panel.ts';
import type { TrackedRun } from '../runs/run-tracker.ts';
import { isStaged, getStagedPath } from './staged-files.ts';

/** The command argument from the panel, a hunk's thread or an editor title button; undefined from a keybinding. */
export type DiffTarget = (RunTarget & { path?: string }) | vscode.CommentThread | vscode.Uri | undefined;

/** Returns the run that `target` refers to, and the file path if it has one. */
export function resolveDiffTarget(panel: Panel, target: DiffTarget): { run: TrackedRun; path?: string } {
  if (target && 'run' in target) return { run: panel.getTargetRun(target), path: target.path };
  const targetUri = target instanceof vscode.Uri ? target : (target as vscode.CommentThread | undefined)?.uri;
  const uri = [targetUri, vscode.window.activeTextEditor?.document.uri].find((each) => each && isStaged(each));
  return { run: panel.getTargetRun({ run: uri?.query }), path: uri && getStagedPath(uri) };
}
