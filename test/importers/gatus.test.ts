import { decode, encode } from 'dns-packet';
import { expect, it } from 'vitest';
import { WebSocketServer } from 'ws';
import { alert, message, resolved, senderTo } from '../channels/support.ts';
import { privateCa } from '../support/pki.ts';
import { webServer } from '../support/servers.ts';
import { HOST, scripted, tcpServer, udpServer } from '../support/wire.ts';
import { endpoint, gatus, imported, outcomes, refusingPort } from './support.ts';

const CONNECTED = ['[CONNECTED] == true'];

it("writes out Gatus's defaults", async () => {
  const { tasks } = await gatus({
    alerting: { slack: { 'webhook-url': '${HOOK}' } },
    endpoints: [endpoint('Front End', { group: 'Core', alerts: [{ type: 'slack' }] })],
  });
  expect(tasks).toEqual({
    'core-front-end': {
      id: 'core-front-end',
      name: 'Front End',
      tags: { group: 'Core' },
      every: '1m',
      timeout: '10s',
      retry: { times: 0 },
      concurrency: 'skip',
      http: { url: 'https://a.test/' },
      expect: ['status == 200'],
      alert: { after: 3, recoverAfter: 2, remind: 'off', notify: ['slack'] },
    },
  });
});

it('gives each kind of endpoint its probe', async () => {
  const at = (name, url, more = {}) => endpoint(name, { url, conditions: CONNECTED, ...more });
  const oauth2 = { 'token-url': 'https://id.test/', 'client-id': 'me', 'client-secret': '$SECRET', scopes: ['read'] };
  const tls = { 'certificate-file': '/c.pem', 'private-key-file': '/k.pem' };
  const { tasks, secrets } = await gatus({
    endpoints: [
      at('ping', 'icmp://2001:db8::1', { client: { network: 'ip6' }, conditions: ['[RESPONSE_TIME] < 50'] }),
      at('mail', 'starttls://mail.test:587', { client: { insecure: true } }),
      at('ssh', 'ssh://shell.test', { ssh: { username: '', password: '' }, conditions: ['[STATUS] == 0'] }),
      at('grpc', 'grpcs://[::1]:50051', { conditions: ['[BODY].status == SERVING'] }),
      endpoint('api', {
        enabled: false,
        client: { oauth2, tls, timeout: '1m30s', 'proxy-url': 'http://proxy.test:3128' },
      }),
    ],
    'external-endpoints': [
      { name: 'job', token: 't', heartbeat: { interval: '25h' } },
      { name: 'quiet', token: 't' },
    ],
  });
  expect(tasks).toMatchObject({
    ping: { ping: { host: '2001:db8::1', count: 1, ipFamily: 6 }, expect: ['rtt.max < 50'] },
    mail: { tls: { host: 'mail.test', port: 587, starttls: 'smtp', insecure: true } },
    ssh: { tcp: { host: 'shell.test', port: 22, dialogue: [{ expectRegex: '^SSH-' }] } },
    grpc: { grpc: { host: '::1', port: 50_051, tls: {} }, expect: ['health == "SERVING"'] },
    api: {
      enabled: false,
      timeout: '1m30s',
      http: { proxy: 'http://proxy.test:3128', auth: { oauth2: { clientSecret: '${{ secrets.SECRET }}' } } },
    },
    job: { every: '1d1h', heartbeat: { grace: '5m' } },
    quiet: { every: '3650d' },
  });
  expect(secrets).toMatchObject({ API_CERT: 'the content of /c.pem', API_KEY: 'the content of /k.pem' });
});

