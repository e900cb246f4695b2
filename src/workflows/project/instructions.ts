import path from 'node:path';
import ignore from 'ignore';
import { decodeLeniently } from '../../common/text/decode.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import { readGitBytes } from '../../git/command.ts';
import { parseTreeEntries, type TreeEntry } from '../../git/objects.ts';
import { readCommittedFiles } from '../../git/repository.ts';
import { evaluateAction, type Policy } from '../../guard/policy.ts';
import { CONTRIBUTING_FILES, extractConventions, removeOperationalSections } from './conventions.ts';

const MAX_FILE_CHARS = 16_000;
const MAX_TOTAL_CHARS = 48_000;
const MAX_REFERENCE_DEPTH = 5;
const SYMLINK_MODE = '120000';

/** The first group of each pattern is the directory that the file applies to. */
const AGENT_FILE_PATTERN =
  /^((?:[^/]+\/)*?)(?:AGENTS\.md|(?:\.claude\/)?CLAUDE\.md|\.cursorrules|\.github\/copilot-instructions\.md)$/;
const RULE_FILE_PATTERN =
  /^((?:[^/]+\/)*?)(?:\.cursor\/rules\/.+\.mdc|\.claude\/rules\/.+\.md|\.github\/instructions\/.+\.instructions\.md)$/;
