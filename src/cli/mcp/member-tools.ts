import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { getHomePath, createTimestampedDirectory } from '../../common/files/home.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { consultationSchema, describeMember } from '../../team/consultation.ts';
import { summarizeMember, type Team } from '../../team/member.ts';
import type { WorkspaceDispatcher } from '../../operations/workspace-dispatcher.ts';
import { defineMcpTool, type McpTool } from './tool.ts';

const MAX_INLINE_PATCH_BYTES = 40_000;
const PATCH_RETENTION_DAYS = 30;

/** Saves `patch` to a file, because a model may not reproduce its bytes exactly. */
function savePatch(member: string, patch: Buffer): string {
  const file = path.join(
    createTimestampedDirectory(getHomePath('team', 'patches'), PATCH_RETENTION_DAYS),
    `${member}.patch`,
  );
  fs.writeFileSync(file, patch);
  return file;
}

async function formatPatchTexts(member: string, patch: Buffer): Promise<string[]> {
  if (!patch.length) return [];
  const instructions = `Its changes are not applied. To apply them, run in the repository’s root: git apply "${savePatch(member, patch)}"`;
  return patch.length <= MAX_INLINE_PATCH_BYTES && isUtf8(patch)
    ? [instructions, await redactSecrets(patch.toString())]
    : [instructions];
}

export const createMemberTools = (team: Team, dispatcher: WorkspaceDispatcher): McpTool[] =>
  team.members.map((member) =>
    defineMcpTool({
      name: member.id,
      description: `${describeMember(member)} It sees a copy of the workspace as saved, uncommitted work included.${member.readOnly ? '' : ' Its changes come back as a patch.'}`,
      input: consultationSchema,
      readOnly: member.readOnly,
      async run(input, callOptions) {
        const startedAt = Date.now();
        const { outcome, text, note, patch } = await dispatcher.consult(team, member, input, callOptions);
        const heading = `[${member.id}: ${summarizeMember(member)}, ${Math.round((Date.now() - startedAt) / 1000)} s]`;
        const texts = [`${heading}\n${text}`, note, ...(await formatPatchTexts(member.id, patch))];
        return { texts: texts.filter(Boolean), isError: outcome !== 'answered' };
      },
    }),
  );
