import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { getSystemErrorCode } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { truncateMiddle, toSingleLine, formatCount } from '../../common/text/format.ts';
import { evaluateContent } from '../../guard/content.ts';
import { splitPath } from '../../guard/paths.ts';
import {
  ALLOWED,
  type FileAction,
  evaluateAction,
  type Policy,
  type PolicyDecision,
  selectStrictest,
} from '../../guard/policy.ts';
import { evaluateResolvedAction, type FileLayout } from '../../guard/path-resolution.ts';
import type { Stage } from '../stage.ts';
import { createDiskLayout } from './disk-layout.ts';
import { formatExcerpt, type LineRange, formatDirectoryListing, readRegularFile } from './excerpt.ts';
import { listChangedPaths, findPolicyViolations } from './evaluate-change.ts';
import { formatMedia, isNotebookPath, type MediaExcerpt } from './media.ts';
import { FileRefusal } from './refusal.ts';
import { type HitExpander, searchStage } from './search.ts';
import { editText, rewriteText } from './splice.ts';
import { decodeFile, type TextFile } from './text-file.ts';
import { renamePath } from '../../common/files/rename.ts';
import type { ContentEdit } from './content-edit.ts';

export { FileRefusal };

export interface GuardedFilesOptions {
  policy: Policy;
  readOnly: boolean;
  /** The paths that may be changed although `readOnly` is set. */
  isWritable?: (path: string) => boolean;
  /** Called for each `ask` and `deny` decision. For `ask`, true approves `action`. A write also has its `edit`. */
  onDecision(action: string, decision: PolicyDecision, edit?: ContentEdit): Promise<boolean>;
  /** Returns the reason to refuse a write, if it makes the file invalid. `before` is undefined for a new file. */
  validateText?(path: string, before: string | undefined, after: string): Promise<string | undefined>;
}

const READ_ONLY_DECISION: PolicyDecision = {
  verdict: 'deny',
  rule: null,
  reason: 'This file cannot be changed in this step.',
};
const MAX_EDITABLE_BYTES = 16 * 2 ** 20;
const MAX_REPORT_LENGTH = 2000;

/** Messages for the errno codes that indicate an invalid path. */
const PATH_ERROR_MESSAGES: Record<string, string> = {
  ENOTDIR: 'A part of that path is a file, not a directory.',
  EEXIST: 'A part of that path is a file, not a directory.',
  ENAMETOOLONG: 'That name is too long.',
  EACCES: 'The permissions of that file or its directory do not allow this.',
  EINVAL: 'That path is invalid on this file system.',
};

/** A model's only access to the files of a stage. Methods return text for the model, or throw `FileRefusal`. */
export class GuardedFiles {
  private readonly stage: Stage;
  private readonly options: GuardedFilesOptions;

  private readonly layout: FileLayout;
  /** Serializes calls, so that no file changes between its policy check and its use. */
  private readonly queue = pLimit(1);

  constructor(stage: Stage, options: GuardedFilesOptions) {
    this.stage = stage;
    this.options = options;
    this.layout = createDiskLayout(stage.root);
  }

  read(file: string, range: LineRange = {}): Promise<string | MediaExcerpt> {
    return this.enqueue(async () => {
      const [realPath = ''] = await this.resolve({ kind: 'read', path: file });
      if (!realPath || this.layout.getEntry(realPath)?.kind === 'directory')
        return formatDirectoryListing(this.toAbsolutePath(realPath));
      const bytes = this.readBytes(realPath) ?? this.throwNotFound(realPath);
      return (await formatMedia(realPath, bytes, range)) ?? formatExcerpt(realPath, bytes, range);
    });
  }

  /** `path` is a file, a directory or a glob. */
  search(
    pattern: string,
    { path: scope = '', expandHits }: { path?: string; expandHits?: HitExpander } = {},
  ): Promise<string> {
    return this.enqueue(async () => {
      const [realPath = ''] = await this.resolve({ kind: 'read', path: scope });
      const isReadable = (file: string) =>
        evaluateAction({ kind: 'read', path: file }, this.options.policy).verdict === 'allow';
      return searchStage(this.stage, pattern, realPath, isReadable, expandHits);
    });
  }