it('gives local targets the verdicts that Gatus documents', async () => {
  const web = await webServer(({ path, method, body }, response) => {
    if (path === '/moved') response.writeHead(302, { location: '/' }).end();
    else response.writeHead(path === '/broken' ? 500 : 200).end(JSON.stringify({ method, body, path }));
  });
  new WebSocketServer({ server: web.server }).on('connection', (socket) =>
    socket.on('message', () => socket.send('{"n":1}')),
  );
  const secure = await webServer(undefined, { tls: (await privateCa()).tls });
  const cache = await tcpServer(scripted('', '+PONG\r\n'));
  const echo = await udpServer((bytes, reply) => reply(bytes));
  const names = await udpServer((bytes, reply) => {
    const query: any = decode(bytes);
    const { name, type } = query.questions[0];
    const data = { A: '192.0.2.1', CNAME: 'b.test', MX: { preference: 1, exchange: 'mx.test' } }[type];
    reply(encode({ ...query, type: 'response', answers: data ? [{ name, type, data }] : [] }));
  });
  const ask = (type, condition) => [
    `${HOST}:${names.port}`,
    [condition],
    { dns: { 'query-name': 'a.test.', 'query-type': type } },
  ];
  const cases: any = {
    'ok-any-status': [`${web.url}/broken`, CONNECTED],
    'fail-status': [`${web.url}/broken`, ['[STATUS] < 300']],
    'ok-redirect': [`${web.url}/moved`, ['[STATUS] == 200']],
    'ok-no-redirect': [`${web.url}/moved`, ['[STATUS] == 302'], { client: { 'ignore-redirect': true } }],
    'ok-get-with-body': [
      web.url,
      ['[BODY].method == GET', '[BODY].body == ok-get-with-body'],
      { body: '[ENDPOINT_NAME]' },
    ],
    'ok-graphql': [web.url, ['[BODY].body == {"query":"{ a }"}'], { method: 'POST', graphql: true, body: '{ a }' }],
    'ok-variables': [`\${SCHEME}://${HOST}:${web.port}/$PAGE`, ['[BODY].path == /page', '[IP] == pat(127.*)']],
    'fail-untrusted': [secure.url, CONNECTED],
    'ok-insecure': [
      `tls://${HOST}:${secure.port}`,
      ['[CERTIFICATE_EXPIRATION] > 240h'],
      { client: { insecure: true } },
    ],
    'fail-expiring': [secure.url, ['[CERTIFICATE_EXPIRATION] > 2400h'], { client: { insecure: true } }],
    'ok-tcp': [`tcp://${HOST}:${cache.port}`, ['[BODY] == pat(+PONG*)'], { body: 'PING\r\n' }],
    'fail-tcp': [`tcp://${HOST}:${await refusingPort()}`, CONNECTED],
    'ok-udp': [`udp://${HOST}:${echo.port}`, CONNECTED, { body: 'hello' }],
    'ok-websocket': [`ws://${HOST}:${web.port}`, ['[BODY].n == 1'], { body: 'status' }],
    'ok-a': ask('A', '[BODY] == 192.0.2.1'),
    'fail-a': ask('A', '[BODY] == any(192.0.2.2, 192.0.2.3)'),
    'ok-cname': ask('CNAME', '[BODY] == b.test.'),
    'ok-mx': ask('MX', '[BODY] == pat(mx.*.)'),
    'ok-no-record': ask('AAAA', '[DNS_RCODE] == NOERROR'),
  };
  const endpoints = Object.entries(cases).map(([name, [url, conditions, more]]: any) => ({
    name,
    url,
    conditions,
    ...more,
  }));
  const { tasks } = await gatus({ endpoints });
  expect(await outcomes(tasks, { secrets: { SCHEME: 'http', PAGE: 'page' } })).toEqual(
    Object.fromEntries(Object.keys(cases).map((name) => [name, name.split('-')[0]])),
  );
});

it('makes steps of a suite, which hand values on', async () => {
  const web = await webServer(({ path }, response) => response.end(JSON.stringify({ id: 7, path })));
  const endpoints = [
    endpoint('create item', { url: `${web.url}/[CONTEXT].shop.kind`, store: { itemId: '[BODY].id' } }),
    endpoint('read', {
      url: `${web.url}/[CONTEXT].itemId`,
      conditions: ['[BODY].id == [CONTEXT].itemId'],
      'always-run': true,
    }),
  ];
  const { tasks, notes } = await gatus({ suites: [{ name: 'crud', context: { shop: { kind: 'books' } }, endpoints }] });
  expect(tasks.crud).toMatchObject({ every: '10m', timeout: '20s' });
  expect(await outcomes(tasks)).toEqual({ crud: 'ok' });
  expect(web.requests.map(({ path }) => path)).toEqual(['/books', '/7']);
  expect(notes).toContain('always-run is left out');
});

