import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { convert } from '../../src/importers/convert.ts';
import { scratch } from '../support/files.ts';
import { privateCa } from '../support/pki.ts';
import { webServer } from '../support/servers.ts';
import { HOST, scripted, tcpServer } from '../support/wire.ts';
import { imported, loaded, outcomes, refusingPort } from './support.ts';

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
      { title: 'Last year', strategy: 'cron', cron: '0 4 * * *', duration: 600, end_date: '2020-01-31 00:00:00' },
    ],
    monitor_maintenance: [
      { monitor_id: 1, maintenance_id: 1 },
      { monitor_id: 3, maintenance_id: 2 },
      { monitor_id: 3, maintenance_id: 4 },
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
    router: { ping: { count: 3 }, alert: { after: 3 } },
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
    '"Last year" is left out',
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
    const seen = {
      type: headers['content-type'],
      auth: headers.authorization,
      body,
      items: [{ n: 5, id: 'db' }],
      ok: true,
    };
    if (path === '/text') return void response.end('OK');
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
    'ok-filter': query("items[id = 'db'].n", '==', '5'),
    'fail-filter': query('items[id="cache"].n', '==', '5'),
    'ok-filter-count': query("$count(items[id='cache'])", '==', '0'),
    'ok-text': query('$', '==', 'OK', { url: `${web.url}/text` }),
    'fail-text': query('$', '!=', 'OK', { url: `${web.url}/text` }),
    'fail-missing': query('absent', '!=', 'x'),
    'ok-body': query('type', 'contains', 'json', { method: 'POST', body: '{"a":1}' }),
    'ok-basic': query('auth', 'contains', 'bWU6cHc=', {
      auth_method: 'basic',
      basic_auth_user: 'me',
      basic_auth_pass: 'pw',
    }),
    'ok-port': { type: 'port', hostname: HOST, port: web.port },
    'fail-port': { type: 'port', hostname: HOST, port: await refusingPort() },
    'ok-redis': { type: 'redis', database_connection_string: `redis://:pw@${HOST}:${cache.port}/0` },
    'ok-smtp': { type: 'smtp', hostname: HOST, port: mail.port, smtp_security: 'nostarttls' },
  };
  const monitor = Object.entries(cases).map(([name, columns]) => ({ name, url: web.url, ...columns }));
  const { tasks } = await database({ monitor }).read();
  expect(await outcomes(tasks, { secrets: { OK_BASIC_PASSWORD: 'pw', OK_REDIS_PASSWORD: 'pw' } })).toEqual(
    Object.fromEntries(Object.keys(cases).map((name) => [name, name.split('-')[0]])),
  );
});

it('gives a push monitor as long as its retries did', async () => {
  const push = { type: 'push', interval: 86_400, maxretries: 3 };
  const monitor = [
    { name: 'soon', ...push, retry_interval: 600 },
    { name: 'daily', ...push, retry_interval: 86_400 },
  ];
  expect((await database({ monitor }).read()).tasks).toMatchObject({
    soon: { heartbeat: { grace: '30m1s' }, alert: { after: 1 } },
    daily: { heartbeat: { grace: '1s' }, alert: { after: 4 } },
  });
});

it('signs in with OAuth2, with a client certificate, and to a WebSocket', async () => {
  const pki = await privateCa();
  const web = await webServer(({ path, headers }, response) => {
    if (path === '/token') response.end('{"access_token": "granted", "token_type": "Bearer"}');
    else response.writeHead(headers.authorization === 'Bearer granted' ? 200 : 401).end();
  });
  const mutual = await webServer(undefined, { tls: { ...pki.tls, ca: pki.ca, requestCert: true } });
  const verifyClient = ({ req }) => req.headers.authorization === `Basic ${btoa('me:leak-1')}`;
  const offered: any[] = [];
  new WebSocketServer({ server: web.server, verifyClient }).on('connection', ({ protocol }) => offered.push(protocol));
  const client = await pki.issue('client');
  const socket = { type: 'websocket-upgrade', url: web.url.replace('http', 'ws'), ws_subprotocol: 'chat, soap' };
  const oauth = {
    auth_method: 'oauth2-cc',
    oauth_token_url: `${web.url}/token`,
    oauth_client_id: 'id',
    oauth_client_secret: 'leak-2',
    oauth_scopes: 'read write',
    oauth_audience: 'api',
    oauth_auth_method: 'client_secret_post',
  };
  const monitor = [
    { name: 'oauth', url: web.url, ...oauth },
    { name: 'mtls', url: mutual.url, auth_method: 'mtls', tls_ca: pki.ca, tls_cert: client.cert, tls_key: client.key },
    { name: 'stranger', url: mutual.url, auth_method: 'mtls', tls_ca: pki.ca },
    { name: 'socket', ...socket, auth_method: 'basic', basic_auth_user: 'me', basic_auth_pass: 'leak-1' },
    { name: 'locked', ...socket },
    { name: 'socket-oauth', ...socket, ...oauth },
  ];
  const { tasks, skipped, everything } = await database({ monitor }).read();
  expect(everything).not.toMatch(/leak|PRIVATE KEY/);
  expect(skipped).toEqual([expect.stringMatching(/socket-oauth: .*OAuth2/)]);
  const secrets = { OAUTH_CLIENTSECRET: 'leak-2', MTLS_KEY: client.key, SOCKET_BASIC: btoa('me:leak-1') };
  expect(await outcomes(tasks, { secrets })).toEqual({
    oauth: 'ok',
    mtls: 'ok',
    stranger: 'fail',
    socket: 'ok',
    locked: 'fail',
  });
  expect(Object.fromEntries(new URLSearchParams(web.hits('/token')[0].body))).toEqual({
    grant_type: 'client_credentials',
    client_id: 'id',
    client_secret: 'leak-2',
    scope: 'read write',
    audience: 'api',
  });
  expect(offered).toEqual(['chat']);
});

