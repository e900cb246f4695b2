import type { RepositoryConfig, Settings } from '../config/schema.ts';
import { toSingleLine } from '../common/text/format.ts';
import { describeAutomationFile } from './automation-files.ts';
import { GUARDRAIL, type GuardrailNumber } from './guardrails.ts';
import { isMigration } from './migration-files.ts';
import { normalizeRepositoryPath, getPathVariants } from './paths.ts';
import { matchesPatterns, type Policy } from './patterns.ts';
import { isSecretFile } from './secret-files.ts';

export type { Policy };

export type FileAction =
  { kind: 'read' | 'write' | 'delete'; path: string; content?: string } | { kind: 'rename'; from: string; to: string };

export interface GitAction {
  kind: 'commit' | 'push';
  branch: string;
  defaultBranch?: string;
  force?: boolean;
  skipHooks?: boolean;
}

export type GuardedAction = FileAction | GitAction;

export interface PolicyDecision {
  verdict: 'allow' | 'ask' | 'deny';
  rule: GuardrailNumber | null;
  reason: string;
}

const PROTECTED_BRANCHES = ['main', 'master', 'develop'];
/** No file system accepts a longer path, and the limit bounds the time of pattern matching. */
export const MAX_PATH_LENGTH = 4096;

export const ALLOWED: PolicyDecision = { verdict: 'allow', rule: null, reason: 'No guardrail applies.' };
export const denyAction = (rule: GuardrailNumber, reason: string): PolicyDecision => ({
  verdict: 'deny',
  rule,
  reason,
});
const requireApproval = (rule: GuardrailNumber, reason: string): PolicyDecision => ({
  verdict: 'ask',
  rule,
  reason: `${reason}, so the user must approve this change.`,
});

export const selectStrictest = (decisions: PolicyDecision[]): PolicyDecision =>
  decisions.find(({ verdict }) => verdict === 'deny') ?? decisions.find(({ verdict }) => verdict === 'ask') ?? ALLOWED;

export function createPolicy({ guard: user }: Settings, { guard: repository }: RepositoryConfig): Policy {
  // The user's patterns come last, so that a repository's `!pattern` cannot cancel one.
  return { deny: [...repository.deny, ...user.deny], ask: [...repository.ask, ...user.ask], allow: user.allow };
}

function evaluateFileChange(
  path: string,
  variant: string,
  content: string | undefined,
  policy: Policy,
): PolicyDecision {
  if (matchesPatterns(policy.ask, variant))
    return requireApproval(GUARDRAIL.automationFiles, `${path} is listed under guard.ask`);
  if (matchesPatterns(policy.allow, variant)) return ALLOWED;
  const automation = describeAutomationFile(variant);
  if (automation) return requireApproval(GUARDRAIL.automationFiles, `${path} ${automation}`);
  return isMigration(variant, content)
    ? requireApproval(GUARDRAIL.databaseMigrations, `${path} is a database migration or schema`)
    : ALLOWED;
}

/** Denies an invalid path, or one outside the repository, in `.git` or in `policy.deny`. */
function checkPathLocation(
  inputPath: string,
  isModification: boolean,
  policy: Policy,
  suffix: '' | '/',
): PolicyDecision | undefined {
  if (inputPath.length > MAX_PATH_LENGTH || /[\x00-\x1f]/.test(inputPath)) {
    return denyAction(
      GUARDRAIL.repositoryBoundary,
      `${JSON.stringify(toSingleLine(inputPath))} is not a valid path: it exceeds ${MAX_PATH_LENGTH} characters or contains control characters.`,
    );
  }
  const path = normalizeRepositoryPath(inputPath);
  if (path === undefined)
    return denyAction(
      GUARDRAIL.repositoryBoundary,
      `${inputPath} is outside the repository. Use a path relative to its root.`,
    );
  if (!path)
    return isModification
      ? denyAction(GUARDRAIL.repositoryBoundary, 'The repository root cannot be changed. Specify a file.')
      : ALLOWED;
  const variants = getPathVariants(path);
  if (variants.some((variant) => variant.split('/').includes('.git'))) {
    return denyAction(
      GUARDRAIL.repositoryBoundary,
      `${path} is in a .git directory, which cannot be read or changed. Work on the project’s files.`,
    );
  }
  if (!variants.some((variant) => matchesPatterns(policy.deny, variant + suffix))) return undefined;
  return denyAction(
    GUARDRAIL.secrets,
    `${path} is listed under guard.deny, so it is never read or changed. Work without it.`,
  );
}

function evaluatePath(inputPath: string, isModification: boolean, policy: Policy, content?: string): PolicyDecision {
  const denial = checkPathLocation(inputPath, isModification, policy, '');
  if (denial) return denial;
  const path = normalizeRepositoryPath(inputPath) ?? '';
  if (isSecretFile(path, policy)) {
    return denyAction(
      GUARDRAIL.secrets,
      `${path} is a secret file, so it is never read or changed. Use its template or the code that reads it.`,
    );
  }
  if (!isModification) return ALLOWED;
  return selectStrictest(getPathVariants(path).map((variant) => evaluateFileChange(path, variant, content, policy)));
}

/** Skips the secret file check, because a directory such as `src/credentials` or a `.env` virtualenv is no secret. */
export const evaluateDirectory = (path: string, isModification: boolean, policy: Policy): PolicyDecision =>
  checkPathLocation(path, isModification, policy, '/') ?? ALLOWED;

/** Returns the destination branch of a branch name or a refspec, such as `+HEAD:refs/heads/main`. */
const getTargetBranch = (ref: string) =>
  ref
    .trim()
    .toLowerCase()
    .replace(/^.*:|^\+/, '')
    .replace(/^(refs\/)?(heads|remotes\/[^/]+)\/|^origin\//, '');

function evaluateGitAction({ kind, branch, defaultBranch = '', force, skipHooks }: GitAction): PolicyDecision {
  const target = getTargetBranch(branch);
  if (/^(head|@|-.*|.*\*.*|)$/.test(target))
    return denyAction(GUARDRAIL.protectedBranch, `A ${kind} requires the name of a single branch, not "${branch}".`);
  if ([...PROTECTED_BRANCHES, getTargetBranch(defaultBranch)].includes(target)) {
    return denyAction(
      GUARDRAIL.protectedBranch,
      `${target} is a protected branch. Use a new branch and a pull request.`,
    );
  }
  if (force || /^\s*[+:]/.test(branch))
    return denyAction(GUARDRAIL.forcePushOrSkippedHooks, 'Force pushes are not allowed. Add a new commit.');
  return skipHooks
    ? denyAction(
        GUARDRAIL.forcePushOrSkippedHooks,
        'Git hooks cannot be skipped. Fix the errors that the hook reports.',
      )
    : ALLOWED;
}

/** Evaluates `action` by its names only. `evaluateResolvedAction` also handles symlinks and directories. */
export function evaluateAction(action: GuardedAction, policy: Policy): PolicyDecision {
  if ('branch' in action) return evaluateGitAction(action);
  if (action.kind === 'rename')
    return selectStrictest([action.from, action.to].map((path) => evaluatePath(path, true, policy)));
  return evaluatePath(action.path, action.kind !== 'read', policy, action.content);
}
