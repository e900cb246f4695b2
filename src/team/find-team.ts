import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { decodeText } from '../common/text/decode.ts';
import { FixproofError } from '../common/errors.ts';
import { getHomePath } from '../common/files/home.ts';
import { isInsideMember, type Team } from './member.ts';

export const TEAM_FILE_PATH = '.fixproof/team.toml';
const MAX_TEAM_FILE_BYTES = 2 ** 20;

/** A snapshot of a team file, so that the text that is trusted is the text that is parsed. */
export interface TeamFile {
  path: string;
  text: string;
  isTrusted: boolean;
  trust(): void;
  parse(): Promise<Team>;
}

/** Reads `explicitPath`, which is trusted, or else the team file of the repository at `root`, if it has one. */
export function findTeamFile(root: string, explicitPath?: string): TeamFile | undefined {
  if (isInsideMember()) return undefined;
  const requestedPath = explicitPath || path.join(root, TEAM_FILE_PATH);
  const stat = fs.existsSync(requestedPath) ? fs.statSync(requestedPath) : undefined;
  if (!stat?.isFile()) {
    if (explicitPath) throw new FixproofError('bad-config', `There is no team file at ${explicitPath}.`);
    return undefined;
  }
  if (stat.size > MAX_TEAM_FILE_BYTES)
    throw new FixproofError('too-large', `${requestedPath} exceeds 1 MB, the size limit for a team file.`);
  const file = fs.realpathSync.native(requestedPath);
  const text = decodeText(fs.readFileSync(file), 'bad-config', requestedPath).replace(/\r\n?/g, '\n');
  const trustRecordPath = getHomePath('team', 'trusted', createHash('sha256').update(`${file}\0${text}`).digest('hex'));
  return {
    path: file,
    text,
    isTrusted: !!explicitPath || fs.existsSync(trustRecordPath),
    trust() {
      fs.mkdirSync(path.dirname(trustRecordPath), { recursive: true, mode: 0o700 });
      fs.writeFileSync(trustRecordPath, '');
    },
    parse: async () => (await import('./team-file.ts')).parseTeam(text, file, path.basename(root)),
  };
}

export const describeUntrustedTeamFile = (file: TeamFile): string =>
  `${file.path} is not trusted with its current content. Read it, then run "fixproof check --trust", or "Trust Team File" in the editor.`;
