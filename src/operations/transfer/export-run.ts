import fs from 'node:fs';
import path from 'node:path';
import { JOURNAL_FILE_NAME } from '../../journal/constants.ts';
import type { Journal } from '../../journal/journal.ts';
import type { RunEvent } from '../../journal/schema/events.ts';
import { openTrees } from '../../workflows/change/staged-change.ts';

/** The staged change is exported as `change.patch`, and each attempt as a patch with the attempt's name. */
export const CHANGE_PATCH_NAME = 'change';

export const toJsonLines = (events: RunEvent[]) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

/** Writes a self-contained copy of a run (its journal, patches and logs) to a subdirectory of `outputDirectory`. */
export async function exportRun(journal: Journal, outputDirectory: string): Promise<void> {
  const directory = path.join(outputDirectory, journal.id);
  fs.mkdirSync(directory, { recursive: true });
  fs.writeFileSync(path.join(directory, JOURNAL_FILE_NAME), toJsonLines(journal.events));
  const logs = path.join(journal.directory, 'logs');
  if (fs.existsSync(logs)) fs.cpSync(logs, path.join(directory, 'logs'), { recursive: true });
  const { change, attempts } = journal.state;
  for (const [name, tree] of Object.entries({ ...attempts, ...(change && { [CHANGE_PATCH_NAME]: change.tree }) })) {
    fs.writeFileSync(path.join(directory, `${name}.patch`), await (await openTrees(journal)).createPatch(tree));
  }
}
