import { parseToml } from '../project.ts';
import { toList, toMapping } from './ci-jobs.ts';

/** A shell script that a task file runs for its tests. */
export interface TaskScript {
  run: string;
  /** Relative to the task file. */
  directory?: string;
  variables?: Record<string, string>;
}

const TEST_TASK_PATTERN = /^(unit[-_]?)?tests?$|^(run|check|pytest)$/;

const getNestedValue = (value: unknown, ...keys: string[]): unknown =>
  keys.reduce((parent, key) => toMapping(parent)[key], value);

/** Replaces the substitutions of tox and Hatch that have a known value. `{posargs:DEFAULT}` gives its default. */
const substitute = (text: string) =>
  text
    .replace(/\{(env_?python)}/g, 'python')
    .replace(/\{(toxinidir|tox_root|root)}/g, '.')
    .replace(/\{(?:pos)?args(?::([^{}]*))?}/g, '$1');

function parseToxIni(text: string): TaskScript[] {
  const section = /^\[testenv].*(\n(?!\[).*)*/m.exec(text)?.[0] ?? '';
  const readLines = (key: string) =>
    substitute(new RegExp(String.raw`^${key} *=(.*(\n([ \t#].*)?)*)`, 'm').exec(section)?.[1] ?? '')
      .replace(/\\\n/g, ' ')
      .split('\n')
      .map((line) => line.trim())
      // A line such as `py312: COMMAND` applies to some environments only.
      .filter((line) => line && !/^(#|[\w!,{}-]+: )/.test(line));
  const variables = Object.fromEntries(readLines('set_?env').map((line) => line.split(/ *= */, 2)));
  return readLines('commands').map((run) => ({ run, directory: readLines('change_?dir')[0], variables }));
}

function parseToxTable(table: unknown): TaskScript[] {
  const { commands, change_dir: directory } = toMapping(getNestedValue(table, 'env_run_base'));
  return (Array.isArray(commands) ? commands : []).map((words) => ({
    run: substitute(
      toList(words)
        .filter((word) => typeof word === 'string')
        .join(' '),
    ),
    directory: typeof directory === 'string' ? substitute(directory) : undefined,
  }));
}

function parseHatchTable(table: unknown): TaskScript[] {
  return ['hatch-test', 'test', 'default']
    .flatMap((name) => Object.entries(toMapping(getNestedValue(table, 'envs', name, 'scripts'))))
    .flatMap(([name, script]) => (TEST_TASK_PATTERN.test(name) ? toList(script) : []))
    .flatMap((run) => (typeof run === 'string' ? { run: substitute(run) } : []));
}

/** Returns the literal arguments of each `session.run` call. */
const parseNoxfile = (text: string): TaskScript[] =>
  [...text.matchAll(/\bsession\.run\(((?:\s*(["'])[^"'\n]*\2,?)+)/g)].map(([, args = '']) => ({
    run: args.replace(/(["'])\s*,\s*/g, '$1 ').trim(),
  }));

/** Returns the recipes of the test rules of a Makefile or a justfile. */
const parseRecipes = (text: string): TaskScript[] =>
  [...text.matchAll(/^@?([\w-]+)[^:\n]*:(?!=).*((?:\n[ \t]+.*)+)/gm)]
    .filter(([, name = '']) => TEST_TASK_PATTERN.test(name))
    .map(([, , recipe = '']) => ({
      run: recipe.replace(/\$[({]PYTHON[)}]/g, 'python').replace(/^[ \t]+[@-]*/gm, ''),
    }));

/** Returns the code blocks and code spans of a Markdown file. */
const parseMarkdown = (text: string): TaskScript[] =>
  [...text.matchAll(/^```.*\n([^]*?)^```|`([^`\n]+)`/gm)].map(([, block, span]) => ({
    run: (block ?? span ?? '').replace(/^\$ /gm, ''),
  }));

/** The parser of each task file, by its name. */
export const TASK_FILE_PARSERS: Record<string, (text: string) => TaskScript[]> = {
  'tox.ini': parseToxIni,
  'tox.toml': (text) => parseToxTable(parseToml(text)),
  'noxfile.py': parseNoxfile,
  'hatch.toml': (text) => parseHatchTable(parseToml(text)),
  'pyproject.toml'(text) {
    const { tox, hatch } = toMapping(getNestedValue(parseToml(text), 'tool'));
    return [...parseToxTable(tox), ...parseHatchTable(hatch)];
  },
  Makefile: parseRecipes,
  justfile: parseRecipes,
  Justfile: parseRecipes,
  'AGENTS.md': parseMarkdown,
};
