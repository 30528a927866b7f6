import { expect, it } from 'vitest';
import { minimal } from '../../support/config.ts';
import { rule } from '../../support/lint.ts';

const judge = rule('duplicate/probe');

it.each([
  [{}, ['http: ← this checks the same as a']],
  [{ every: '5m' }, ['http: ← this checks the same as a']],
  [{ http: { url: 'http://localhost/b' } }, []],
  [{ expect: ['status == 204'] }, []],
  [{ enabled: false }, []],
  [{ locations: ['eu'] }, []],
])('%j', (fields, expected) => {
  expect(judge([minimal('a'), minimal('b', fields)])).toEqual(expected);
});
