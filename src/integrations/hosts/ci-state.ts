import { stripVTControlCharacters } from 'node:util';
import { ignoreStatuses } from '../../common/http/client.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import type { CiCheck, CiCheckState, HostCiState } from './pull-request.ts';

const MAX_LOG_LENGTH = 2_000_000;

/** Removes the runner's colours, timestamps and section markers from `log`. */
const stripLogFormatting = (log: string) =>
  stripVTControlCharacters(truncateMiddle(log, MAX_LOG_LENGTH))
    .replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z (?:[\da-f]{2}[OE][ +])?|section_(?:start|end):\d+:\S+\r/gm, '')
    .replaceAll('\r\n', '\n');

/**
 * The state is `pending` until all of `checks` have finished. Some never finish, so if `isFinalPoll` is set, a failed
 * check takes precedence.
 */
export async function summarizeChecks(checks: CiCheck[], isFinalPoll: boolean): Promise<HostCiState> {
  const order: CiCheckState[] = isFinalPoll ? ['red', 'pending', 'green'] : ['pending', 'red', 'green'];
  const state = order.find((each) => checks.some((check) => check.state === each));
  const failed: HostCiState['failed'] = [];
  for (const check of state === 'red' ? checks.filter((each) => each.state === 'red') : []) {
    // Logs expire, and a job that never started has none.
    const log = (await check.log().catch(ignoreStatuses(404, 410))) ?? '';
    failed.push({ name: check.name, url: check.url, log: stripLogFormatting(log) });
  }
  const unpassed = new Set(checks.filter((check) => check.state !== 'green').map(({ name }) => name));
  const passed = [...new Set(checks.map(({ name }) => name))].filter((name) => !unpassed.has(name));
  const pending = checks.filter((check) => check.state === 'pending');
  const unapproved = state === 'pending' && pending.every((check) => check.needsApproval) && pending[0]?.name;
  return { state: state ?? 'none', failed, passed, ...(unapproved && { unapproved }) };
}
