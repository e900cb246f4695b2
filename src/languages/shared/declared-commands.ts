import path from 'node:path';
import { joinPath, type SourceTree } from '../project.ts';
import { readCiJobs } from './ci-jobs.ts';
import { TASK_FILE_PARSERS, type TaskScript } from './task-files.ts';

/** A simple command from a CI workflow or a task file. Detectors take options from it, and never run it as it is. */
export interface DeclaredCommand {
  /** The program and its arguments, without launchers. A word that has an unresolved variable is `UNKNOWN_WORD`. */
  words: string[];
  /** Relative to the repository root. */
  directory: string;
  variables: Record<string, string>;
}

export const UNKNOWN_WORD = '\0';

const MAX_SCRIPT_DEPTH = 2;
const MAX_SCRIPT_CHARS = 100_000;
/** Matches a comment, a separator, or a word with its quoted parts and substitutions. */
const TOKEN_PATTERN = /#.*|[;&|\n]+|(?:\$?\{\{.*?}}|\$\(.*?\)|"[^"\n]*"|'[^'\n]*'|[^\s;&|])+/g;
/** Programs that only choose an environment, or measure coverage. */
const LAUNCHER_PATTERN =
  /^((uv|poetry|pdm|pipenv|hatch|rye|pixi) run( --(with|python|group|extra) \S+| --?[\w=.-]+)*|bundle exec|xvfb-run( -a)?|time|exec|env)( --)? /;
const COVERAGE_PATTERN = /^(python[\d.]*( -[WX] ?\S+)* -m )?coverage run( --(source|rcfile|omit) \S+| -[ap]| --\S+)* /;

function normalizeWords(words: string[]): string[] {
  const text = words.map((word) => word.replaceAll(' ', '\u00a0')).join(' ');
  const command = text.replace(LAUNCHER_PATTERN, '').replace(COVERAGE_PATTERN, 'python ');
  return command.split(' ').map((word) => word.replaceAll('\u00a0', ' '));
}

/** Splits `script` into its simple commands, and follows `cd` and variable assignments. */
function parseScript({ run, directory, variables }: Required<TaskScript>): DeclaredCommand[] {
  const statements: string[][] = [[]];
  for (const [token] of run.slice(0, MAX_SCRIPT_CHARS).replaceAll('\\\n', ' ').matchAll(TOKEN_PATTERN)) {
    if (/^[;&|\n]/.test(token)) statements.push([]);
    else if (!token.startsWith('#'))
      statements.at(-1)?.push(/[${}<>`]/.test(token) ? UNKNOWN_WORD : token.replace(/(["'])(.*?)\1/g, '$2'));
  }
  let currentDirectory = directory;
  return statements.flatMap((words) => {
    if (words[0] === 'cd') currentDirectory = joinPath(currentDirectory, words[1] ?? '.', '.');
    const programIndex = words.findIndex((word) => !/^\w+=/.test(word));
    if (programIndex < 0) return [];
    const assignments = words.slice(0, programIndex).map((word) => word.split(/=(.*)/, 2));
    return {
      words: normalizeWords(words.slice(programIndex)),
      directory: currentDirectory,
      variables: { ...variables, ...Object.fromEntries(assignments) },
    };
  });
}

/** Returns the commands of `script`, with those of the tracked shell scripts that it starts. */
async function expandScript(source: SourceTree, script: Required<TaskScript>, depth = 0): Promise<DeclaredCommand[]> {
  const commands: DeclaredCommand[] = [];
  for (const command of parseScript(script)) {
    const [program = '', argument = ''] = command.words;
    const file = joinPath(command.directory, /^(ba)?sh$/.test(program) ? argument : program);
    const isFollowed = depth < MAX_SCRIPT_DEPTH && /test[^/]*(?<!\.py)$/.test(file) && source.has(file);
    const [run] = isFollowed ? await source.readFiles([file]) : [];
    commands.push(...(run ? await expandScript(source, { ...command, run }, depth + 1) : [command]));
  }
  return commands;
}

/** Returns the commands of the CI workflows, then those of the task files in the root and in `directories`. */
export async function readDeclaredCommands(source: SourceTree, directories: string[]): Promise<DeclaredCommand[]> {
  if (!directories.length) return [];
  const taskFiles = Object.keys(TASK_FILE_PARSERS)
    .flatMap((name) => [...new Set(['.', ...directories])].map((directory) => joinPath(directory, name)))
    .filter((file) => source.has(file));
  const [jobs, texts] = await Promise.all([readCiJobs(source), source.readFiles(taskFiles)]);
  const taskScripts = taskFiles.flatMap((file, index) =>
    (TASK_FILE_PARSERS[path.posix.basename(file)]?.(texts[index] ?? '') ?? []).map((script) => ({
      run: script.run,
      directory: joinPath(path.posix.dirname(file), script.directory ?? '.', '.'),
      variables: script.variables ?? {},
    })),
  );
  const scripts = [...jobs.flatMap((job) => job.steps), ...taskScripts];
  return (await Promise.all(scripts.map((script) => expandScript(source, script)))).flat();
}

/**
 * Returns the options that every one of `commands` has, each with its value. `optionPattern` matches the names of
 * options that take a value, and `flagPattern` the names of those that do not.
 */
export function findCommonOptions(commands: DeclaredCommand[], optionPattern: RegExp, flagPattern?: RegExp): string[] {
  const optionLists = commands.map(({ words }) =>
    words.flatMap((word, index): string[][] => {
      const [name = '', inlineValue] = word.split(/=(.*)/, 2);
      if (flagPattern?.test(word)) return [[word]];
      const value = inlineValue ?? words[index + 1];
      return optionPattern.test(name) && value && value !== UNKNOWN_WORD ? [[name, value]] : [];
    }),
  );
  const isCommon = (option: string[]) =>
    optionLists.every((options) => options.some((other) => other.join(' ') === option.join(' ')));
  return optionLists[0]?.filter(isCommon).flat() ?? [];
}