  edit(file: string, old: string, replacement: string): Promise<string> {
    return this.enqueue(async () => {
      const [realPath = ''] = await this.resolve({ kind: 'write', path: file });
      const before = this.decodeEditable(realPath, this.readBytes(realPath) ?? this.throwNotFound(realPath));
      const cellEdit =
        isNotebookPath(realPath) && (await import('./notebook.ts')).editNotebook(before.text, old, replacement);
      if (cellEdit) {
        await this.save(file, realPath, before.text, cellEdit.text, before.encode(cellEdit.text));
        return `Edited ${realPath} in cell ${cellEdit.cellNumber}.`;
      }
      const { text, line, ignoring } = editText(before.text, old, replacement);
      await this.save(file, realPath, before.text, text, before.encode(text));
      return `Edited ${realPath} at line ${line}${ignoring ? `, matched ignoring ${ignoring}` : ''}.`;
    });
  }

  /** A string `content` is converted to the existing file's encoding and line endings. Bytes are written unchanged. */
  write(file: string, content: string | Uint8Array): Promise<string> {
    return this.enqueue(async () => {
      const [realPath = ''] = await this.resolve({ kind: 'write', path: file });
      const existing = this.readBytes(realPath);
      const bytes = existing ?? Buffer.alloc(0);
      if (typeof content === 'string') {
        const before = this.decodeEditable(realPath, bytes);
        const text = rewriteText(before.text, content);
        await this.save(file, realPath, before.text, text, before.encode(text));
      } else {
        const [before = '', after = ''] = [bytes, Buffer.from(content)].map((side) => decodeFile(side)?.text);
        await this.save(file, realPath, before, after, content);
      }
      return `${existing ? 'Rewrote' : 'Created'} ${realPath}.`;
    });
  }

  remove(file: string): Promise<string> {
    return this.enqueue(async () => {
      const action = { kind: 'delete', path: file } as const;
      const [realPath = ''] = await this.resolve(action);
      if (!this.layout.getEntry(realPath)) this.throwNotFound(realPath);
      await this.authorize(action);
      fs.rmSync(this.toAbsolutePath(realPath), { recursive: true });
      return `Deleted ${realPath}.`;
    });
  }

  rename(from: string, to: string): Promise<string> {
    return this.enqueue(async () => {
      const action = { kind: 'rename', from, to } as const;
      const [source = '', found = ''] = await this.resolve(action);
      if (!this.layout.getEntry(source)) this.throwNotFound(source);
      // On a case-insensitive file system, a case-only rename resolves `to` to the source file.
      const target = found === source ? path.posix.join(found, '..', splitPath(to).at(-1) ?? '') : found;
      if (target === source || (found !== source && this.layout.getEntry(target)))
        throw new FileRefusal(`${target} exists already.`);
      await this.authorize(action);
      fs.mkdirSync(path.dirname(this.toAbsolutePath(target)), { recursive: true });
      renamePath(this.toAbsolutePath(source), this.toAbsolutePath(target));
      return `Renamed ${source} to ${target}.`;
    });
  }

  /**
   * Applies the policy to what a command changed since the tree `before`, reverts the refused files and returns a
   * report.
   */
  checkCommandChanges(before: string): Promise<string> {
    return this.enqueue(async () => {
      const { stage, options } = this;
      let after = await stage.snapshot();
      const { omissions } = stage;
      const changed = await listChangedPaths(stage.trees, after, before);
      if (!changed.length) return truncateMiddle(omissions.join('\n'), MAX_REPORT_LENGTH);
      const lockedPaths = changed.filter((file) => this.isLocked(file));
      const lockedNotice = `These files cannot be changed in this step, so the changes to ${toSingleLine(lockedPaths.join(', '))} were undone.`;
      if (lockedPaths.length) await stage.restore((after = await stage.trees.copyPaths(after, before, lockedPaths)));
      if (lockedPaths.length === changed.length) return lockedNotice;
      const violations = await findPolicyViolations(stage.trees, after, options.policy, before);
      const revertPaths = (paths: string[]) => stage.trees.copyPaths(after, before, paths);
      // Revert before asking, so that a run that pauses at the gate keeps no unapproved change.
      if (violations.length) await stage.restore(await revertPaths(violations.map((violation) => violation.path)));
      const undone = new Map<string, string>();
      for (const { action, path: file, decision, edit } of violations) {
        const refusal = await this.getRefusal(action, decision, edit);
        if (refusal) undone.set(file, `Undone: ${refusal.message}`);
      }
      if (undone.size < violations.length) await stage.restore(await revertPaths([...undone.keys()]));
      const kept = changed.filter((file) => !undone.has(file) && !this.isLocked(file));
      const summary = kept.length
        ? [`The command changed ${formatCount(kept.length, 'file')}: ${toSingleLine(kept.join(', '))}`]
        : [];
      if (lockedPaths.length) summary.push(lockedNotice);
      return truncateMiddle([...summary, ...undone.values(), ...omissions].join('\n'), MAX_REPORT_LENGTH);
    });
  }

