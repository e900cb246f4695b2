import { FileOutline } from '../../locate/excerpts/outline.ts';
import type { HitExpander } from '../../stage/files/search.ts';

/** A search with more matches than this is a survey, which needs no surrounding lines. */
const MAX_HITS_WITH_CONTEXT = 20;
const MAX_HITS_WITH_DEFINITIONS = 8;
const MAX_DEFINITION_LINES = 60;

/** A match on the first line of a definition shows all of it. Other matches get a few lines and the enclosing headers. */
export const expandHits: HitExpander = (lines, hitIndices, totalHitCount) => {
  if (totalHitCount > MAX_HITS_WITH_CONTEXT) return [];
  const outline = new FileOutline(lines.join('\n'));
  const isNarrow = totalHitCount <= MAX_HITS_WITH_DEFINITIONS;
  const margin = isNarrow ? 3 : 1;
  return hitIndices.flatMap((hitIndex) => {
    const passage = outline.passages.find(({ from, to }) => from <= hitIndex && hitIndex < to);
    const definition = passage?.enclosingFunction ?? passage;
    const isDefinition = isNarrow && definition?.openers.at(-1) === hitIndex;
    const from = isDefinition ? hitIndex : hitIndex - margin;
    const to = isDefinition ? Math.min(definition.to, hitIndex + MAX_DEFINITION_LINES) : hitIndex + margin + 1;
    const headers = definition?.openers.filter((lineIndex) => lineIndex < from).slice(-1) ?? [];
    return [...headers, ...Array.from({ length: to - from }, (_, offset) => from + offset)];
  });
};
