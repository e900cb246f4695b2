import * as fc from 'fast-check';

/** Checks a seeded property. The last argument is its predicate, which may be asynchronous. */
export const assertProperty = (...parts: any[]) => {
  const predicate = parts.pop();
  const property = (fc.property as any)(...parts, async (...values) => {
    await predicate(...values);
  });
  return fc.assert(property, { seed: 4, numRuns: 100 });
};

/** Generates text from `fragments`, which covers far more of a parser than random characters do. */
export const createTextArbitrary = (...fragments: string[]) =>
  fc.array(fc.constantFrom(...fragments), { maxLength: 40, size: 'max' }).map((parts) => parts.join(''));
