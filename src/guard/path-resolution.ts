import { GUARDRAIL } from './guardrails.ts';
import { normalizeRepositoryPath, splitPath, isAbsoluteOrUrl } from './paths.ts';
import {
  denyAction,
  type FileAction,
  evaluateAction,
  evaluateDirectory,
  MAX_PATH_LENGTH,
  type Policy,
  type PolicyDecision,
  selectStrictest,
} from './policy.ts';

export type LayoutEntry =
  { kind: 'file' | 'directory' /** The name in its on-disk case. */; name?: string } | { kind: 'link'; to: string };

/** A repository's files, on disk, in a git tree or in memory. Paths are relative to its root. */
export interface FileLayout {
  /** The absolute paths of the root. */
  roots: string[];
  getEntry(path: string): LayoutEntry | undefined;
  /** Returns every file and symlink under `directory`, relative to it. */
  listFiles(directory: string): string[];
}

interface ResolvedPath {
  /** Contains no symlinks, except the last segment if `followLast` is false. */
  real: string;
  /** Every intermediate path of the resolution, including `real`. */
  names: string[];
}

/** Linux's MAXSYMLINKS. */
const MAX_SYMLINK_DEPTH = 40;

/** Returns the segments of the absolute `path` relative to the root, or undefined if it is outside. */
function getRelativeSegments(path: string, { roots }: FileLayout): string[] | undefined {
  const names = splitPath(path);
  const isPrefix = (root: string[]) => root.every((name, index) => name === names[index]);
  const root = roots.map(splitPath).find(isPrefix);
  return root && names.slice(root.length);
}

/** Resolves `path` like the kernel, including `..` after a symlink and dangling symlinks. */
function resolvePath(path: string, layout: FileLayout, followLast: boolean): ResolvedPath | 'outside' | 'loop' {
  const names: string[] = [];
  let resolvedSegments: string[] = [];
  let pendingSegments: string[] = [];
  const followTarget = (target: string) => {
    const isAbsolute = isAbsoluteOrUrl(target);
    const segments = isAbsolute ? getRelativeSegments(target, layout) : splitPath(target);
    if (!segments) return false;
    if (isAbsolute) resolvedSegments = [];
    pendingSegments = [...segments, ...pendingSegments];
    const name = normalizeRepositoryPath([...resolvedSegments, ...pendingSegments].join('/'));
    if (name) names.push(name);
    return true;
  };

  if (!followTarget(path)) return 'outside';
  let linkCount = 0;
  for (let name = pendingSegments.shift(); name !== undefined; name = pendingSegments.shift()) {
    if (name === '..') {
      if (resolvedSegments.pop() === undefined) return 'outside';
      continue;
    }
    const entry = layout.getEntry([...resolvedSegments, name].join('/'));
    if (entry?.kind !== 'link') resolvedSegments.push(entry?.name ?? name);
    else if (!pendingSegments.length && !followLast) resolvedSegments.push(name);
    else if (++linkCount > MAX_SYMLINK_DEPTH) return 'loop';
    else if (!followTarget(entry.to)) return 'outside';
  }
  const real = resolvedSegments.join('/');
  return { real, names: [...new Set([...names, real])] };
}

function resolveOrDeny(
  path: string,
  layout: FileLayout,
  followLast: boolean,
  policy: Policy,
): ResolvedPath | PolicyDecision {
  const nameDecision = evaluateAction({ kind: 'read', path }, policy);
  if (path.length > MAX_PATH_LENGTH || path.includes('\0')) return nameDecision;
  const resolved = resolvePath(path, layout, followLast);
  if (resolved === 'loop') return denyAction(GUARDRAIL.repositoryBoundary, `${path} is a symlink loop.`);
  if (resolved !== 'outside') return resolved;
  return nameDecision.rule === GUARDRAIL.repositoryBoundary
    ? nameDecision
    : denyAction(
        GUARDRAIL.repositoryBoundary,
        `${path} resolves outside the repository through a symlink. Work on files inside it.`,
      );
}

/**
 * Evaluates `action` for every alias of its paths, and for every file in a directory. Deleting or renaming a symlink
 * does not follow it. The caller acts on the resolved `paths` unless the decision is `deny`.
 */
export function evaluateResolvedAction(
  action: FileAction,
  layout: FileLayout,
  policy: Policy,
): { decision: PolicyDecision; paths: string[] } {
  const followsLinks = action.kind === 'read' || action.kind === 'write';
  const resolvedPaths: ResolvedPath[] = [];
  for (const path of action.kind === 'rename' ? [action.from, action.to] : [action.path]) {
    const resolved = resolveOrDeny(path, layout, followsLinks, policy);
    if ('verdict' in resolved) return { decision: resolved, paths: [] };
    resolvedPaths.push(resolved);
  }
  const paths = resolvedPaths.map(({ real }) => real);
  const names = resolvedPaths.flatMap((resolved) => resolved.names);
  const evaluateFile = (path: string) =>
    evaluateAction(action.kind === 'rename' ? { kind: 'write', path } : { ...action, path }, policy);

  const [subject = ''] = paths;
  const isDirectory = action.kind !== 'write' && (!subject || layout.getEntry(subject)?.kind === 'directory');
  if (!isDirectory) return { decision: selectStrictest(names.map(evaluateFile)), paths };
  const decision = selectStrictest(names.map((name) => evaluateDirectory(name, !followsLinks, policy)));
  if (followsLinks || decision.verdict === 'deny') return { decision, paths };
  const descendants = layout.listFiles(subject).flatMap((file) => names.map((name) => `${name}/${file}`));
  return { decision: selectStrictest(descendants.map(evaluateFile)), paths };
}

/** Returns a layout with `entries` overlaid on `baseLayout`, if there is one. */
export function createOverlayLayout(entries: Map<string, LayoutEntry>, baseLayout?: FileLayout): FileLayout {
  const listOverlayFiles = (directory: string) =>
    [...entries.keys()].flatMap((path) => (path.startsWith(`${directory}/`) ? path.slice(directory.length + 1) : []));
  return {
    roots: baseLayout?.roots ?? [],
    getEntry: (path) =>
      entries.get(path) ??
      baseLayout?.getEntry(path) ??
      (listOverlayFiles(path).length ? { kind: 'directory' } : undefined),
    listFiles: (directory) => [...listOverlayFiles(directory), ...(baseLayout?.listFiles(directory) ?? [])],
  };
}
