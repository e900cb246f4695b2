import type { ModelAccess } from '../../models/connect.ts';
import type { GitCredential } from '../../common/secrets/credentials.ts';
import type { UnsavedContents } from '../../stage/working-tree.ts';
import type { UnsavedTextProvider } from '../apply/merge-edits.ts';

/** The settings and capabilities that the editor or the CLI provides to a run. */
export interface Frontend extends ModelAccess {
  /** A user can answer gates. If false, the run pauses at the first gate. */
  attended: boolean;
  /** CPU-intensive work must run in a worker thread. */
  inEditor?: boolean;
  /** Receives the text that a model has streamed so far, which is not in the journal until the reply is complete. */
  onPartialText?(runId: string, text: string): void;
  /** The editor's unsaved documents. */
  unsavedFiles?: { readAll(): Promise<UnsavedContents>; getText: UnsavedTextProvider };
  /** Returns the total cost of the backlog that this run belongs to. */
  getBacklogDollars?(): number;
  /** The credentials from `--repo` URLs, by the root of each clone. They are never written to disk. */
  cloneCredentials?: Map<string, GitCredential>;
}
