import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { convert } from '../../src/importers/convert.ts';
import { scratch } from '../support/files.ts';
import { closedPort, webServer } from '../support/servers.ts';
import { HOST, scripted, tcpServer } from '../support/wire.ts';
import { imported, loaded, outcomes } from './support.ts';

const USUAL = {
  active: 1,
  type: 'http',
  url: 'https://a.test/',
  interval: 60,
  retry_interval: 60,
  maxretries: 0,
  timeout: 0,
};

/** A database that Kuma still has open, with all its rows in the write-ahead log. */
function database(tables) {
  const directory = scratch();
  const path = join(directory, 'kuma.db');
  const db = new Database(path);
  onTestFinished(() => void db.close());
  db.pragma('journal_mode = wal');
  for (const [table, rows] of Object.entries<any>(tables)) {
    const full = rows.map((row, i) => ({ id: i + 1, ...(table === 'monitor' && USUAL), ...row }));
    const columns = [...new Set<string>(full.flatMap(Object.keys))];
    db.exec(`create table ${table} (${columns.map((column) => `"${column}"`).join()})`);
    const insert = db.prepare(`insert into ${table} values (${columns.map(() => '?').join()})`);
    for (const row of full) insert.run(columns.map((column) => row[column] ?? null));
  }
  return { db, directory, path, read: async () => loaded(await convert('kuma', [path]), directory) };
}

it('reads a database that is in use, and leaves it as it was', async () => {
  const { path, read } = database({
    monitor: [
      { name: 'Shop', type: 'group', active: 0 },
      {
        name: 'Site',
        parent: 1,
        maxretries: 2,
        resend_interval: 30,
        expiry_notification: 1,
        proxy_id: 1,
        ip_family: 'ipv6',
      },
      { name: 'Router', type: 'ping', hostname: '192.0.2.1', maxretries: 6, retry_interval: 20 },
      { name: 'Backup', type: 'push', interval: 86_400, push_token: 'push-token-1' },
      {
        name: 'Mail',
        type: 'dns',
        hostname: 'a.test',
        dns_resolve_type: 'MX',
        dns_resolve_server: '2001:db8::1',
        port: 5353,
        conditions: JSON.stringify([
          { operator: 'equals', value: 'mx.test' },
          { andOr: 'or', operator: 'not_ends_with', value: 'old' },
        ]),
      },
      { name: 'Container', type: 'docker' },
      { name: 'Closed', upside_down: 1 },
      { name: 'Query', type: 'json-query', json_path: 'items[up = false].name' },
    ],
    notification: [
      {
        name: 'Team chat',
        config: JSON.stringify({ type: 'slack', slackwebhookURL: 'https://hooks.test/hook-key', slackchannel: '#ops' }),
      },
      { name: 'Phone', config: JSON.stringify({ type: 'signal' }) },
    ],
    monitor_notification: [
      { monitor_id: 1, notification_id: 1 },
      { monitor_id: 3, notification_id: 1 },
    ],
    tag: [{ name: 'env' }, { name: 'public' }],
    monitor_tag: [
      { monitor_id: 2, tag_id: 1, value: 'prod' },
      { monitor_id: 2, tag_id: 2, value: '' },
    ],
    proxy: [
      { protocol: 'socks', host: 'proxy.test', port: 1080, auth: 1, username: 'me', password: 'proxy-pw-1', active: 1 },
    ],
    maintenance: [
      {
        title: 'Patching',
        strategy: 'recurring-weekday',
        cron: '0 4 * * 0',
        duration: 1800,
        timezone: 'SAME_AS_SERVER',
      },
      {
        title: 'Move',
        strategy: 'single',
        start_date: '2030-03-01 22:00:00',
        end_date: '2030-03-02 02:00:00',
        timezone: 'UTC',
      },
      { title: 'For now', strategy: 'manual' },
    ],
    monitor_maintenance: [
      { monitor_id: 1, maintenance_id: 1 },
      { monitor_id: 3, maintenance_id: 2 },
    ],
    setting: [
      { key: 'serverTimezone', value: '"Europe/Berlin"' },
      { key: 'tlsExpiryNotifyDays', value: '[7,30]' },
    ],
  });
  const bytes = () => [path, `${path}-wal`].map((file) => readFileSync(file).toString('base64'));
  const before = bytes();
  const { tasks, settings, skipped, notes, everything } = await read();
  expect(bytes()).toEqual(before);

  expect(tasks).toMatchObject({
    site: {
      enabled: false,
      tags: { group: 'Shop', env: 'prod', public: 'true' },
      every: '1m',
      timeout: '48s',
      retry: { times: 0 },
      http: { maxRedirects: 10, ipFamily: 6, proxy: 'socks5://me:${{ secrets.SITE_PASSWORD }}@proxy.test:1080' },
      expect: ['status >= 200 && status <= 299'],
      warnIf: ['cert.daysLeft < 30'],
      alert: { after: 3, remind: '30m', notify: ['team-chat'] },
    },
    router: { ping: { count: 1 }, alert: { after: 3 } },
    backup: { every: '1d', heartbeat: { grace: '1s' }, alert: { enabled: false } },
    mail: {
      dns: { type: 'MX', server: '[2001:db8::1]:5353' },
      expect: ['records.exists(r, r.type == "MX" && (r.exchange == "mx.test" || !r.exchange.endsWith("old")))'],
    },
  });
  expect(settings.maintenance).toMatchObject([
    { reason: 'Patching', cron: '0 4 * * 0', duration: '30m', timezone: 'Europe/Berlin', tasks: ['site'] },
    { reason: 'Move', start: '2030-03-01 22:00:00', tasks: ['router'] },
  ]);
  expect(skipped).toEqual(
    [
      'monitor 1 Shop: a group',
      'monitor 6 Container: .*docker',
      'monitor 7 Closed: .*upside',
      'monitor 8 Query: .*JSONata',
    ].map((words) => expect.stringMatching(words)),
  );
  for (const words of [
    'notification 2: the notification "Phone"',
    'slackchannel',
    'monitor 3: the retry interval',
    '"For now"',
  ])
    expect(notes).toContain(words);
  expect(everything).not.toMatch(/hook-key|proxy-pw-1|push-token-1/);
});