it('makes a channel of each notification, with its credentials as secrets', async () => {
  const hook = (name) => `https://hooks.test/leak-${name}`;
  const secret = expect.stringContaining('${{ secrets.');
  const mail = {
    smtpHost: 'mail.test',
    smtpPort: 25,
    smtpFrom: '"Kuma" <a@a.test>',
    smtpTo: 'b@a.test',
    smtpCC: 'c@a.test',
  };
  const ntfy = { ntfyserverurl: 'https://ntfy.test', ntfytopic: 'ops', ntfyaccesstoken: 'leak-ntfy' };
  const cases: any = [
    ['mattermost', { mattermostWebhookUrl: hook(1) }, { slack: { url: secret } }],
    ['rocket.chat', { rocketwebhookURL: hook(2) }, { slack: { url: secret } }],
    ['discord', { discordWebhookUrl: hook(3) }, { discord: { url: secret } }],
    ['teams', { webhookUrl: hook(4) }, { teams: { url: secret } }],
    ['GoogleChat', { googleChatWebhookURL: hook(5) }, { webhook: { url: secret, body: '{"text": "{{ text }}"}' } }],
    ['Feishu', { feishuWebHookUrl: hook(6) }, { feishu: { url: secret } }],
    ['DingDing', { webHookUrl: hook(7), secretKey: 'leak' }, { dingtalk: { url: secret, secret } }],
    ['WeCom', { weComBotKey: 'leak-wecom' }, { wecom: { url: secret } }],
    [
      'webhook',
      { webhookURL: hook(8), webhookAdditionalHeaders: '{"Authorization": "leak"}' },
      { webhook: { url: secret, headers: { Authorization: secret } } },
    ],
    [
      'PagerDuty',
      { pagerdutyIntegrationKey: 'leak', pagerdutyIntegrationUrl: 'https://events.eu.pagerduty.com/v2/enqueue' },
      { pagerduty: { routingKey: secret, url: 'https://events.eu.pagerduty.com' } },
    ],
    [
      'gotify',
      { gotifyserverurl: 'https://gotify.test/', gotifyapplicationToken: 'leak' },
      {
        webhook: {
          url: 'https://gotify.test/message',
          headers: { 'X-Gotify-Key': secret },
          body: expect.stringContaining('"priority": 8'),
        },
      },
    ],
    [
      'pushover',
      { pushoverapptoken: 'leak', pushoveruserkey: 'leak-user', pushoverpriority: '2' },
      { pushover: { token: secret, userKey: secret, priority: 2 } },
    ],
    [
      'twilio',
      {
        twilioAccountSID: 'AC1',
        twilioAuthToken: 'leak',
        twilioFromNumber: '+15550100123',
        twilioToNumber: '+15550100124',
      },
      { twilio: { accountSid: 'AC1', authToken: secret, from: '+15550100123', to: '+15550100124' } },
    ],
    [
      'ntfy',
      { ...ntfy, ntfyAuthenticationMethod: 'accessToken' },
      { ntfy: { url: 'https://ntfy.test', topic: 'ops', token: secret, priority: 4 } },
    ],
    [
      'ntfy',
      { ...ntfy, ntfyAuthenticationMethod: 'usernamePassword', ntfyusername: 'me', ntfypassword: 'leak' },
      { ntfy: { url: 'https://ntfy.test', topic: 'ops', headers: { Authorization: secret }, priority: 4 } },
    ],
    ['smtp', mail, { email: { host: 'mail.test', port: 25, from: mail.smtpFrom, to: ['b@a.test', 'c@a.test'] } }],
    ['smtp', { ...mail, smtpIgnoreSTARTTLS: true }, { email: expect.objectContaining({ security: 'none' }) }],
  ];
  const notification = cases.map(([type, keys], i) => ({ name: `n${i}`, config: JSON.stringify({ type, ...keys }) }));
  const { settings, notes, everything } = await database({ monitor: [{ name: 'a' }], notification }).read();
  expect(Object.values(settings.channels)).toEqual(cases.map(([, , channel]) => channel));
  expect(notes).toContain('notification 16: the mail server must now offer STARTTLS');
  expect(everything).not.toContain('leak');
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
