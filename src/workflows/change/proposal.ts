import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { FixproofError } from '../../common/errors.ts';
import type { Settings } from '../../config/schema.ts';
import type { Policy } from '../../guard/policy.ts';
import type { Rejection } from '../../journal/schema/shared.ts';
import type { Journal } from '../../journal/journal.ts';
import { findPolicyViolations } from '../../stage/files/evaluate-change.ts';
import type { FileChange, Hunk } from '../../git/diff/hunks.ts';
import type { Trees } from '../../git/trees.ts';
import { loadProjectContext } from '../project/project-context.ts';
import { describeStagedChange, openTrees } from './staged-change.ts';
import { createAnchor, findReaddedHunks, getLastLine, relocateComment } from './hunk-anchors.ts';
import { createRejections, restoreRejectedHunks } from './rejections.ts';
import { getCommentId } from '../../journal/selectors/hunk-comments.ts';

/** Lets the user read and edit the staged change from any process. The run receives each edit through the journal. */
export class Proposal {
  private readonly journal: Journal;
  private readonly trees: Trees;
  private readonly policy: Policy;
  /** Each edit must start from the tree that the previous one produced. */
  private readonly editQueue = pLimit(1);

  private constructor(journal: Journal, trees: Trees, policy: Policy) {
    this.journal = journal;
    this.trees = trees;
    this.policy = policy;
  }

  static async open(journal: Journal, settings: Settings): Promise<Proposal> {
    const trees = await openTrees(journal);
    return new Proposal(
      journal,
      trees,
      (await loadProjectContext(journal.state.repository ?? trees, { settings })).policy,
    );
  }

  /** True while the approve gate is open, and while the user's own edit is being proven. */
  get isEditable(): boolean {
    const { gate, visit, editedByPerson: editedByUser, ending } = this.journal.state;
    if (gate) return gate.step === 'approve';
    return !ending && !!editedByUser && (visit?.step === 'prove' || visit?.step === 'approve');
  }

  get baseCommit(): string {
    return this.trees.baseCommit;
  }

  private get tree(): string {
    return this.journal.state.change?.tree ?? this.trees.baseTree;
  }

  private get rejections(): Rejection[] {
    return this.journal.state.rejections ?? [];
  }

  listFiles(): Promise<FileChange[]> {
    return this.trees.listChanges(this.tree);
  }

  readFile(side: 'base' | 'proposed', path: string): Promise<Buffer | undefined> {
    return this.trees.read(side === 'base' ? this.trees.baseTree : this.tree, path);
  }

  writeFile(path: string, content: Uint8Array): Promise<void> {
    return this.updateTree(async () => {
      const tree = await this.trees.compose(this.tree, [{ path, content }]);
      const denied = (await findPolicyViolations(this.trees, tree, this.policy)).find(
        ({ decision }) => decision.verdict === 'deny',
      );
      if (denied) throw new FixproofError('guardrail', denied.decision.reason);
      return { tree };
    });
  }

  rejectHunks(hunkIds: string[]): Promise<void> {
    return this.updateTree(async () => {
      const { tree } = this;
      const added = createRejections(tree, await this.trees.listChanges(tree), hunkIds);
      const earlier = this.rejections.filter(({ id }) => !added.some((rejection) => rejection.id === id));
      return { tree: await this.trees.revertHunks(tree, hunkIds), rejections: [...earlier, ...added] };
    });
  }

  /** Restores the hunks of the rejection `id`, by default the latest. */
  undoRejection(id = this.rejections.at(-1)?.id): Promise<void> {
    return this.updateTree(async () => {
      const rejection = this.rejections.find((each) => each.id === id);
      if (!rejection) throw new FixproofError('usage', 'There is no rejection to undo.');
      const tree = await restoreRejectedHunks(this.trees, this.tree, rejection);
      return { tree, rejections: this.rejections.filter((each) => each.id !== id) };
    });
  }

  acceptHunks(hunkIds: string[]): void {
    this.assertEditable();
    this.journal.record({ acceptedHunks: [...new Set([...(this.journal.state.acceptedHunks ?? []), ...hunkIds])] });
  }

  addComment(hunk: Hunk, text: string): void {
    this.assertEditable();
    const comment = { id: randomUUID(), path: hunk.path, line: getLastLine(hunk), text, hunk: createAnchor(hunk) };
    this.journal.record({ hunkComments: [...(this.journal.state.hunkComments ?? []), comment] });
  }

  /** Replaces the text of the comment whose `getCommentId` is `id`. An empty `text` deletes the comment. */
  editComment(id: string, text: string): void {
    this.assertEditable();
    const hunkComments = (this.journal.state.hunkComments ?? [])
      .map((comment) => (getCommentId(comment) === id ? { ...comment, text } : comment))
      .filter((comment) => comment.text);
    this.journal.record({ hunkComments });
  }

  private assertEditable(): void {
    this.journal.refresh();
    if (!this.isEditable)
      throw new FixproofError('usage', 'The change can be edited only while it waits for approval.');
  }

  private updateTree(createTree: () => Promise<{ tree: string; rejections?: Rejection[] }>): Promise<void> {
    return this.editQueue(async () => {
      this.assertEditable();
      for (;;) {
        const startTree = this.tree;
        const { tree, rejections = this.rejections } = await createTree();
        const [change, files] = await Promise.all([
          describeStagedChange(this.trees, tree),
          this.trees.listChanges(tree),
        ]);
        this.assertEditable();
        // Another instance or process may record an edit meanwhile; this one is then applied again on top of it.
        if (this.tree !== startTree) continue;
        const { hunkComments = [], readdedHunks = [] } = this.journal.state;
        const stillReadded = findReaddedHunks(files, rejections).filter(({ id }) =>
          readdedHunks.some((hunk) => hunk.id === id),
        );
        return this.journal.record({
          rejections,
          readdedHunks: stillReadded,
          hunkComments: hunkComments.map((comment) => relocateComment(comment, files)),
          ...(tree !== startTree && { change, editedByPerson: true }),
        });
      }
    });
  }
}