it('leaves no file beside a database that is at rest', async () => {
  const { db, directory, read } = database({ monitor: [{ name: 'Site', timeout: 48_000 }] });
  db.close();
  expect((await read()).tasks.site.timeout).toBe('48s');
  expect(readdirSync(directory)).toEqual(['kuma.db']);
});

it('gives local targets the verdicts that Kuma documents', async () => {
  const web = await webServer(({ path, headers, body }, response) => {
    const seen = { type: headers['content-type'], auth: headers.authorization, body, items: [{ n: 5 }], ok: true };
    response.writeHead(Number(path.slice(1)) || 200).end(JSON.stringify(seen));
  });
  const cache = await tcpServer(scripted('', '+OK\r\n', '+PONG\r\n'));
  const mail = await tcpServer(scripted('220 hi\r\n', '250-a\r\n250 b\r\n'));
  const query = (json_path, json_path_operator, expected_value, more = {}) => ({
    type: 'json-query',
    json_path,
    json_path_operator,
    expected_value,
    ...more,
  });
  const cases = {
    'fail-304': { url: `${web.url}/304` },
    'ok-401': { url: `${web.url}/401`, accepted_statuscodes_json: '["200-299","401"]' },
    'ok-keyword': { type: 'keyword', keyword: '"ok":true' },
    'fail-inverted': { type: 'keyword', keyword: 'items', invert_keyword: 1 },
    'ok-flag': query('$.ok', null, 'true'),
    'ok-number': query('items[0].n', '>', '4.5'),
    'fail-count': query('$count(items)', '>=', '2'),
    'fail-missing': query('absent', '!=', 'x'),
    'ok-body': query('type', 'contains', 'json', { method: 'POST', body: '{"a":1}' }),
    'ok-basic': query('auth', 'contains', 'bWU6cHc=', {
      auth_method: 'basic',
      basic_auth_user: 'me',
      basic_auth_pass: 'pw',
    }),
    'ok-port': { type: 'port', hostname: HOST, port: web.port },
    'fail-port': { type: 'port', hostname: HOST, port: await closedPort() },
    'ok-redis': { type: 'redis', database_connection_string: `redis://:pw@${HOST}:${cache.port}/0` },
    'ok-smtp': { type: 'smtp', hostname: HOST, port: mail.port, smtp_security: 'nostarttls' },
  };
  const monitor = Object.entries(cases).map(([name, columns]) => ({ name, url: web.url, ...columns }));
  const { tasks } = await database({ monitor }).read();
  expect(await outcomes(tasks, { secrets: { OK_BASIC_PASSWORD: 'pw' } })).toEqual(
    Object.fromEntries(Object.keys(cases).map((name) => [name, name.split('-')[0]])),
  );
});

it('reads a backup of Kuma 1.x', async () => {
  const config = { type: 'telegram', telegramBotToken: '1:bot-token', telegramChatID: '42' };
  const api = {
    id: 4,
    name: 'API',
    type: 'keyword',
    url: 'https://a.test/',
    keyword: 'up',
    interval: 20,
    active: true,
  };
  const monitorList = [
    {
      ...api,
      ignoreTls: true,
      accepted_statuscodes: ['204'],
      headers: '{"X-Api-Key":"api-key-1"}',
      notificationIDList: { 1: true },
      tags: [{ name: 'env', value: 'prod' }],
    },
    { ...api, id: 5, name: 'Broken', headers: '{' },
  ];
  const text = JSON.stringify(
    { version: '1.23.0', notificationList: [{ id: 1, name: 'Bot', config: JSON.stringify(config) }], monitorList },
    null,
    4,
  );
  const { tasks, skipped, everything } = await imported('kuma', { 'backup.json': text });
  expect(tasks.api).toMatchObject({
    every: '20s',
    timeout: '16s',
    tags: { env: 'prod' },
    http: { tls: { insecure: true }, headers: { 'X-Api-Key': '${{ secrets.API_X_API_KEY }}' } },
    expect: ['status == 204', 'body.contains("up")'],
    alert: { notify: ['bot'] },
  });
  const line = text.split('\n').findIndex((each) => each.includes('"headers": "{"')) + 1;
  expect(skipped).toEqual([`backup.json:${line} Broken: headers is not valid JSON`]);
  expect(everything).not.toMatch(/bot-token|api-key-1/);
});

it('refuses what is not from Kuma', async () => {
  await expect(database({ other: [{}] }).read()).rejects.toThrow('no monitor table');
  await expect(imported('kuma', { 'a.db': 'SQLite format 3\0 and no more' })).rejects.toThrow(
    /cannot read .*not a database/,
  );
  await expect(imported('kuma', { 'a.json': '{}' })).rejects.toThrow('neither a SQLite database nor');
});
