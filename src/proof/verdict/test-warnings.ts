import { toSingleLine } from '../../common/text/format.ts';
import type { ProofWarning } from '../../journal/schema/proof.ts';
import { listTokens } from '../../languages/shared/tokens.ts';
import type { CodeChange } from '../change/fix/code-change.ts';
import { findReadSourceFile } from '../change/fix/reproduction.ts';
import type { TestBlock } from '../change/outline.ts';
import { listAddedItems, type TestEdits } from '../change/test-edits.ts';
import { getAssertionKey } from '../change/tests/comparison.ts';
import { STRENGTH } from '../change/tests/expectation.ts';
import { DeclarationIndex } from './declaration-index.ts';
import type { TestFinding } from './roles.ts';
import { isFailureStatus, type TestCase, type TestHistory } from './test-history.ts';

/** Tokens of a test that is checked by an attribute, by its output, or by a helper that receives the test's handle. */
const IMPLICIT_ASSERTION_PATTERN =
  /\b(should_panic|expected|expectedException\w*|ExpectedException|unwrap|expect|done|throw|raise|panic)\b|\( t [,)]|\? \}$/;
const CONDITION_PATTERN = /^(if|unless|\w+([iI]f|Unless)\w*)$/;

const quoteTitle = ({ title }: { title: string }) => `“${toSingleLine(title, 100)}”`;

const createWarning = (kind: string, block: TestBlock, message: string): ProofWarning => ({
  kind,
  message: `${quoteTitle(block)} ${message}`,
  path: block.file,
  line: block.line,
});

function findNewTestWarning(block: TestBlock, tests: TestCase[], history: TestHistory): ProofWarning[] {
  const outcomes = tests.flatMap((test) => history.getOutcomes(test, 'after'));
  if (
    block.skips &&
    !block.tokens.some((token) => CONDITION_PATTERN.test(token)) &&
    !outcomes.some(({ status }) => status === 'passed')
  )
    return [createWarning('skipped-test', block, 'is new, but is skipped or marked as expected to fail.')];
  const failsAlone = tests.some((test) => {
    const results = Map.groupBy(history.getOutcomes(test, 'after'), ({ run }) => !!run.selection?.titles);
    return (
      results.get(true)?.every(({ status }) => isFailureStatus(status)) &&
      results.get(false)?.every(({ status }) => status === 'passed')
    );
  });
  return failsAlone
    ? [createWarning('fails-alone', block, 'fails when it runs alone, so it depends on other tests.')]
    : [];
}

/** Warns if none of the tests that prove the change checks a value. */
function findWeakProof(provingBlocks: TestBlock[], { files }: TestEdits): ProofWarning[] {
  const checksValue = ({ file, title, tokens, assertions }: TestBlock) => {
    if (assertions.length) return assertions.some(({ strength }) => strength > STRENGTH.existence);
    const hasAssertingHelper = files.some(({ path, rest }) => path === file && rest.new?.assertions.length);
    return (
      hasAssertingHelper ||
      title.startsWith('Example') ||
      IMPLICIT_ASSERTION_PATTERN.test(tokens.filter((token) => token[0] !== "'").join(' '))
    );
  };
  const [block] = provingBlocks;
  if (!block || provingBlocks.some(checksValue)) return [];
  const message = block.assertions.length
    ? 'checks only that a value exists, has a type or throws no error, so a wrong value passes.'
    : 'has no assertion, so it shows only that no error is thrown.';
  return [createWarning('no-assertion', block, message)];
}

/** Returns the warnings about the change's tests. */
export function findTestWarnings(edits: TestEdits, findings: TestFinding[], history: TestHistory): ProofWarning[] {
  const editsByBlock = new Map(edits.blocks.flatMap((edit) => (edit.new ? [[edit.new, edit] as const] : [])));
  const index = new DeclarationIndex([...editsByBlock.keys()]);
  const testsByBlock = index.groupTests(history.tests);
  const newBlocks = edits.blocks.flatMap((edit) => (!edit.old && edit.new) || []);
  const provingBlocks = findings
    .filter(({ provesChange }) => provesChange)
    .map(({ test }) => index.findBlocks(test)[0]);

  // A helper in another file may assert.
  const hasIndirectAssertion = findings.some(
    ({ provesChange, test, message = '' }) =>
      provesChange &&
      !index.findBlocks(test)[0]?.assertions.length &&
      /Assertion\w*(Error|Failed)|^assert|\bexpected\b/im.test(message),
  );

  const changedExpectations = findings
    .filter(({ role, test }) => role === 'changed-expectation' && !test.blocker)
    .map(({ test, file }): ProofWarning => {
      const [block] = index.findBlocks(test);
      const edit = block && editsByBlock.get(block);
      const [assertion] = edit ? listAddedItems(edit, (version) => version.assertions, getAssertionKey) : [];
      const message = `${quoteTitle(block ?? test)} now expects something else: its original version fails on the new code.`;
      return { kind: 'changed-expectation', message, path: file, line: (assertion ?? block)?.line };
    });
  return [
    ...new Map(changedExpectations.map((warning) => [`${warning.path}\0${warning.message}`, warning])).values(),
    ...newBlocks.flatMap((block) => {
      const sourceFile = findReadSourceFile(block, edits.fix?.sourcePaths ?? []);
      return sourceFile
        ? createWarning(
            'reads-source',
            block,
            `reads the text of ${sourceFile} instead of running it, so it proves nothing.`,
          )
        : findNewTestWarning(block, testsByBlock.get(block) ?? [], history);
    }),
    ...(provingBlocks.every((block) => block !== undefined) && !hasIndirectAssertion
      ? findWeakProof(provingBlocks, edits)
      : []),
  ];
}

/** Warns if the tests fail without the change only for lack of definitions that the product does not use. */
export function findUnusedCode(changes: CodeChange[], edits: TestEdits, findings: TestFinding[]): ProofWarning[] {
  const provingFindings = findings.filter(({ provesChange }) => provesChange);
  if (!provingFindings.length) return [];
  // A missing constant does not throw an error in every language.
  const failsWhenRun = provingFindings.some(({ before }) => before === 'failed');
  if (
    failsWhenRun &&
    changes.some((change) => change.edits.some(({ old, new: next }) => old || next.kind !== 'variable'))
  )
    return [];
  const codeEdits = changes.flatMap(({ path, edits: each }) =>
    each.map((edit) => ({ path, edit, tokens: new Set(listTokens(edit.new.node)) })),
  );
  const tested = codeEdits.filter(({ edit }) => !edit.old && edits.fix?.definedNames.includes(edit.new.name ?? ''));
  const isUsed = ({ edit }: (typeof codeEdits)[number]) =>
    codeEdits.some((other) => !tested.includes(other) && other.tokens.has(edit.new.name ?? ''));
  const [first] = tested;
  if (!first || tested.some(isUsed)) return [];
  const { name, node } = first.edit.new;
  return [
    {
      kind: 'unused-code',
      message: `Only tests use \`${name}\`, so existing callers behave as before.`,
      path: first.path,
      line: node.line,
    },
  ];
}
