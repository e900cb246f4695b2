/** A reference to a file in a ticket. */
export interface FileMention {
  file: number;
  /** True for a file name with its extension, false for a module name such as `app.models.user`. */
  isExplicit: boolean;
  /** 1 divided by the number of files that match equally well. */
  share: number;
  line?: number;
  isInTitle: boolean;
}

const REFERENCE_PATTERN = /(?<![\w@$-])([\w@$-]+(?:(?:[./\\]+|::)[\w@$-]+)+)(?:(?:", line |:|#L|\(| line )(\d+))?/g;
/** A file that is imported by the name of its directory. */
const INDEX_FILE_PATTERN = /^(?:__init__|index|mod)$/;
const MAX_TIES = 8;

const splitReference = (reference: string): string[] => reference.toLowerCase().split(/[./\\:]+/);

/** Counts the equal segments, backwards from `tokens[end]` and from the last of `segments`. */
function countMatchingSegments(tokens: string[], end: number, segments: string[]): number {
  let depth = 0;
  while (depth <= end && tokens[end - depth] === segments[segments.length - 1 - depth]) depth++;
  return depth;
}

/** Returns the paths, modules and stack frames in `text`, in order of occurrence. */
export function findMentions(text: string, paths: string[]): FileMention[] {
  const references = Array.from(text.matchAll(REFERENCE_PATTERN), ({ 1: name, 2: line, index }) => ({
    isInTitle: index < text.indexOf('\n'),
    tokens: splitReference(name!),
    line,
  }));
  const referencedTokens = new Set(references.flatMap(({ tokens }) => tokens));
  const candidatesBySuffix = new Map<string, { file: number; segments: string[]; isExplicit: boolean }[]>();
  const addCandidate = (file: number, segments: string[], isExplicit: boolean) => {
    const suffix = segments.slice(-2).join('/');
    if (!candidatesBySuffix.has(suffix)) candidatesBySuffix.set(suffix, []);
    candidatesBySuffix.get(suffix)!.push({ file, segments, isExplicit });
  };
  paths.forEach((path, file) => {
    const stem = path.slice(path.lastIndexOf('/') + 1, path.lastIndexOf('.')).toLowerCase();
    if (!referencedTokens.has(stem) && !stem.includes('.') && !INDEX_FILE_PATTERN.test(stem)) return;
    const segments = splitReference(path);
    addCandidate(file, segments, true);
    addCandidate(file, segments.slice(0, -1), false);
    if (INDEX_FILE_PATTERN.test(stem)) addCandidate(file, segments.slice(0, -2), false);
  });

  return references.flatMap(({ tokens, line, isInTitle }) => {
    // The rightmost match is the most exact: `a.b.c` means the module `c` rather than the package `b`.
    for (let end = tokens.length - 1; end > 0; end--) {
      const candidates = candidatesBySuffix.get(`${tokens[end - 1]}/${tokens[end]}`) ?? [];
      const depths = candidates.map(({ segments }) => countMatchingSegments(tokens, end, segments));
      const maxDepth = depths.reduce((a, b) => Math.max(a, b), 0);
      const best = candidates.filter((_, index) => depths[index] === maxDepth);
      if (best.length === 0 || best.length > MAX_TIES) continue;
      const share = 1 / best.length;
      return best.map(({ file, isExplicit }) => ({
        file,
        isExplicit,
        isInTitle,
        share,
        line: line ? Number(line) : undefined,
      }));
    }
    return [];
  });
}
