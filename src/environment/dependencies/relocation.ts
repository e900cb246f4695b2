import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { isWithin, tryRealPath } from '../../common/files/paths.ts';
import { escapeRegExp } from '../../common/text/format.ts';
import { collectFromLanguages, combineLanguagePatterns } from '../../languages/registry.ts';
import { type RelocationContext, type Relocator, toByteString } from '../../languages/shared/dependencies.ts';
import type { MirrorRules } from './mirror.ts';
import { platform } from '../../common/platform.ts';

/** Caches that contain absolute paths, the marker of a complete copy, and files that may hold tokens. */
const COMMON_UNCOPIED_FILE_PATTERN = /^(\.cache|\.tmp|\.gitignore|\.env[^/]*)$/;
const UNCOPIED_FILE_PATTERN = combineLanguagePatterns(({ dependencies }) => dependencies?.uncopiedFilePattern);

const PROGRAM_PATTERN = /^(bin|Scripts)\/[^/]+$|(^|\/)\.bin\/[^/]+$/;
const MAX_REWRITTEN_BYTES = 512 * 1024;

type PathMapping = [source: string, target: string];

/** Returns `directory` as a URL, as a path, and for Windows with forward slashes and with escaped backslashes. */
const listNotations = (directory: string) =>
  [pathToFileURL(directory).href, directory, directory.replaceAll('\\', '/'), directory.replaceAll('\\', '\\\\')].map(
    toByteString,
  );

function createPathReplacer(mappings: PathMapping[]): (text: string) => string {
  const replacements = new Map(
    mappings.flatMap(([source, target]) =>
      listNotations(source).map((notation, index) => [notation.toLowerCase(), listNotations(target)[index]]),
    ),
  );
  const sourcePattern = new RegExp(
    `(?<![\\w.-])(${mappings.flatMap(([source]) => listNotations(source).map(escapeRegExp)).join('|')})(?=[\\\\/"':;\\r\\n]|$)`,
    platform.isWindows ? 'gi' : 'g',
  );
  return (text) => text.replace(sourcePattern, (match) => replacements.get(match.toLowerCase()) ?? match);
}

/** Rewrites only programs that are scripts, because a binary cannot hold a path of another length. */
const createDefaultRelocator = ({ replacePaths }: RelocationContext): Relocator => ({
  containsPaths: () => false,
  rewriteFile: (_name, content) =>
    content.includes(0) ? content.toString('latin1') : replacePaths(content.toString('latin1')),
  handleExternalLink() {},
});

/**
 * Returns the rules for copying the installed `directory` from `sourceRoot` to `targetRoot`, so that the copy loads
 * the code under `targetRoot`. `onExternalPath` receives each path outside the repository that the copy depends on.
 */
export function createRelocationRules(
  directory: string,
  sourceRoot: string,
  targetRoot: string,
  onExternalPath: (file: string) => void,
): MirrorRules {
  const sourceDirectory = tryRealPath(path.join(sourceRoot, directory)) ?? path.join(sourceRoot, directory);
  const targetDirectory = path.join(targetRoot, directory);
  // `directory` has its own mapping, because it may be a symlink to a path outside `sourceRoot`.
  const mappings: PathMapping[] = [
    [sourceDirectory, targetDirectory],
    [sourceRoot, targetRoot],
  ];
  const mapPath = (file: string) => {
    const [source, target] = mappings.find(([candidate]) => isWithin(candidate, file)) ?? [];
    return source && target && path.join(target, path.relative(source, file));
  };
  const context: RelocationContext = {
    sourceDirectory,
    targetDirectory,
    replacePaths: createPathReplacer(mappings),
    isRelocated: (file) => Boolean(mapPath(file)),
    onExternalPath,
  };
  const [relocator = createDefaultRelocator(context)] = collectFromLanguages(({ dependencies }) =>
    dependencies?.createRelocator?.(context),
  );

  return {
    isSkipped: (name) => COMMON_UNCOPIED_FILE_PATTERN.test(name) || UNCOPIED_FILE_PATTERN.test(name),

    mapLinkTarget(name, linkTarget) {
      const lexicalTarget = path.resolve(sourceRoot, directory, path.dirname(name), linkTarget);
      if (!path.isAbsolute(linkTarget) && isWithin(sourceRoot, lexicalTarget)) return linkTarget;
      const absoluteTarget = path.resolve(sourceDirectory, path.dirname(name), linkTarget);
      const realTarget = tryRealPath(absoluteTarget) ?? absoluteTarget;
      const mappedTarget = mapPath(absoluteTarget) ?? mapPath(realTarget);
      if (mappedTarget) return mappedTarget;
      onExternalPath(absoluteTarget);
      relocator.handleExternalLink(name, realTarget);
      return absoluteTarget;
    },

    rewriteFile(name, size) {
      const isProgram = PROGRAM_PATTERN.test(name);
      if ((!isProgram && !relocator.containsPaths(name)) || size > MAX_REWRITTEN_BYTES) return undefined;
      const content = fs.readFileSync(path.join(sourceDirectory, name));
      const rewritten = Buffer.from(relocator.rewriteFile(name, content, isProgram), 'latin1');
      return rewritten.equals(content) ? undefined : rewritten;
    },
  };
}
