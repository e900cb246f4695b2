import * as vscode from 'vscode';
import { FixproofError } from '../../common/errors.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { findTeamFile, TEAM_FILE_PATH } from '../../team/find-team.ts';
import { inspectMember } from '../../team/inspect-member.ts';
import { showNotification } from '../host/commands.ts';
import { pickRepository } from '../host/workspace.ts';

/** Shows the team file and its commands, and prompts for trust. Trust applies only to the content that was shown. */
export async function trustTeam(root?: string): Promise<void> {
  const repository = root ?? (await pickRepository());
  const file = findTeamFile(repository);
  if (!file) throw new FixproofError('not-found', `This repository has no ${TEAM_FILE_PATH}.`);
  await vscode.window.showTextDocument(vscode.Uri.file(file.path));
  const { members } = await file.parse();
  if (file.isTrusted) return showNotification('Information', 'The saved version of this team file is already trusted.');
  const variables = Object.entries(members[0]?.env ?? {}).map(([name, value]) => `${name}=${value}`);
  const detail = [
    'Its members run these programs with your credentials, and send them this repository’s code.',
    ...members.map((member) => toSingleLine(`${member.id}: ${inspectMember(member, repository).summary}`, Infinity)),
    ...(variables.length ? [toSingleLine(`It sets ${variables.join(', ')}`, Infinity)] : []),
    'You are asked again whenever the file changes.',
  ].join('\n\n');
  if (await vscode.window.showWarningMessage('Trust this team file?', { modal: true, detail }, 'Trust')) file.trust();
}