const FRONT_MATTER_PATTERN = /^---\n([^]*?)\n---(?:\n|$)/;
/** Cursor's front matter is often invalid YAML (`globs: *.ts`), so it is not read with a YAML parser. */
const GLOBS_PATTERN = /^(?:globs|applyTo|paths):(.*(?:\n\s*- .*)*)/m;
const IMPORT_PATTERN = /(?<=^|\s)@(\S*[\w-])/g;
const CODE_PATTERN = /```[^]*?```|`[^`\n]*`/g;

export interface InstructionFile {
  name: string;
  text: string;
  /** The scope: '' for the repository root, or a path that ends in a slash. */
  directory: string;
  /** If set, the file applies only to the paths in `directory` that match one of these. */
  globs?: string[];
}

function expandBraces(glob: string, depth = 0): string[] {
  const [, prefix, options, suffix] = (depth < 3 && /^(.*?)\{([^{}]*)\}(.*)$/.exec(glob)) || [];
  return (
    options?.split(',').flatMap((option) => expandBraces(`${prefix}${option.trim()}${suffix}`, depth + 1)) ?? [glob]
  );
}

/** Returns the globs of a rule file, or undefined if it always applies. A rule that a user attaches manually has none. */
function parseRuleGlobs(file: string, frontMatter: string): string[] | undefined {
  if (/^alwaysApply:\s*true/m.test(frontMatter)) return undefined;
  const list = GLOBS_PATTERN.exec(frontMatter)?.[1]?.replace(/^\s*- |^\s*\[|\]\s*$/gm, ' ');
  if (list === undefined && file.includes('.claude/rules/')) return undefined;
  return (list?.match(/(?:\{[^}]*\}|[^\s,"'])+/g) ?? []).flatMap((glob) => expandBraces(glob));
}

const resolveReference = (file: string, target: string) => path.posix.join(path.posix.dirname(file), target);

/** Reads the committed files that `policy` allows. A link or an import cannot leave the repository. */
class InstructionReader {
  private readonly root: string;
  private readonly commit: string;
  private readonly policy: Policy;
  private readonly entries: Map<string, TreeEntry>;
  private readonly contents = new Map<string, Buffer>();

  constructor(root: string, commit: string, policy: Policy, entries: Map<string, TreeEntry>) {
    this.root = root;
    this.commit = commit;
    this.policy = policy;
    this.entries = entries;
  }

  async prefetch(files: string[]): Promise<void> {
    const missing = files.filter((file) => !this.contents.has(file) && this.isReadable(file));
    for (const [file, content] of await readCommittedFiles(this.root, this.commit, missing))
      this.contents.set(file, content);
  }

  /** Follows symbolic links, and returns the real path with its text. */
  async read(file: string, depth = 0): Promise<{ realPath: string; text: string } | undefined> {
    await this.prefetch([file]);
    const content = this.contents.get(file);
    if (!content || depth > MAX_REFERENCE_DEPTH) return undefined;
    const text = decodeLeniently(content).replace(/\r\n?/g, '\n');
    if (this.entries.get(file)?.mode !== SYMLINK_MODE) return { realPath: file, text };
    return text.startsWith('/') ? undefined : this.read(resolveReference(file, text), depth + 1);
  }

  /** Returns the text of `file`, then those of the files that it imports with `@path`. */
  async readWithImports(
    file: string,
    seenPaths = new Set<string>(),
    depth = 0,
  ): Promise<{ name: string; text: string }[]> {
    const { realPath = '', text } = (await this.read(file)) ?? {};
    if (!text || seenPaths.has(realPath) || depth > MAX_REFERENCE_DEPTH) return [];
    seenPaths.add(realPath);
    const body = text.replace(FRONT_MATTER_PATTERN, '').trim();
    const files = body.replace(IMPORT_PATTERN, '').trim()
      ? [{ name: file, text: truncateMiddle(body, MAX_FILE_CHARS) }]
      : [];
    for (const [, target = ''] of body.replace(CODE_PATTERN, '').matchAll(IMPORT_PATTERN))
      files.push(...(await this.readWithImports(resolveReference(realPath, target), seenPaths, depth + 1)));
    return files;
  }

  private isReadable(file: string): boolean {
    return this.entries.has(file) && evaluateAction({ kind: 'read', path: file }, this.policy).verdict === 'allow';
  }
}

/** Reads the agent instructions, the editors' rule files and the contributing guide's conventions at `commit`. */
export async function readInstructionFiles(root: string, commit: string, policy: Policy): Promise<InstructionFile[]> {
  const entries = parseTreeEntries(await readGitBytes(root, ['ls-tree', '-r', '-z', '--full-tree', commit]));
  const reader = new InstructionReader(root, commit, policy, entries);
  const sources = [...entries.keys()].flatMap((file) => {
    const rule = RULE_FILE_PATTERN.exec(file);
    const directory = (rule ?? AGENT_FILE_PATTERN.exec(file))?.[1];
    return directory === undefined ? [] : { file, directory, isRule: !!rule };
  });
  const guide = CONTRIBUTING_FILES.filter((file) => entries.has(file)).slice(0, 1);
  await reader.prefetch([...sources.map(({ file }) => file), ...guide]);

  const files: InstructionFile[] = [];
  for (const { file, directory, isRule } of sources) {
    const frontMatter = FRONT_MATTER_PATTERN.exec((await reader.read(file))?.text ?? '')?.[1] ?? '';
    const globs = isRule ? parseRuleGlobs(file, frontMatter) : undefined;
    for (const part of await reader.readWithImports(file)) files.push({ ...part, directory, globs });
  }
  for (const file of guide)
    files.push({
      name: `From ${file}`,
      text: extractConventions((await reader.read(file))?.text ?? ''),
      directory: '',
    });
  return files.filter(({ text }) => text).sort((a, b) => a.directory.length - b.directory.length);
}

function appliesToPaths({ directory, globs }: InstructionFile, paths: string[]): boolean {
  const inside = paths.filter((file) => file.startsWith(directory)).map((file) => file.slice(directory.length));
  if (!globs) return !directory || inside.length > 0;
  const matcher = ignore().add(globs);
  return inside.some((file) => ignore.isPathValid(file) && matcher.ignores(file));
}

/** Returns the distinct `files` that apply to `paths`, outermost first, up to `MAX_TOTAL_CHARS`. */
export function selectInstructions(files: InstructionFile[], paths: string[]): InstructionFile[] {
  const normalizedPaths = paths.map((file) => path.posix.normalize(file.replaceAll('\\', '/')));
  let remainingChars = MAX_TOTAL_CHARS;
  return files
    .filter((file) => appliesToPaths(file, normalizedPaths))
    .filter(({ text }, index, selected) => selected.findIndex((other) => other.text === text) === index)
    .filter(({ text }) => (remainingChars -= text.length) >= 0);
}

export const formatInstructionFile = ({ name, text }: InstructionFile): string => `${name}:\n${text}`;

export const formatForReview = (files: InstructionFile[]): string =>
  files.map((file) => removeOperationalSections(formatInstructionFile(file))).join('\n\n');
