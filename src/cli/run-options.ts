import type { RunRequest } from '../journal/schema/request.ts';
import type { CommonOptions } from './output.ts';

/** The options of every command that starts runs. */
export interface RunCommandOptions
  extends CommonOptions,
    Pick<RunRequest, 'base' | 'workingTree' | 'autonomy' | 'team'> {
  deliver?: RunRequest['deliver'];
  sandbox: boolean;
}

export function toRequestFields({ base, workingTree, autonomy, deliver, team, sandbox }: RunCommandOptions) {
  return { base, workingTree, autonomy, deliver, team, noSandbox: !sandbox };
}
