/** The rule numbers of docs/guardrails.md. They appear in journals and JSON output, so they never change. */
export const GUARDRAIL = {
  protectedBranch: 1,
  forcePushOrSkippedHooks: 2,
  repositoryBoundary: 3,
  checkoutIsolation: 4,
  ticketRepository: 5,
  changedFileLimit: 6,
  secrets: 7,
  automationFiles: 8,
  databaseMigrations: 9,
  requiredEvidence: 10,
  rollback: 11,
  runLimits: 12,
  pushTarget: 13,
} as const;

export type GuardrailNumber = (typeof GUARDRAIL)[keyof typeof GUARDRAIL];
