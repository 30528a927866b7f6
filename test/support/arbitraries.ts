import fc from 'fast-check';

/** Text made of a grammar's own pieces, which gets much further into a parser than random letters do. */
export function soup(pieces, maxLength = 12) {
  return fc.string({ unit: fc.constantFrom<string>(...pieces), maxLength });
}

/** A sound text with a few stretches cut out or replaced. */
export function damaged(text, pieces) {
  const edit = fc.tuple(fc.nat(text.length), fc.nat(8), soup(pieces, 2));
  return fc
    .array(edit, { maxLength: 4 })
    .map((edits) => edits.reduce((all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut), text));
}

export function forAll(arbitrary, check, numRuns = 200) {
  fc.assert(
    fc.property(arbitrary, (value) => void check(value)),
    { numRuns },
  );
}

export function forAllAsync(arbitrary, check, numRuns = 50) {
  return fc.assert(
    fc.asyncProperty(arbitrary, async (value) => {
      await check(value);
    }),
    { numRuns },
  );
}

/** What it gives, or else what it throws. */
export function outcomeOf(work) {
  try {
    return work();
  } catch (error) {
    return error;
  }
}
