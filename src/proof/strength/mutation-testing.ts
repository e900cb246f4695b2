import { formatCount } from '../../common/text/format.ts';
import type { ProofWarning } from '../../journal/schema/proof.ts';
import type { CodeChange } from '../change/fix/code-change.ts';
import { type CodeUnit, listCodeUnits } from './code-units.ts';
import { listMutants, type Mutant } from './mutants.ts';

/** Returns whether the tests pass with `text` as the file `path`, or undefined if the budget ended first. */
export type VariantRunner = (path: string, text: string | undefined) => Promise<boolean | undefined>;

export interface StrengthResult {
  warnings: ProofWarning[];
  notes: string[];
}

/** In a fix of at most this many lines, every surviving mutant is reported. A larger one has incidental lines. */
const SMALL_FIX_LINES = 3;
const MAX_WARNINGS_PER_KIND = 3;
/** Code that tests are not expected to run. */
const AUXILIARY_PATH_PATTERN =
  /(^|\/)(examples?|samples?|demos?|docs?|bench\w*|scripts?|tools?|dist|vendor)\/|\.(config|stories|min|d)\./;

const sumSizes = (units: CodeUnit[]) => units.reduce((sum, { addedLines }) => sum + Math.max(1, addedLines.length), 0);

/**
 * Undoes each changed function, then mutates the new code, with at most `maxRunCount` variants of each kind. Most real
 * fixes have some code that no test needs, so the survivors of a larger fix are reported only if they are most of it.
 */
export async function testMutants(
  allChanges: CodeChange[],
  maxRunCount: number,
  runVariant: VariantRunner,
): Promise<StrengthResult> {
  const changes = allChanges.filter(({ path }) => !AUXILIARY_PATH_PATTERN.test(path));
  const units = listCodeUnits(changes);
  let skippedCount = 0;
  const filterSurvivors = async <T extends { path: string }>(
    variants: T[],
    createText: (variant: T) => string | undefined,
  ) => {
    const survivors: T[] = [];
    for (const variant of variants) {
      const survives = skippedCount ? undefined : await runVariant(variant.path, createText(variant));
      if (survives) survivors.push(variant);
      if (survives === undefined) skippedCount++;
    }
    return survivors;
  };

  // Undoing the only unit is the run without the fix.
  const untestedUnits = await filterSurvivors(units.length > 1 ? units.slice(0, maxRunCount) : [], (unit) =>
    unit.createRevertedText(),
  );
  const untestedEdits = new Set(untestedUnits.flatMap(({ edits }) => edits));
  const mutants = listMutants(changes)
    .filter(({ edit }) => !untestedEdits.has(edit))
    .slice(0, maxRunCount);
  const survivors = await filterSurvivors(mutants, (mutant) => mutant.createText());

  const isSmall = sumSizes(units) <= SMALL_FIX_LINES;
  // A copy of tested lines, as in a generated file, is as good as its original.
  const testedLines = new Set(
    units.filter((unit) => !untestedUnits.includes(unit)).flatMap(({ addedLines }) => addedLines),
  );
  const distinctUnits = untestedUnits.filter(
    ({ addedLines }) => !addedLines.length || addedLines.some((line) => !testedLines.has(line)),
  );
  const reportedUnits = 2 * sumSizes(distinctUnits) >= sumSizes(units) ? distinctUnits : [];
  const reportedMutants = isSmall || survivors.length >= 0.75 * mutants.length ? survivors : [];
  const firstMutantByLine = Map.groupBy(reportedMutants, ({ path, line }) => `${path}:${line}`)
    .values()
    .map(([first]) => first as Mutant);
  return {
    warnings: [
      ...reportedUnits.slice(0, MAX_WARNINGS_PER_KIND).map(({ path, line, label }) => ({
        kind: 'untested-code',
        message: `The change’s tests still pass without ${label}.`,
        path,
        line,
      })),
      ...firstMutantByLine.take(MAX_WARNINGS_PER_KIND).map(({ path, line, description }) => ({
        kind: 'surviving-mutant',
        message: `The change’s tests still pass if ${description}.`,
        path,
        line,
      })),
    ],
    notes: skippedCount ? [`${formatCount(skippedCount, 'mutant')} did not run within the time budget.`] : [],
  };
}
