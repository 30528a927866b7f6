/** The usual places in which a stored run keeps a variable. */
import type { Variable } from '../assertions/language.ts';
import type { Path } from '../schema/problem.ts';

type Stored = NonNullable<Variable['stored']>;

export function storedInteger(fact: string): Stored {
  return () => ({ at: [fact], revive: (stored) => (Number.isInteger(stored) ? BigInt(Number(stored)) : undefined) });
}

/** `nameOf` gives the name under `numbers` for the steps below the variable, if they lead to one. */
export function storedNumber(nameOf: (steps: Path) => string | false): Stored {
  return (steps) => {
    const name = nameOf(steps);
    return name === false ? undefined : { at: ['numbers', name] };
  };
}

/** For a map whose entries are all kept as numbers, under the same names. */
export const storedNumbers = storedNumber((steps) => steps.length === 1 && String(steps[0]));
