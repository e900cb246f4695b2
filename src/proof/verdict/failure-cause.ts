import { listWords } from '../../languages/shared/tokens.ts';
import type { TestCase, TestOutcome } from './test-history.ts';

/** Matches a line that reports a name, a module or a file that does not exist. */
const MISSING_NAME_PATTERN =
  /is not (a function|a constructor|defined)|(has no|not have the) attribute|undefined (method|function|reference|local|constant)|uninitialized constant|cannot (import|find|load|spy)|No module named|does not (exist|provide)|" not found|No such file|must be a method|non-existent|unexpected keyword|unknown (keyword|named parameter)|Failed to (resolve|load)|NoSuch(Method|Field)|ClassNotFound/i;

/**
 * Returns `error` if a test failed without the fix because it uses one of `newNames`, which the fix introduces, or
 * because it did not load. A failed import in the code that a running test calls is a real failure.
 */
export function classifyFailure(
  test: TestCase,
  { status, message = '', inferred }: TestOutcome,
  newNames: string[],
): 'error' | 'failed' {
  const lacksNewName = message.split('\n').some((line) => {
    const words = MISSING_NAME_PATTERN.test(line) ? listWords(line) : undefined;
    return newNames.some((name) => words?.has(name));
  });
  return lacksNewName || (status === 'error' && (inferred || test.opaque || test.blocker)) ? 'error' : 'failed';
}
