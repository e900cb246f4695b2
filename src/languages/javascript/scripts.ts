import type { ProjectStep } from '../project.ts';
import { classifyCommand, splitCommandChain } from '../shared/command-chain.ts';

type Scripts = Record<string, string>;
type StepKind = ProjectStep['kind'];

/** Captures the script name and the arguments of a command such as `npm run NAME -- ARGUMENTS`. */
const SCRIPT_CALL_PATTERN =
  /^(?:npm (?:run(?:-script)? |(?=test\b))|(?:pnpm|yarn)(?: run)? |bun (?:run |(?!test\b|build\b))|node --run )(?:(?:-s|--silent) )?([\w:./-]+)(?: (?:-s|--silent|--if-present))*(?: --)?(?: (.*))?$/;
const RUN_ALL_PATTERN = /^(?:npm-run-all2?|run-s|run-p) (.*)$/;
/** A command that runs a script in the packages of a workspace, which are separate projects. */
const WORKSPACE_COMMAND_PATTERN =
  /^(npx |pnpm (exec )?|yarn )?(turbo|lerna|nx|wsrun|ultra|moon) |^yarn workspaces? |^(npm|pnpm|bun) (.* )?(-r|--recursive|-F|--filter|-ws|--ws|--workspaces?|-w)([ =]|$)/;
const TEST_TOOL_PATTERN = /^(jest|vitest|mocha|jasmine|playwright|ava|tape?|c8|nyc|cross-env|tsx|tsd|node)( |$)/;

/** Converts `yarn jest` to `jest`: the program is on PATH, while the package manager may not be installed. */
function removeLauncher(command: string): string {
  const launchedCommand = /^(?:yarn|pnpm)(?: exec| run)? (?!rm |npm )(.*)/.exec(command)?.[1] ?? '';
  return classifyCommand(launchedCommand) || TEST_TOOL_PATTERN.test(launchedCommand) ? launchedCommand : command;
}

function classifyScriptName(name: string): StepKind | undefined {
  if (/(lint|format|prettier|type-?check|(^|:)types?)(:|$)/i.test(name)) return 'lint';
  return /^(pre|post)?(build|compile|clean|generate|bundle)/.test(name) ? 'build' : undefined;
}

/** Returns the names of the scripts that a command such as `run-s test:*` runs. */
function resolveRunAll(command: string, scripts: Scripts): string[] | undefined {
  const args = RUN_ALL_PATTERN.exec(command)?.[1]
    ?.replace(/["'\\]/g, '')
    .split(/\s+/);
  const globs = args?.filter((argument) => !argument.startsWith('-'));
  if (!globs?.every((glob) => /^[\w:*-]+$/.test(glob))) return undefined;
  const namesPerGlob = globs.map((glob) => {
    const pattern = new RegExp(`^${glob.replace(/\*\*?/g, (stars) => (stars === '*' ? '[^:]*' : '.*'))}$`);
    return Object.keys(scripts).filter((name) => pattern.test(name));
  });
  return namesPerGlob.every((names) => names.length) ? namesPerGlob.flat() : undefined;
}

/**
 * Expands the script `entryName`, its `pre` and `post` scripts and the scripts that it calls into plain commands.
 * They run without the package manager, which would read the scripts from the changed package.json.
 */
export function expandScript(
  scripts: Scripts,
  entryName: string,
  entryKind: StepKind,
  isWorkspaceRoot: boolean,
): ProjectStep[] {
  const expand = (name: string, kind: StepKind, args: string, callStack: string[]): ProjectStep[] =>
    [`pre${name}`, name, `post${name}`].flatMap((event) => {
      const script = scripts[event];
      if (script === undefined || callStack.includes(event)) return [];
      const expandCall = (callee: string, calleeArgs = '') =>
        expand(callee, (kind === 'test' && classifyScriptName(callee)) || kind, calleeArgs, [...callStack, event]);
      return splitCommandChain(event === name ? `${script} ${args}` : script).flatMap((command): ProjectStep[] => {
        const isWorkspaceCommand = WORKSPACE_COMMAND_PATTERN.test(command);
        if (isWorkspaceRoot && isWorkspaceCommand) return [];
        const [, callee = '', calleeArgs] = SCRIPT_CALL_PATTERN.exec(command) ?? [];
        if (Object.hasOwn(scripts, callee) && !isWorkspaceCommand) return expandCall(callee, calleeArgs);
        const callees = resolveRunAll(command, scripts);
        if (callees) return callees.flatMap((calleeName) => expandCall(calleeName));
        const stepKind =
          kind === 'test' ? (classifyCommand(command) ?? (event === `pre${name}` ? 'build' : kind)) : kind;
        const prepares = entryKind === 'test' && stepKind === 'build';
        return [{ kind: stepKind, command: removeLauncher(command), prepares, env: { npm_lifecycle_event: event } }];
      });
    });
  return Object.hasOwn(scripts, entryName) ? expand(entryName, entryKind, '', []) : [];
}
