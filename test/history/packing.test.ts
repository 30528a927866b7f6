import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Histogram } from '../../src/history/histogram.ts';
import { pack, unpack } from '../../src/history/packing.ts';
import { documentsAt, joined, tableOf } from '../../src/history/table.ts';

const asJson = (value) => JSON.parse(JSON.stringify(value));
const documentsOf = (table) => asJson(documentsAt(table, [...Array(table.length).keys()]));

const number = fc.oneof(
  fc.integer(),
  fc.maxSafeInteger(),
  fc.integer().map((n) => n / 100),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
);
const key = fc.constantFrom('a', 'b', '0', 'a.b', '__proto__', 'constructor', '');
const documents = fc
  .array(fc.dictionary(key, fc.oneof(number, fc.jsonValue({ maxDepth: 2 }))), { maxLength: 30 })
  .map(asJson);

it('gives any documents back as they were, after packing and joining', () => {
  fc.assert(
    fc.property(documents, documents, (first, second) => {
      const tables = [first, second].map((each) => unpack(pack(tableOf(each))));
      expect(documentsOf(unpack(pack(joined(tables))))).toEqual([...first, ...second]);
    }),
    { seed: 7, numRuns: 300 },
  );
});

it('keeps long runs of steadily moving numbers exact', () => {
  fc.assert(
    fc.property(fc.integer({ min: -(2 ** 49), max: 2 ** 49 }), fc.integer(), fc.nat(3), (start, step, noise) => {
      const all = Array.from({ length: 100 }, (_, i) => ({ n: (start + i * step + ((i * 7) % (noise + 1))) / 10 }));
      expect(documentsOf(unpack(pack(tableOf(all))))).toEqual(asJson(all));
    }),
    { seed: 7 },
  );
});

it('refuses a format that it does not know', () => {
  expect(() => unpack(pack(tableOf([{ a: 1 }])).fill(2, 0, 1))).toThrow('newer version');
});

it('gives percentiles within 1 % of the exact ones, also from merged parts', () => {
  const durations = fc.array(
    fc.oneof(fc.nat(300), fc.nat(1e9)).map((n) => n / 100),
    { minLength: 1, maxLength: 400, size: 'max' },
  );
  fc.assert(
    fc.property(durations, (all) => {
      const parts = [new Histogram(), new Histogram()];
      all.forEach((ms, i) => parts[i % 2].add(ms));
      parts[0].merge(parts[1].pack());
      const sorted = all.toSorted((a, b) => a - b);
      for (const percent of [50, 90, 99]) {
        const exact = sorted[Math.ceil((all.length * percent) / 100) - 1];
        expect(Math.abs(Number(parts[0].percentiles(percent)[0]) - exact)).toBeLessThanOrEqual(exact / 100);
      }
    }),
    { seed: 7, numRuns: 300 },
  );
});
