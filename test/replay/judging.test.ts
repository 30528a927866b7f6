import { describe, expect, it } from 'vitest';
import { changed, during, hour, REFUSED, unmet } from './support.ts';

const doubts = ({ task }) => task.notes.filter(({ isDoubt }) => isDoubt);
const slow = (ms, more = {}) => unmet(`expected ms < 500 (ms is ${ms})`, undefined, { ms, ...more });

describe('a threshold on what is stored', () => {
  it('gives the new pages exactly', async () => {
    const runs = hour({ 10: { ms: 300 }, ...during(20, 24, { ms: 400 }), 40: REFUSED });
    const result = await changed({ expect: ['ms < 500'] }, { expect: ['ms < 200'] }, runs);
    expect(result).toMatchObject({ pages: [1, 3], runs: 60, undecidedRuns: 0, isEstimate: false });
    expect(result.task.newPages.examples).toEqual([
      { at: '2027-01-04T00:20:00.400Z', firingMs: 300_010, reason: 'expected ms < 200 (ms is 400)' },
      { at: '2027-01-04T00:10:00.300Z', firingMs: 60_010, reason: 'expected ms < 200 (ms is 300)' },
    ]);
    expect(result.text).toContain('Over the last 1h this would have paged 3 times instead of 1.');
    expect(result.text).not.toContain('estimate');
  });

  it('judges runs anew that an older revision judged', async () => {
    const runs = hour({ 10: unmet('expected ms < 50 (ms is 60)', undefined, { ms: 60 }), 20: { ms: 900 } });
    const { pages, task } = await changed({ expect: ['ms < 500'] }, { expect: ['ms < 1000'] }, runs);
    expect(pages).toEqual([1, 0]);
    expect(task.lostPages.examples).toMatchObject([{ reason: 'expected ms < 500 (ms is 900)' }]);
  });

  it("brings back the probe's own check when no expect reads the status", async () => {
    const runs = hour({
      10: { details: { status: 404 } },
      20: unmet('expected status < 500 (status is 503)', { status: 503 }),
    });
    const result = await changed({ expect: ['status < 500'] }, {}, runs);
    expect(result).toMatchObject({ pages: [1, 2], isEstimate: false });
    expect(result.task.newPages.examples).toMatchObject([{ reason: 'status is 404, not 2xx' }]);
  });
});

describe('an assertion on what is not stored', () => {
  const DB = 'json.db == "up"';
  const down = unmet(`expected ${DB} (json.db is "down")`);

  it('keeps its stored verdict while it is unchanged, and is named', async () => {
    const both = unmet(`expected ${DB} (json.db is "down"); expected ms < 500 (ms is 600)`, undefined, { ms: 600 });
    const runs = hour({ 10: down, 20: slow(600), 30: both });
    const result = await changed({ expect: [DB, 'ms < 500'] }, { expect: [DB, 'ms < 800'] }, runs);
    expect(result).toMatchObject({ pages: [3, 2], isEstimate: false });
    expect(result.text).toContain(
      `  a: history cannot judge expect ${DB}: it reads json.db, which is not stored. It is unchanged, and keeps its stored verdict`,
    );
  });

  it.each([
    [
      'a reason that was cut short',
      { expect: [DB] },
      { ...slow(600), reason: 'expected ms < 500 (ms is 600); and 2 more' },
    ],
    ['a failure before warnIf was tried', { warnIf: [DB] }, slow(600)],
  ])('is undecided after %s', async (_, { expect: more = [], warnIf }: any, run) => {
    const [before, after] = ['ms < 500', 'ms < 800'].map((limit) => ({ expect: [limit, ...more], warnIf }));
    const result = await changed(before, after, hour({ 10: run }));
    expect(result).toMatchObject({ undecidedRuns: 1, isEstimate: true });
    expect(doubts(result)).toMatchObject([{ runs: 1, text: expect.stringContaining('stored reasons do not tell') }]);
  });

  it('is left out when it is new, in every run that had an answer', async () => {
    const result = await changed({}, { expect: ['body.contains("hi")'] }, hour({ 10: REFUSED }));
    expect(result.text).toContain(
      '! a: history cannot judge expect body.contains("hi"): it reads body, which is not stored. It is left out (59 runs)',
    );
    expect(result.text).toContain('paged 1 time, as before. That is an estimate: history cannot judge 59 runs of 60.');
  });

  it('loses its pages when it is removed', async () => {
    const result = await changed({ expect: [DB] }, {}, hour({ 10: down, 20: REFUSED }));
    expect(result).toMatchObject({ pages: [2, 1], isEstimate: false });
    expect(result.text).toContain(`-   lost: 2027-01-04T00:10Z, firing for 1m: ${down.reason}`);
  });

  it('may lose its pages when it is replaced', async () => {
    const result = await changed({ expect: [DB] }, { expect: ['json.db != "gone"'] }, hour({ 10: down, 20: REFUSED }));
    expect(result).toMatchObject({ pages: [2, 2], undecidedRuns: 59, task: { doubtfulPages: { count: 1 } } });
    expect(result.text).toContain('!   may be lost: 2027-01-04T00:10Z');
  });
});

