import path from 'node:path';
import { joinPath, type ProjectStep, quoteArgument, type SourceTree } from '../project.ts';
import { type DeclaredCommand, findCommonOptions, UNKNOWN_WORD } from '../shared/declared-commands.ts';
import { PYTHON_PROGRAM } from './install.ts';

type RunnerKind = 'pytest' | 'unittest' | 'django' | 'script';

export interface DeclaredTestStep {
  kind: RunnerKind;
  step: ProjectStep;
}

/** A declared test command. Its `words` are the arguments of the runner. */
interface Invocation extends DeclaredCommand {
  kind: RunnerKind;
  /** The arguments of the interpreter that start the runner from the project's directory. */
  target: string[];
}

const RUNNER_SCRIPT_PATTERN = /(^|\/)run[-_]?tests?\.py$/;
/** The options that decide which tests exist and how they load. Those for coverage, output and speed are dropped. */
const PYTEST_OPTION_PATTERN = /^(-m|-c|--ds|--dc|--import-mode|--ignore|--ignore-glob|--asyncio-mode)$/;
const PYTEST_FLAG_PATTERN = /^--(doctest-modules|no-?migrations)$/;
const DJANGO_OPTION_PATTERN = /^--(settings|pythonpath|exclude-tag|configuration)$/;
const VARIABLE_PATTERN = /^(DJANGO_(SETTINGS_MODULE|CONFIGURATION))$/;

function parseInvocation(command: DeclaredCommand, source: SourceTree, directory: string): Invocation | undefined {
  const [program = '', ...args] = command.words;
  const isPython = /(^|\/)python[\d.]*$/.test(program);
  const isTarget = (word: string) => word === '-m' || word.endsWith('.py');
  const [first = '', ...others] = isPython ? args.slice(Math.max(0, args.findIndex(isTarget))) : command.words;
  const [name = '', ...words] = first === '-m' ? others : [first, ...others];
  const create = (kind: RunnerKind, target: string[]) => ({ ...command, words, kind, target });
  if (/(^|\/)py\.?test$/.test(name)) return create('pytest', ['-m', 'pytest']);
  if (/^django(-admin)?$/.test(name) && words[0] === 'test') return create('django', ['-m', 'django', 'test']);
  if (
    name === 'unittest' &&
    words[0] === 'discover' &&
    command.directory === directory &&
    !words.includes(UNKNOWN_WORD)
  )
    return create('unittest', [
      '-m',
      'unittest',
      ...words.filter((word) => !/^(-[vfb]|--verbose|--failfast)$/.test(word)),
    ]);
  const file = joinPath(command.directory, name);
  const script = path.posix.relative(directory, file);
  if (!source.has(file)) return undefined;
  if (/(^|\/)manage\.py$/.test(name) && words[0] === 'test') return create('django', [script, 'test']);
  return RUNNER_SCRIPT_PATTERN.test(name) ? create('script', [script]) : undefined;
}

function listOptions(kind: RunnerKind, invocations: Invocation[], directory: string): string[] {
  if (kind === 'unittest') return [];
  if (kind !== 'pytest') return findCommonOptions(invocations, DJANGO_OPTION_PATTERN);
  // The paths in its options are relative to the directory in which pytest runs.
  const runsInProject = invocations.every((invocation) => invocation.directory === directory);
  return runsInProject ? findCommonOptions(invocations, PYTEST_OPTION_PATTERN, PYTEST_FLAG_PATTERN) : [];
}

/** Returns the test command that occurs most often among `commands`, those of the project in `directory`. */
export function findDeclaredTestStep(
  source: SourceTree,
  directory: string,
  commands: DeclaredCommand[],
): DeclaredTestStep | undefined {
  const allInvocations = commands.flatMap((command) => parseInvocation(command, source, directory) ?? []);
  const groups = [...Map.groupBy(allInvocations, ({ target }) => target.join(' ')).values()];
  const [invocations = []] = groups.toSorted((a, b) => b.length - a.length);
  const [first] = invocations;
  if (!first) return undefined;
  const args = [...first.target, ...listOptions(first.kind, invocations, directory)];
  const variables = Object.entries(first.variables).filter(
    ([name, value]) => VARIABLE_PATTERN.test(name) && /^[\w.]+$/.test(value),
  );
  const command = [PYTHON_PROGRAM, ...args.map(quoteArgument)].join(' ');
  return { kind: first.kind, step: { kind: 'test', command, env: Object.fromEntries(variables) } };
}
