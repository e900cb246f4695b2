/** A file operation was not performed. The message tells the model why, and what to do instead. */
export class FileRefusal extends Error {
  /** The number of the guardrail that refused the operation, if any. */
  readonly rule?: number;

  constructor(reason: string, rule?: number) {
    super(reason);
    this.rule = rule;
  }
}