describe('numbers', () => {
  const record = { depth: 'json.depth' };
  const depth = (value) => ({ details: { status: 200, numbers: { depth: value } } });
  const runs = hour({ ...during(20, 59, depth(5)), 30: depth(50) });

  it('are read from the runs that recorded them', async () => {
    const result = await changed({ record }, { record, expect: ['numbers.depth < 10'] }, runs);
    expect(result.pages).toEqual([0, 1]);
    expect(doubts(result)).toMatchObject([{ runs: 20, text: expect.stringContaining('which these runs do not have') }]);
  });

  it('are worked out anew where the formula needs only what is stored', async () => {
    const growth = 'numbers.depth - previous.numbers.depth';
    const result = await changed({ record }, { record: { ...record, growth }, expect: ['numbers.growth < 40'] }, runs);
    expect(result.task.newPages.examples).toMatchObject([{ reason: expect.stringContaining('numbers.growth is 45') }]);
  });

  it('say nothing once their formula changes', async () => {
    const expecting = { expect: ['numbers.depth < 100'] };
    const result = await changed({ record, ...expecting }, { record: { depth: 'json.other' }, ...expecting }, runs);
    expect(result.undecidedRuns).toBe(60);
    expect(result.text).toContain('numbers.depth, which was not recorded in this way, and needs json.other');
  });
});

describe('timeouts and retries', () => {
  const timedOut = { ...REFUSED, outcome: 'timeout', ms: 2000, reason: 'timed out after 2s' };
  const runs = hour({ 10: { ms: 1500 }, 20: timedOut });
  const retried = (...earlier) => ({
    attempts: earlier.length + 1,
    details: { status: 200, retried: earlier.map(({ outcome, ms = 5, reason }) => ({ outcome, ms, reason })) },
  });

  it('a shorter timeout is judged', async () => {
    const result = await changed({ timeout: '2s' }, { timeout: '1s' }, runs);
    expect(result).toMatchObject({ pages: [1, 2], isEstimate: false });
    expect(result.task.newPages.examples).toMatchObject([{ reason: 'timed out after 1s' }]);
  });

  it('a longer one cannot be', async () => {
    const result = await changed({ timeout: '2s' }, { timeout: '5s' }, runs);
    expect(result).toMatchObject({ pages: [1, 1], undecidedRuns: 1, task: { doubtfulPages: { count: 1 } } });
    expect(doubts(result)).toMatchObject([{ about: 'timeout', runs: 1 }]);
  });

  it('a run that newly fails would have been retried', async () => {
    const result = await changed({ retry: {} }, { retry: {}, expect: ['ms < 1000'] }, runs);
    expect(doubts(result)).toMatchObject([{ about: 'retry', runs: 1 }]);
    expect(result.text).toContain('would have paged 2 times instead of 1, by estimate');
  });

  it('fewer retries end a run at an earlier attempt', async () => {
    const history = hour({ 10: retried(REFUSED), 20: retried(REFUSED, REFUSED) });
    expect(await changed({ retry: {} }, { retry: { times: 1 } }, history)).toMatchObject({
      pages: [0, 1],
      isEstimate: false,
    });
  });

  it('more retries may have saved a failure, unless it was one that is never retried', async () => {
    const denied = unmet('status is 401, not 2xx', { status: 401, errorClass: 'persistent' });
    const result = await changed({}, { retry: { times: 1 } }, hour({ 10: REFUSED, 20: denied }));
    expect(doubts(result)).toMatchObject([{ about: 'retry', runs: 1 }]);
  });

  it('an earlier attempt that now passes ends the run', async () => {
    const { attempts, details } = retried(slow(600));
    const history = hour({ 10: unmet('expected ms < 500 (ms is 900)', details, { ms: 900, attempts }) });
    const [before, after] = ['ms < 500', 'ms < 800'].map((limit) => ({ retry: {}, expect: [limit] }));
    expect(await changed(before, after, history)).toMatchObject({ pages: [1, 0], isEstimate: false });
  });
});

describe('a fallback', () => {
  const fallback = { http: { url: 'http://replica/' } };
  const fellBack = {
    outcome: 'warn',
    attempts: 2,
    reason: 'only the fallback passes: connection refused',
    details: { status: 200, fallback: true, retried: [{ outcome: 'fail', ms: 5, reason: 'connection refused' }] },
  };

  it('that is removed leaves the failures of the main probe', async () => {
    const result = await changed({ fallback, degrade: { fallbackAfter: 1 } }, {}, hour(during(10, 12, fellBack)));
    expect(result).toMatchObject({ pages: [0, 1], base: { warnings: 1 }, head: { warnings: 0 }, isEstimate: false });
  });

  it('that is added cannot be judged', async () => {
    const result = await changed({}, { fallback }, hour(during(10, 14, REFUSED)));
    expect(doubts(result)).toMatchObject([{ about: 'fallback', runs: 3 }]);
  });
});

it("leaves out a drill's runs, and those with no verdict", async () => {
  const drilled = { ...REFUSED, details: { ...REFUSED.details, drill: true } };
  const runs = hour({ 10: drilled, 20: REFUSED, 21: { outcome: 'skipped' }, 22: REFUSED });
  expect(await changed({}, { alert: { after: 2 } }, runs)).toMatchObject({ runs: 58, pages: [1, 1] });
});
