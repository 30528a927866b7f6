import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatSize, parseSize, SIZE_PATTERN } from '../../src/text/size.ts';
import { cronFault, parseCron } from '../../src/time/cron.ts';
import { DAY, DURATION_PATTERN, formatDuration, MINUTE, parseDuration } from '../../src/time/duration.ts';
import { parseMoment, parseMomentOrAge } from '../../src/time/range.ts';
import { firstNotOver } from '../../src/time/windows.ts';
import { damaged, forAll, soup } from '../support/arbitraries.ts';
import { load, minimal } from '../support/config.ts';

const moment = fc.integer({ min: Date.UTC(2026, 0), max: Date.UTC(2030, 0) });
const zone = fc.constantFrom('UTC', 'Europe/Berlin', 'America/New_York', 'Australia/Lord_Howe');

it.each([
  ['duration', DURATION_PATTERN, parseDuration, (ms) => formatDuration(ms, 5)],
  ['size', SIZE_PATTERN, parseSize, formatSize],
])('reads back any %s, and gives a whole number for all that the schema lets through', (_, pattern, parse, format) => {
  forAll(fc.integer({ min: 0, max: 1e11 }), (amount) => {
    expect(format(amount)).toMatch(new RegExp(pattern));
    expect(parse(format(amount))).toBe(amount);
  });
  forAll(fc.stringMatching(new RegExp(pattern)), (text) => expect(parse(text) % 1).toBe(0));
});

it('reads back any moment, and gives a number or nothing for other text', () => {
  forAll(moment, (at) => expect(parseMoment(new Date(at).toISOString())).toBe(at));
  forAll(damaged('2027-02-28T23:59:59.5+01:00', '0 3 9 - : T Z d .'.split(' ')), (text) =>
    expect(parseMomentOrAge(text, 0)).not.toBeNaN(),
  );
});

it('says what is wrong with a cron expression, or finds a later slot for it in every zone', () => {
  const piece = soup('* * 0 1 5 7 31 60 , - / # L W ? + mon FEB'.split(' '), 3);
  const field = fc.oneof({ arbitrary: fc.constant('*'), weight: 3 }, { arbitrary: piece, weight: 1 });
  forAll(
    fc.tuple(fc.array(field, { minLength: 5, maxLength: 6 }), zone, moment),
    ([fields, timezone, at]) => {
      const fault = cronFault(fields.join(' '));
      expect(fault ?? '').not.toMatch(/undefined|call stack|not a function/);
      expect(fault === undefined ? parseCron(fields.join(' '), timezone).next(at) : Infinity).toBeGreaterThan(at);
    },
    500,
  );
});

it('opens a daily window at its time of day, and closes it within a day', () => {
  const time = fc.nat(24 * 60 - 1).map((minutes) => new Date(minutes * MINUTE).toISOString().slice(11, 16));
  forAll(
    fc.tuple(time, time, zone, moment),
    ([start, end, timezone, now]) => {
      const [opens, closes] = firstNotOver({ start, end, timezone }, now);
      expect(closes).toBeGreaterThan(Math.max(now, opens));
      expect(Math.max(opens - now, closes - opens)).toBeLessThanOrEqual(DAY + 60 * MINUTE);
      expect(new Date(firstNotOver({ start, end }, now)[0]).toISOString()).toContain(`T${start}`);
    },
    100,
  );
});

it('refuses a window that happens once, or knows when it opens', () => {
  let accepted = 0;
  const start = damaged('2027-03-28T02:30:00+01:00', '0 1 2 4 6 9 Z'.split(' '));
  const digits = fc.stringMatching(
    /^[0-29]0[29]7-[01][0-3]-[0-3][019][T ][0-2][0-4]:[056]0(:[056]0)?(Z|\+[029]4:[06]0)?$/,
  );
  forAll(
    fc.tuple(fc.oneof(start, digits), zone),
    ([text, timezone]) => {
      const window = { start: text, duration: '1h', timezone };
      if (load(minimal(), { maintenance: [{ all: true, ...window }] }).findings.length > 0) return;
      accepted++;
      expect(firstNotOver(window, -1e14).map(Number.isFinite)).toEqual([true, true]);
    },
    300,
  );
  expect(accepted).toBeGreaterThan(20);
});
