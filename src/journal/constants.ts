// The enumerations of the journal. They are apart from schema/ so that using one does not load zod.

export const JOURNAL_FORMAT = 1;
export const JOURNAL_FILE_NAME = 'journal.jsonl';
export const RUN_ID_PATTERN = /^\d{8}-\d{6}-[0-9a-f]{6}$/;

export const STEP_NAMES = [
  'preflight',
  'intake',
  'classify',
  'investigate',
  'fix',
  'prove',
  'review',
  'approve',
  'deliver',
  'report',
  'update',
  'inspect',
  'diagnose',
  'watch',
  'comments',
] as const;
export type StepName = (typeof STEP_NAMES)[number];

export const AUTONOMIES = ['guided', 'confirm-plan', 'confirm-diff', 'full-auto'] as const;
export type Autonomy = (typeof AUTONOMIES)[number];

/** Valid for any run. `working-tree` requires a run that started from the working tree. */
export const GENERAL_DELIVERY_MODES = ['pr', 'branch', 'patch'] as const;
export const DELIVERY_MODES = [...GENERAL_DELIVERY_MODES, 'working-tree'] as const;
/** `resolve` can also stop at a diagnosis, which cannot be chosen at a gate. */
export const RESOLVE_DELIVERY_MODES = [...DELIVERY_MODES, 'diagnosis'] as const;
export type DeliveryMode = (typeof DELIVERY_MODES)[number];

/** In order of priority when several apply. */
export const CHANGE_TYPES = ['security', 'bug', 'performance', 'feature', 'refactor', 'docs', 'chore'] as const;
export type ChangeType = (typeof CHANGE_TYPES)[number];

export const FIXABILITIES = [
  'fixable-code',
  'fixable-config',
  'needs-clarification',
  'needs-human',
  'already-done',
  'out-of-scope',
] as const;
export type Fixability = (typeof FIXABILITIES)[number];

export const COMPLEXITIES = ['trivial', 'simple', 'moderate', 'complex'] as const;

export const REVIEW_VERDICTS = ['approve', 'request-changes', 'block'] as const;

/** Why the coding agent can end a turn without a fix. */
export const AGENT_STOP_REASONS = ['needs-clarification', 'needs-human', 'no-change-needed'] as const;

/** Most severe first. */
export const SEVERITIES = ['critical', 'major', 'minor', 'nitpick'] as const;
export type FindingSeverity = (typeof SEVERITIES)[number];

/** Worst first. */
export const VERDICTS = ['failing', 'weakened', 'unchecked', 'no-regressions', 'proven'] as const;
export type ProofVerdict = (typeof VERDICTS)[number];

export const RUN_OUTCOMES = ['delivered', 'nothing-to-do', 'failed', 'needs-person', 'blocked', 'cancelled'] as const;
export type RunOutcome = (typeof RUN_OUTCOMES)[number];

/** A run that ended with one of these can be resumed. */
export const RESUMABLE_OUTCOMES: readonly string[] = ['needs-person', 'failed', 'cancelled'] satisfies RunOutcome[];