it('reads anchors and variables, and several files in any order', async () => {
  const sources = {
    'a.yaml': `usual: &usual
  interval: \${EVERY}
  conditions: ["[STATUS] == 200"]
  alerts: [{ type: pagerduty, failure-threshold: 1 }]
endpoints:
  - { <<: *usual, name: api, url: https://\${HOST}/a$$b, headers: { X-Env: \${STAGE:-prod} } }
  - { <<: *usual, name: db, url: "tcp://db.test:\${PORT}", conditions: ["[CONNECTED] == true"] }
`,
    'b.yaml': 'alerting: { pagerduty: { integration-key: $KEY, default-alert: { success-threshold: 5 } } }',
  };
  const bare = await imported('gatus', sources);
  expect(bare.tasks.api).toMatchObject({
    every: '1m',
    http: { url: 'https://${{ secrets.HOST }}/a$b', headers: { 'X-Env': 'prod' } },
    alert: { after: 1, recoverAfter: 5, notify: ['pagerduty'] },
  });
  expect(Object.keys(bare.secrets)).toEqual(['HOST', 'KEY']);
  expect(bare.notes).toMatch(/a.yaml:2: it runs every 1m: .*--var EVERY=/);
  expect(bare.skipped).toEqual([expect.stringMatching(/^a.yaml:7 db: .*--var PORT=/)]);
  expect((await imported('gatus', sources, { only: ['b.yaml', 'a.yaml'] })).files).toEqual(bare.files);

  const given = await imported('gatus', sources, { var: { EVERY: '30s', PORT: '5432', TYPO: '1' } });
  expect(given.tasks.db).toMatchObject({ every: '30s', tcp: { port: 5432 } });
  expect(given.notes).toContain('--var TYPO is not used');
});

it('lists what it cannot carry over, with its line', async () => {
  const { tasks, skipped, notes, files } = await gatus(`endpoints:
  - name: kept
    url: https://a.test/
    client: { dns-resolver: "tcp://192.0.2.1:53" }
    conditions:
      - "[STATUS] == 200"
      - "[DOMAIN_EXPIRATION] > 720h"
  - { name: domain, url: "https://a.test/", conditions: ["[DOMAIN_EXPIRATION] > 720h"] }
  - { name: sctp, url: "sctp://a.test:1", conditions: ["[CONNECTED] == true"] }
  - { name: closed, url: "tcp://a.test:1", conditions: ["[CONNECTED] == false"] }
  - { name: shell, url: "ssh://a.test", ssh: { username: me, password: pw } }
  - { name: silent, url: "udp://a.test:1" }
  - { name: invalid, url: "tcp://a.test:70000" }
  - just text
`);
  expect(Object.keys(tasks)).toEqual(['kept']);
  expect(skipped).toEqual(
    [
      ':8 domain: .*registration',
      ':9 sctp: .*sctp://',
      ':10 closed: .*to fail',
      ':11 shell: .*SSH',
      ':12 silent: .*UDP',
      ':13 invalid: .*port',
      ':14 .*a map',
    ].map((words) => expect.stringMatching(words)),
  );
  expect(notes).toContain('config.yaml:4: client.dns-resolver is left out');
  expect(notes).toContain('config.yaml:7: the condition "[DOMAIN_EXPIRATION] > 720h" is left out');
  expect(files['tasks/gatus.yaml']).toContain('# TODO: client.dns-resolver is left out');
});

it('makes channels of providers, and routes each endpoint as before', async () => {
  const hook = (name) => ({ 'webhook-url': `https://hooks.test/${name}` });
  const { tasks, settings, notes, files } = await gatus({
    alerting: {
      slack: { ...hook('all'), overrides: [{ group: 'db', ...hook('db') }] },
      discord: { ...hook('discord'), title: 'Hey' },
      googlechat: hook('chat'),
      'teams-workflows': hook('teams'),
      telegram: { token: '$T', id: -100, 'topic-id': 4 },
      ntfy: { topic: 'my-alerts' },
      gotify: { 'server-url': 'https://gotify.test/', token: '$T' },
      pushover: { 'application-token': '$T', 'user-key': '$U' },
      twilio: { sid: 'AC1', token: '$T', from: '+1-555-010-0123', to: '+15550100124' },
      email: { host: 'mail.test', port: 465, from: 'a@a.test', password: '$T', to: 'b@a.test, c@a.test' },
      opsgenie: { 'api-key': '$T' },
    },
    endpoints: [
      endpoint('a', {
        group: 'db',
        alerts: [
          { type: 'slack', 'minimum-reminder-interval': '2h' },
          { type: 'email', 'failure-threshold': 9 },
        ],
      }),
      endpoint('b', { alerts: [{ type: 'slack', enabled: false }] }),
      endpoint('c', { alerts: [{ type: 'opsgenie' }] }),
      endpoint('d', { alerts: [{ type: 'telegram', 'provider-override': { id: 5 } }] }),
    ],
  });
  expect(Object.keys(settings.channels)).toHaveLength(12);
  expect(settings.channels).toMatchObject({
    'slack-db': { slack: { url: '${{ secrets.SLACK_DB_URL }}' } },
    twilio: { twilio: { from: '+15550100123' } },
    'telegram-2': { telegram: { chatId: '5', threadId: 4 } },
    ntfy: { ntfy: { topic: '${{ secrets.NTFY_TOPIC }}', priority: 3 } },
    email: { email: { port: 465, username: 'a@a.test', to: ['b@a.test', 'c@a.test'] } },
  });
  expect(tasks['db-a'].alert).toMatchObject({ after: 3, remind: '2h', notify: ['slack-db', 'email'] });
  expect(tasks.b.alert.enabled).toBe(false);
  expect(tasks.d.alert.notify).toEqual(['telegram-2']);
  for (const words of ['opsgenie provider is left out', 'discord.title is left out', 'use the lowest', 'every channel'])
    expect(notes).toContain(words);
  expect(files['watchbill.yaml']).toContain('# TODO: the opsgenie provider');
});

