import { expect, it } from 'vitest';
import { Compliance } from '../../src/engine/revisions/compliance.ts';
import { load } from '../support/config.ts';
import { compliant, TEAM } from '../support/lint.ts';

const NOW = Date.parse('2027-01-04T23:00:00Z');
const waiver = (expires, reason = 'Not yet') => ({ rule: 'docs/description', reason, expires });
const complianceOf = (tasks) => {
  const custom = { named: { assert: 'task.id != "d"', message: 'Use a longer id', severity: 'warn' } };
  const rules = { 'docs/description': 'error', 'docs/runbook': 'off', 'required/owner': 'off' };
  return new Compliance(load(tasks, { ...TEAM, policy: { rules, custom } }));
};

it('counts by rule and by owner, and lists waivers from the earliest', () => {
  const bare = (id, more) => compliant(id, { description: undefined, ...more });
  const compliance = complianceOf([
    bare('a', { waivers: [waiver('2027-01-14'), waiver('2026-01-01')] }),
    bare('b', { waivers: [waiver('2027-01-04')] }),
    bare('c', { waivers: [waiver('2027-01-03')], owner: { primary: 'bob' } }),
    compliant('d', { owner: undefined }),
  ]);
  const { totals, rules, owners, waivers } = compliance.report(NOW);
  expect(totals).toEqual({ tasks: 4, tasksWithFindings: 2, errors: 1, warnings: 1 });
  expect(rules.items).toEqual([
    { rule: 'docs/description', severity: 'error', description: expect.stringMatching(/\w/), findings: 1, tasks: 1 },
    { rule: 'custom/named', severity: 'warn', description: 'Use a longer id', findings: 1, tasks: 1 },
  ]);
  expect(owners.items).toMatchObject([
    { owner: 'bob', errors: 1 },
    { owner: null, warnings: 1 },
    { owner: 'alice', tasks: 2, tasksWithFindings: 0 },
  ]);
  expect(waivers.items.map(({ task, owner, daysLeft }) => [task, owner, daysLeft].join())).toEqual([
    'c,bob,-1',
    'b,alice,0',
    'a,alice,10',
  ]);
  const tasksOf = (owner) => compliance.findings({ offset: 0, limit: 9, owner }, NOW).findings.map(({ task }) => task);
  expect([tasksOf('bob'), tasksOf(null), tasksOf('alice')]).toEqual([['c'], ['d'], []]);
  expect(compliance.report(NOW + 3_600_000)).toMatchObject({ totals: { errors: 2 }, waivers: { expired: 2 } });
});

it('cuts the waivers, and hides a credential that a reason quotes', () => {
  const many = compliant('a-${{ matrix.n }}', {
    matrix: { n: Array.from({ length: 501 }, (_, i) => i) },
    http: { url: 'https://example.com/?token=open-sesame' },
    waivers: [waiver('2030-01-01', 'open-sesame is public')],
  });
  const { items, total } = complianceOf([many]).report(NOW).waivers;
  expect([items.length, total, items[0].reason]).toEqual([500, 501, '[hidden] is public']);
});
