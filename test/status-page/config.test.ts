import { expect, it } from 'vitest';
import { publicNameOf } from '../../src/status-page/present.ts';
import { chosenBy } from '../../src/status-page/schema.ts';
import { percent } from '../../src/status-page/wording.ts';
import { load, minimal } from '../support/config.ts';

const messages = (statusPage, tasks: any = [minimal('shop')]) =>
  load(tasks, { statusPage }).findings.map(({ message }) => message);

it.each([
  [{ groups: [{ tasks: ['shop', 'shpo'] }] }, 'no task has the id shpo'],
  [{ groups: [{ tasks: ['shop'] }], labels: { shpo: 'Shop' } }, 'no task has the id shpo'],
  [{ groups: [{ title: 'All' }] }, 'exactly one of tasks and tags'],
  [{ groups: [{ tags: {} }] }, 'exactly one of tasks and tags'],
  [{ groups: [{ tags: { env: null } }] }, 'exactly one of tasks and tags'],
  [{ groups: [{ tasks: ['shop'], tags: { env: 'prod' } }] }, 'exactly one of tasks and tags'],
  [{ groups: [{ tasks: [] }] }, 'tasks'],
  [{ groups: ['shop'] }, 'groups'],
  [{ groups: [{ tasks: ['shop'] }], labels: { shop: ' ' } }, 'must not be empty'],
  [{ groups: [] }, 'groups'],
  [{}, 'groups'],
])('refuses %j', (statusPage, message) => {
  expect(messages(statusPage)).toContainEqual(expect.stringContaining(message));
});

it('shows 200 tasks at most', () => {
  const tasks = Array.from({ length: 201 }, (_, i) => minimal(`t${i}`, { tags: { public: 'yes' } }));
  const page = { groups: [{ tags: { public: 'yes' } }] };
  expect(messages(page, tasks.slice(1))).toEqual([]);
  expect(messages(page, tasks)).toEqual([expect.stringContaining('more than 200 tasks')]);
});

it('never takes an empty group for all tasks', () => {
  const byId = new Map([['a', { spec: minimal() as any }]]);
  expect([{}, { tags: {} }, { tasks: [] }].flatMap((group) => chosenBy(group, byId))).toEqual([]);
});

it('shows no name or id that looks like an address', () => {
  const shown = (names) => names.filter((name) => publicNameOf({ id: 'a', name }) !== undefined);
  const plain = ['Checkout API', 'API v2.1', 'Import/export', 'EU: payments', 'Zahlungen (Köln)', '支付'];
  expect(shown(plain)).toEqual(plain);
  const addresses = [
    'https://db/x',
    'Ping db.internal',
    '10.0.0.7',
    'redis:6379',
    '[fd00::1]',
    'root@db',
    'GET /admin',
  ];
  expect(shown(addresses)).toEqual([]);
  expect(['db.corp.example', 'shop'].map((id) => publicNameOf({ id } as any))).toEqual([undefined, 'shop']);
});

it('rounds no outage away', () => {
  expect([1, 0.999_999_999_999, 0.9995, 0.5, 0].map(percent)).toEqual(['100%', '99.99%', '99.95%', '50.00%', '0.00%']);
});
