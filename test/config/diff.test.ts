import { expect, it } from 'vitest';
import { diffFields, diffTasks, touchesProbe } from '../../src/config/diff.ts';
import { revisionOf } from '../../src/config/revision.ts';
import { settingsSchema } from '../../src/config/settings-schema.ts';
import { load, minimal } from '../support/config.ts';

const diff = (before, after) => diffTasks(revisionOf(load(before)).tasks, revisionOf(load(after)).tasks);

it('diffs by id, field by field', () => {
  const changed = minimal('b', { every: '5s', retry: { times: 0 }, tags: { env: 'prod' } });
  expect(diff([minimal('a'), minimal('b')], [changed, minimal('c')])).toEqual({
    added: ['c'],
    removed: ['a'],
    changed: [
      {
        id: 'b',
        fields: [
          { path: 'every', from: '1m', to: '5s' },
          { path: 'retry.times', from: 2, to: 0 },
          { path: 'tags.env', from: null, to: 'prod' },
        ],
      },
    ],
  });
});

it('sees no change in a new spelling, a new order or a default written out', () => {
  const same = {
    http: { maxRedirects: 10, url: 'http://localhost/' },
    every: '60s',
    id: 'a',
    retry: { times: 2 },
    expect: [],
    limits: { response: '4096KiB' },
  };
  expect(diff(minimal('a'), same).changed).toEqual([]);
});

it.each([
  [{ http: { url: 'http://other/' } }, true],
  [{ http: { url: 'http://localhost/', json: {} } }, true],
  [{ expect: ['ms < 1'] }, true],
  [{ warnIf: ['ms < 1'] }, true],
  [{ description: 'x', every: '5s', timeout: '1s', alert: { after: 3 } }, false],
])('tells whether %j touches the probe', (change, expected) => {
  expect(diff(minimal('a'), minimal('a', change)).changed.map(({ fields }) => touchesProbe(fields))).toEqual([
    expected,
  ]);
});

it('tells an empty list from one that is left out, where that inherits', () => {
  const withFallback = (more) =>
    minimal('a', { expect: ['ms < 5'], fallback: { http: { url: 'http://localhost/b' }, ...more } });
  expect(diff(withFallback({}), withFallback({ expect: [] })).changed).toMatchObject([
    { fields: [{ path: 'fallback.expect' }] },
  ]);
  const alerts = { default: [], engine: [], routes: [] };
  expect(diffFields(settingsSchema, {}, { alerts }).map(({ path }) => path)).toEqual([
    'alerts.default',
    'alerts.engine',
  ]);
});
