import type { GuardedFilesProvider } from '../../agent/tools/file-tools.ts';
import { memoizeAsync } from '../../common/memoize.ts';
import { formatCount } from '../../common/text/format.ts';
import { GUARDRAIL } from '../../guard/guardrails.ts';
import type { PolicyDecision } from '../../guard/policy.ts';
import type { StagedChange } from '../../journal/schema/shared.ts';
import type { GuardedFilesOptions } from '../../stage/files/guarded-files.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import type { Gates } from '../engine/gates.ts';
import type { RetryPolicy } from '../engine/retry.ts';
import type { StepJournal } from '../engine/step-journal.ts';
import type { Transition } from '../engine/transition.ts';
import type { ProjectContext } from '../project/project-context.ts';
import type { RunStages } from '../resources/run-stages.ts';
import type { ContentEdit } from '../../stage/files/content-edit.ts';
import { isSensitiveChange } from './sensitive-change.ts';

export const SENSITIVE_CHANGE_REASON = 'The change concerns authentication, payments or encryption.';

interface ChangeGuardOptions {
  journal: StepJournal;
  gates: Gates;
  retry: RetryPolicy;
  stages: RunStages;
  loadProject: () => Promise<ProjectContext>;
}

/** Enforces the policy on a run's file access and on its change. */
export class ChangeGuard {
  private readonly options: ChangeGuardOptions;

  constructor(options: ChangeGuardOptions) {
    this.options = options;
  }

  /** Returns a provider of the guarded file system of `stageName`. The stage opens on the provider's first call. */
  createGuardedFiles(
    stageName: string,
    access: Pick<GuardedFilesOptions, 'readOnly' | 'isWritable'>,
  ): GuardedFilesProvider {
    const { stages, loadProject } = this.options;
    return memoizeAsync(async () => {
      const { GuardedFiles } = await import('../../stage/files/guarded-files.ts');
      const { policy } = await loadProject();
      return new GuardedFiles(await stages.getStage(stageName), {
        policy,
        ...access,
        onDecision: (action, decision, edit) => this.enforceDecision(action, decision, edit),
        validateText: async (...versions) =>
          (await import('../../languages/syntax-errors.ts')).describeInvalidEdit(...versions),
      });
    });
  }

  /**
   * Evaluates the whole change, regardless of its author, and returns a retry transition if it violates the policy.
   * With `mergeTree`, the result of merging the base branch, only the edits made on top of that tree are evaluated.
   */
  async checkChange(
    { tree, files }: StagedChange,
    { mergeTree }: { mergeTree?: string } = {},
  ): Promise<Transition | undefined> {
    const { gates, retry, stages, loadProject } = this.options;
    const { findPolicyViolations } = await import('../../stage/files/evaluate-change.ts');
    const { policy, limits } = await loadProject();
    const violations: string[] = [];
    for (const { action, decision, edit } of await findPolicyViolations(
      await stages.getTrees(),
      tree,
      policy,
      mergeTree,
    )) {
      try {
        if (!(await this.enforceDecision(action, decision, edit)))
          violations.push(`You may not ${action}. ${decision.reason}`);
      } catch (error) {
        if (!(error instanceof FileRefusal)) throw error;
        violations.push(`${action}: ${error.message}`);
      }
    }
    if (!mergeTree && (await isSensitiveChange(await stages.getTrees(), { tree, files })))
      gates.escalate(SENSITIVE_CHANGE_REASON);
    if (!mergeTree && files.length > limits.changedFiles) {
      const reason = `The change touches ${formatCount(files.length, 'file')}.`;
      const { choice, text } = await gates.askGuardrail({
        action: `change more than ${limits.changedFiles} files`,
        rule: GUARDRAIL.changedFileLimit,
        reason,
      });
      if (choice !== 'approve') violations.push(`${reason} The maintainer wants it smaller. ${text ?? ''}`);
    }
    if (!violations.length) return undefined;
    return retry.request(violations.join('\n'), 'The guardrails refuse this change.');
  }

  /** Records a `deny` in the journal and opens a gate for an `ask`. Resolves to whether `action` is allowed. */
  private async enforceDecision(
    action: string,
    { verdict, rule, reason }: PolicyDecision,
    content?: ContentEdit,
  ): Promise<boolean> {
    if (verdict === 'allow' || rule === null) return verdict === 'allow';
    if (verdict === 'deny') {
      this.options.journal.append({ type: 'guarded', action, verdict, rule, reason });
      return false;
    }
    const edit = content && (await (await import('../../stage/files/content-edit.ts')).describeEdit(content));
    const { choice, text } = await this.options.gates.askGuardrail({ action, rule, reason, edit });
    if (text && choice !== 'approve') throw new FileRefusal(`Not allowed. The maintainer says: ${text}`);
    return choice === 'approve';
  }
}
