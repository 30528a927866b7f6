import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Substitution, UNRESOLVED } from '../../src/config/substitute.ts';
import { fillSecrets } from '../../src/secrets/references.ts';
import { forAll, soup } from '../support/arbitraries.ts';

const text = soup(['${{', '}}', '$', '{', '}', ' ', '.', '[', 'vars.', 'matrix.', 'secrets.', 'a', 'b', '__proto__']);

it('resolves any text, or says why not', () => {
  forAll(
    fc.tuple(text, text, text),
    ([written, a, b]) => {
      const substitution = new Substitution({ vars: { a, b } });
      const result = substitution.apply(`${written}\${{ vars.a }}`);
      expect(result === UNRESOLVED ? 'unresolved' : typeof result).toBe(
        substitution.problems.length > 0 ? 'unresolved' : 'string',
      );
    },
    1000,
  );
});

it('gives back any text whose references are escaped', () => {
  forAll(
    text,
    (meant) => {
      const result: any = new Substitution({ vars: {} }).apply(meant.replaceAll('${{', () => '$${{'));
      expect(fillSecrets(result, () => 'a secret')).toBe(meant);
    },
    1000,
  );
});
