import type { ToolCallBlock, ToolResultBlock } from '../common/message.ts';
import { toSingleLine, truncateMiddle } from '../common/text/format.ts';
import { formatUnifiedDiff } from '../common/text/unified-diff.ts';
import type { ToolRow } from './transcript.ts';

const MAX_DETAIL_CHARS = 9000;
/** Longer arguments are truncated before they are compared, to bound the time that a diff takes. */
const MAX_DIFF_INPUT_CHARS = 20_000;

const TOOL_TITLES = new Map(
  Object.entries({
    read: 'Read',
    search: 'Search',
    edit: 'Edit',
    write: 'Create',
    remove: 'Delete',
    run: 'Run',
    add_packages: 'Add dependencies',
    test: 'Run tests',
    classify: 'Report the triage',
    findings: 'Report the root cause',
    remarks: 'Report the findings',
    verdict: 'Report the review',
    describe: 'Describe the final change',
    done: 'Finish the change',
    stop: 'Stop without a fix',
    take_changes: 'Take the team member’s changes',
  }),
);

const truncateDetail = (text: string) => truncateMiddle(text, MAX_DETAIL_CHARS);

/** The input is a model's, so it can have any shape. */
export function describeToolCall({ name, input }: ToolCallBlock): ToolRow {
  const fields = (input ?? {}) as Record<string, unknown>;
  const getText = (key: string) => (typeof fields[key] === 'string' ? fields[key] : undefined);
  const [command, target] = [getText('command'), name === 'remove' ? getText('to') : undefined];
  const subject = command ?? getText('pattern') ?? getText('path') ?? '';
  const title = target ? `Rename ${subject} to ${target}` : `${TOOL_TITLES.get(name) ?? name} ${subject}`;
  const row = { kind: 'tool', title: toSingleLine(title), status: 'running' } as const;
  const [before = '', after] = [getText('old'), getText('new') ?? getText('content')].map(
    (text) => text && truncateMiddle(text, MAX_DIFF_INPUT_CHARS),
  );
  if (after !== undefined)
    return { ...row, diff: truncateDetail(formatUnifiedDiff(before, after, { hasLineNumbers: false })) };
  if (command) return { ...row, input: truncateDetail(command) };
  return subject && Object.keys(fields).length === 1
    ? row
    : { ...row, input: truncateDetail(JSON.stringify(fields, null, 2)) };
}

/** The first release recorded a command's status only in its text. */
function parseExitCode(text: string): number | null | undefined {
  const status = [...text.matchAll(/^(?:Exit code (\d+)|Timed out after \d+ s)\.$/gm)].at(-1);
  return status && (status[1] ? Number(status[1]) : null);
}

export function describeToolResult(
  toolName: string,
  result: ToolResultBlock,
): Pick<ToolRow, 'status' | 'statusText' | 'output'> {
  const { text, isError, exitCode = toolName === 'run' ? parseExitCode(text) : undefined } = result;
  const output = text === 'OK' ? undefined : truncateDetail(text);
  if (isError) return { status: 'failed', statusText: 'not done', output };
  if (exitCode === undefined) return { status: 'succeeded', output };
  const statusText = exitCode === null ? 'timed out' : `exit code ${exitCode}`;
  return { status: exitCode === 0 ? 'succeeded' : 'failed', statusText, output };
}