  private isLocked(realPath: string): boolean {
    return this.options.readOnly && !this.options.isWritable?.(realPath);
  }

  private enqueue<Result>(operation: () => Promise<Result>): Promise<Result> {
    return this.queue(operation).catch(async (error: unknown) => {
      // The message may quote the model's input.
      if (error instanceof FileRefusal) throw new FileRefusal(await redactSecrets(error.message), error.rule);
      const message = PATH_ERROR_MESSAGES[getSystemErrorCode(error) ?? ''];
      throw message ? new FileRefusal(message) : error;
    });
  }

  /**
   * Returns the real paths of `action`, or throws if it is denied. `authorize` handles `ask` later, once the action is
   * known to be valid.
   */
  private async resolve(action: FileAction): Promise<string[]> {
    const { decision, paths } = evaluateResolvedAction(action, this.layout, this.options.policy);
    if (decision.verdict === 'deny') await this.enforceDecision(action, decision);
    if (action.kind === 'read') return paths;
    if (paths.some((realPath) => this.isLocked(realPath))) await this.enforceDecision(action, READ_ONLY_DECISION);
    for (const omission of await Promise.all(paths.map((realPath) => this.stage.getOmissionReason(realPath)))) {
      if (omission) throw new FileRefusal(omission);
    }
    return paths;
  }

  private authorize(action: FileAction, contentDecision = ALLOWED, edit?: ContentEdit): Promise<void> {
    return this.enforceDecision(
      action,
      selectStrictest([evaluateResolvedAction(action, this.layout, this.options.policy).decision, contentDecision]),
      edit,
    );
  }

  private async enforceDecision(action: FileAction, decision: PolicyDecision, edit?: ContentEdit): Promise<void> {
    const subject = action.kind === 'rename' ? `${action.from} to ${action.to}` : action.path;
    const refusal = await this.getRefusal(toSingleLine(`${action.kind} ${subject}`, 1000), decision, edit);
    if (refusal) throw refusal;
  }

  private async getRefusal(
    action: string,
    decision: PolicyDecision,
    edit?: ContentEdit,
  ): Promise<FileRefusal | undefined> {
    const { verdict, rule, reason } = decision;
    if (verdict === 'allow') return undefined;
    const isApproved = await this.options.onDecision(action, decision, edit);
    if (verdict === 'deny') return new FileRefusal(reason, rule ?? undefined);
    if (!isApproved)
      return new FileRefusal(
        `${reason} It was not approved: find another way, or say that it is needed.`,
        rule ?? undefined,
      );
    return undefined;
  }

  private async save(file: string, realPath: string, before: string, after: string, bytes: Uint8Array): Promise<void> {
    const problem = await this.options.validateText?.(
      realPath,
      this.layout.getEntry(realPath) ? before : undefined,
      after,
    );
    if (problem) throw new FileRefusal(problem);
    const edit = { before: this.readBytes(realPath), after: bytes };
    await this.authorize(
      { kind: 'write', path: file, content: after },
      await evaluateContent(realPath, before, after),
      edit,
    );
    const target = this.toAbsolutePath(realPath);
    const mode = fs.lstatSync(target, { throwIfNoEntry: false })?.mode;
    fs.mkdirSync(path.dirname(target), { recursive: true });
    // An atomic rename leaves no partial file after a crash, and does not write through a hard link.
    const temporaryFile = path.join(this.stage.directory, `draft-${randomUUID()}`);
    fs.writeFileSync(temporaryFile, bytes);
    if (mode !== undefined) fs.chmodSync(temporaryFile, mode);
    renamePath(temporaryFile, target);
  }

  private decodeEditable(realPath: string, bytes: Buffer): TextFile {
    if (bytes.length > MAX_EDITABLE_BYTES)
      throw new FileRefusal(`${realPath} is over 16 MB, which is too large to edit.`);
    const file = decodeFile(bytes);
    if (!file) throw new FileRefusal(`${realPath} is a binary file, so it cannot be changed as text.`);
    if (!file.text.startsWith('version https://git-lfs.github.com/spec/')) return file;
    throw new FileRefusal(`${realPath} is a Git LFS pointer whose content is not available.`);
  }

  private throwNotFound(realPath: string): never {
    throw new FileRefusal(`${realPath} does not exist. Read its directory to list the files.`);
  }

  private readBytes(realPath: string): Buffer | undefined {
    return readRegularFile(this.toAbsolutePath(realPath), realPath);
  }

  private toAbsolutePath(realPath: string): string {
    return path.join(this.stage.root, realPath);
  }
}
