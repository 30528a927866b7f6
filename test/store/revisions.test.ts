import { expect, it } from 'vitest';
import { ALL_TIME } from '../../src/time/range.ts';
import { stores } from '../history/support.ts';

const [FIRST, SECOND, THIRD] = ['abcd1', 'abcd2', 'ef013'].map((start) => start.padEnd(40, '0'));
const version = (id, json) => ({ id, file: 'tasks/all.yaml', json });
/** A locale puts these in another order than their bytes do. */
const IDS = ['a-z', 'a.b', 'a1', 'a_a', 'ab'];

/** The third commit leaves the files as they were, and the fourth revision goes back to the first. */
async function archive() {
  const { store, journal } = await stores();
  const applied: any[] = [
    [FIRST, 'one', IDS.toReversed().map((id) => version(id, '1'))],
    [SECOND, 'two', [version('ab', '2'), version('a1', null)]],
    [THIRD, 'two', []],
    [FIRST, 'one', [version('ab', '1'), version('a1', '1')]],
  ];
  for (const [i, [commit, digest, versions]] of applied.entries()) {
    const settings: any = { name: digest };
    journal.addRevision({ sequence: i + 1, commit, digest, taskSet: 's', appliedAt: (i + 1) * 10, settings, versions });
  }
  await journal.flush();
  return store.revisions;
}

it('puts any revision together again, and finds it by a start of its commit that no other has', async () => {
  const revisions = await archive();
  expect(await revisions.last()).toMatchObject({ sequence: 4, commit: FIRST, appliedAt: 40 });
  expect((await revisions.marks()).map(({ digest }) => digest).toSorted()).toEqual(['one', 'two']);
  expect(await revisions.at(1)).toEqual({ settings: { name: 'one' }, tasks: IDS.map((id) => version(id, '1')) });
  expect((await revisions.find('ef01'))?.revision.tasks.map(({ id, json }) => id + json).join()).toBe(
    'a-z1,a.b1,a_a1,ab2',
  );
  expect(await revisions.locate('abcd1')).toEqual({ sequence: 4, commit: FIRST, digest: 'one' });
  for (const start of ['abcd', 'abc%', 'abcd_', 'ffff']) expect(await revisions.locate(start)).toBeUndefined();
  expect([await revisions.at(999_999_999), await revisions.settingsAt(0), await revisions.settingsAt(2)]).toEqual([
    undefined,
    {},
    { name: 'two' },
  ]);
});

it('lists what changed, of all tasks, of some and of none', async () => {
  const revisions = await archive();
  const changes = async (query, tasks?) =>
    (await revisions.changes({ range: ALL_TIME, before: undefined, limit: 9, ...query }, tasks)).map(
      ({ sequence, isReturn }) => (isReturn ? -sequence : sequence),
    );
  expect(await changes({})).toEqual([-4, 2, 1]);
  expect(await changes({ before: 4, range: { from: 11, to: 50 } })).toEqual([2]);
  expect([await changes({}, ['a-z']), await changes({}, [])]).toEqual([[1], []]);

  expect((await revisions.versionPairs([1])).map(({ id }) => id)).toEqual(IDS);
  expect(await revisions.versionPairs([4, 2], ['a1'])).toMatchObject([
    { sequence: 2, before: '1', after: null },
    { sequence: 4, before: null, after: '1' },
  ]);
  expect([await revisions.versionPairs([]), await revisions.applications([])]).toEqual([[], []]);
  expect((await revisions.applications([FIRST])).map(({ appliedAt }) => appliedAt).toSorted((a, b) => a - b)).toEqual([
    10, 40,
  ]);
  expect((await revisions.definitionsSince('ab', 25)).toSorted()).toEqual(['1', '2']);
});