it("sends a custom provider's body with its placeholders filled in", async () => {
  const web = await webServer();
  const body =
    '{"state": "[ALERT_TRIGGERED_OR_RESOLVED]", "what": "[ENDPOINT_GROUP]/[ENDPOINT_NAME]", "text": "{{ as is }}"}';
  const placeholders = { ALERT_TRIGGERED_OR_RESOLVED: { TRIGGERED: 'open' } };
  const custom = { url: `${web.url}/[ENDPOINT_GROUP]`, method: 'POST', body, placeholders };
  const { settings } = await gatus({ alerting: { custom }, endpoints: [endpoint('a')] });
  const send = senderTo(settings.channels.custom);
  await send(message([alert('shop', { tags: { group: 'core' } })]));
  await send(message([resolved('shop', { tags: { group: 'core' } })]));
  expect(web.requests.map((request) => [request.path, JSON.parse(request.body)])).toEqual([
    ['/core', { state: 'open', what: 'core/shop', text: '{{ as is }}' }],
    ['/core', { state: 'RESOLVED', what: 'core/shop', text: '{{ as is }}' }],
  ]);
});

it('keeps maintenance windows', async () => {
  const nightly = {
    'maintenance-windows': [
      { start: '01:00', duration: '30m' },
      { enabled: false, start: '02:00' },
    ],
  };
  const { settings, notes } = await gatus({
    maintenance: { start: '23:00', duration: '1h', timezone: 'Europe/Amsterdam', every: ['Monday', 'Thursday'] },
    endpoints: [
      endpoint('a', nightly),
      endpoint('b', nightly),
      endpoint('c', { 'maintenance-windows': [{ start: 'noon', duration: '1h' }] }),
    ],
  });
  expect(settings.maintenance).toEqual([
    { all: true, start: '23:00', duration: '1h', timezone: 'Europe/Amsterdam', days: ['mon', 'thu'] },
    { tasks: ['a', 'b'], start: '01:00', duration: '30m' },
  ]);
  expect(notes).toContain('a maintenance window is left out');
});

it("reads a ConfigMap, with the lines of the whole file, and a Helm chart's values", async () => {
  const { tasks, skipped } = await imported('gatus', {
    'map.yaml': `kind: ConfigMap
data:
  config.yaml: |
    endpoints:
      - { name: a, url: "https://\${SUB:=\${APP}}.a.test/", conditions: ["[STATUS] == 200"] }
      - { name: odd, url: "sctp://a.test:1" }
`,
    'values.yaml': `b: &b ${JSON.stringify(endpoint('b'))}\nconfig:\n  endpoints:\n    - !!merge <<: *b\n`,
  });
  expect(Object.keys(tasks)).toEqual(['a', 'b']);
  expect(tasks.a.http.url).toBe('https://${{ secrets.APP }}.a.test/');
  expect(skipped).toEqual([expect.stringMatching(/^map.yaml:6 odd/)]);
});

it("keeps the probe's own demand in the place of a condition that is left out", async () => {
  const dns = { 'query-name': 'a.test', 'query-type': 'A' };
  const { tasks } = await gatus({
    endpoints: [
      endpoint('page', { conditions: ['[STATUS] == ${CODE}', '[RESPONSE_TIME] < 500'] }),
      endpoint('name', { url: '192.0.2.1', dns, conditions: ['[DNS_RCODE] == NOERROR', '[BODY] == ${IP}'] }),
      endpoint('port', { url: 'tcp://a.test:22', conditions: ['[STATUS] == 0'] }),
    ],
  });
  expect(Object.values<any>(tasks).map((task) => task.expect)).toEqual([
    ['ms < 500'],
    ['rcode == "NOERROR"'],
    undefined,
  ]);
});

it("verifies the URL's name whatever the Host header says", async () => {
  const { tasks } = await gatus({
    endpoints: [endpoint('a', { url: 'https://a.test:8443/', headers: { Host: 'b.test' } })],
  });
  expect(tasks.a.http.tls).toEqual({ serverName: 'a.test' });
});
