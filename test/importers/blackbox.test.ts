import { join } from 'node:path';
import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import { decode, encode } from 'dns-packet';
import { HealthImplementation } from 'grpc-health-check';
import { expect, it, onTestFinished } from 'vitest';
import { daemon, serverDirectory } from '../support/daemon.ts';
import { programOrSkip } from '../support/files.ts';
import { privateCa } from '../support/pki.ts';
import { webServer } from '../support/servers.ts';
import { HOST, scripted, tcpServer, udpServer } from '../support/wire.ts';
import { imported, outcomes, probeJob, refusingPort } from './support.ts';

const MODULES = {
  modules: {
    http_2xx: { prober: 'http' },
    icmp: { prober: 'icmp', timeout: '3s', icmp: { ttl: 5, ip_protocol_fallback: false } },
  },
};

async function healthServer(credentials) {
  const server = new grpc.Server();
  new HealthImplementation({ '': 'SERVING', cart: 'NOT_SERVING' }).addToServer(server);
  onTestFinished(() => server.forceShutdown());
  return `${HOST}:${await promisify(server.bindAsync.bind(server))(`${HOST}:0`, credentials)}`;
}

it('gives local targets the same verdicts as blackbox_exporter', async (context) => {
  const program = programOrSkip('prometheus-blackbox-exporter', context);
  const pki = await privateCa();
  const serve = ({ path, method, body, headers }, response) => {
    if (path === '/moved') response.writeHead(302, { location: '/' }).end();
    else if (path === '/loop') response.writeHead(302, { location: '/loop' }).end();
    else if (path === '/private')
      response.writeHead([`Basic ${btoa('me:pw')}`, 'Bearer pw'].includes(headers.authorization) ? 200 : 401).end();
    else response.writeHead(Number(path.slice(1)) || 200, { 'x-mode': 'live' }).end(`v1.2 "ok"\n${method} ${body}`);
  };
  const [web, secure] = [await webServer(serve), await webServer(serve, { tls: pki.tls })];
  const chat = await tcpServer(scripted('motd\r\n220 ready\r\n', (socket) => socket.end('250 done\r\n')));
  const names = await udpServer((bytes, reply) => {
    const query: any = decode(bytes);
    const { name, type } = query.questions[0];
    const data =
      { A: ['192.0.2.1', '192.0.2.2'], MX: [{ preference: 10, exchange: 'mx.test' }], TXT: ['v=1'] }[type] ?? [];
    const answers = name === 'a.test' ? data.map((each) => ({ name, type, ttl: 60, data: each })) : [];
    reply(encode({ ...query, type: 'response', flags: name === 'a.test' ? 0 : 3, answers, additionals: [] }));
  });
  const authority = join(serverDirectory({ 'ca.pem': pki.ca }), 'ca.pem');
  const closed = `${HOST}:${await refusingPort()}`;
  const pair = { cert_chain: Buffer.from(pki.tls.cert), private_key: Buffer.from(pki.tls.key) };
  const plainRpc = await healthServer(grpc.ServerCredentials.createInsecure());
  const secureRpc = await healthServer(grpc.ServerCredentials.createSsl(null, [pair]));

  const pages = ['/', '/204', '/404', '/moved', '/loop', '/private'].map((path) => web.url + path);
  const [both, locked] = [[web.url, secure.url], [`${web.url}/private`]];
  const ports = [`${HOST}:${chat.port}`, closed];
  const http = (settings, targets = [web.url]) => [{ prober: 'http', http: settings }, targets];
  const tcp = (settings, targets = ports) => [{ prober: 'tcp', tcp: settings }, targets];
  const rpc = (settings, targets = [plainRpc]) => [{ prober: 'grpc', grpc: settings }, targets];
  const dns = (settings) => [
    { prober: 'dns', dns: { query_name: 'a.test', query_type: 'A', ...settings } },
    [`${HOST}:${names.port}`],
  ];
  const records = (key, regex, query_type = 'A') =>
    dns({ query_type, validate_answer_rrs: { [`fail_if_${key}_regexp`]: [regex] } });
  const cases: any = [
    http({}, [...pages, secure.url, closed, `${HOST}:${web.port}/bare`]),
    http({ valid_status_codes: [302, 404], follow_redirects: false }, pages),
    http({ fail_if_not_ssl: true, tls_config: { ca_file: authority } }, both),
    http({ fail_if_ssl: true, tls_config: { insecure_skip_verify: true } }, both),
    http({ tls_config: { ca_file: authority, server_name: 'other.test' } }, both),
    http({ tls_config: { ca_file: authority }, headers: { Host: 'other.test' } }, both),
    http({ preferred_ip_protocol: 'ip4', ip_protocol_fallback: false }),
    http({ method: 'POST', body: 'a=1', fail_if_body_not_matches_regexp: ['v\\d\\.\\d "ok"', '(?m)^POST a=1$'] }),
    http({ fail_if_body_matches_regexp: ['GET'] }, [web.url, `${web.url}/204`]),
    http({ basic_auth: { username: 'me', password: 'pw' } }, locked),
    http({ fail_if_header_not_matches: [{ header: 'X-Mode', regexp: '^live$' }] }, pages),
    http({ bearer_token: 'pw', fail_if_header_matches: [{ header: 'X-Mode', regexp: 'live', allow_missing: true }] }, [
      web.url,
      ...locked,
    ]),
    http({ bearer_token: 'pw', fail_if_header_matches: [{ header: 'X-Mode', regexp: 'test' }] }, [web.url, ...locked]),
    tcp({}),
    tcp({ query_response: [{ expect: '^220 ', send: 'HELO' }, { expect: '^250' }] }),
    tcp({ query_response: [{ expect: '^220 ', send: 'HELO' }, { expect: '^550' }] }),
    tcp({ tls: true }, [`${HOST}:${secure.port}`]),
    tcp({ tls: true, tls_config: { ca_file: authority } }, [`${HOST}:${secure.port}`]),
    rpc({ preferred_ip_protocol: 'ip4' }, [plainRpc, closed]),
    rpc({ service: 'cart' }),
    rpc({ service: 'absent' }),
    rpc({ tls: true }, [secureRpc]),
    rpc({ tls: true, tls_config: { insecure_skip_verify: true } }, [secureRpc, plainRpc]),
    dns({ query_type: 'AAAA' }),
    dns({ query_name: 'b.test' }),
    dns({ query_name: 'b.test', valid_rcodes: ['NXDOMAIN'] }),
    ...['matches', 'all_match', 'not_matches', 'none_matches'].flatMap((key) => [
      ...['^a\\.test\\.\t60\tIN\tA\t192', '2\\.1$', 'absent'].map((regex) => records(key, regex)),
      records(key, '.*', 'AAAA'),
    ]),
    records('not_matches', '\tMX\t10 mx\\.test\\.$', 'MX'),
    records('not_matches', '\tTXT\t"v=1"$', 'TXT'),
  ];
  const modules = { modules: Object.fromEntries(cases.map(([module], i) => [`m${i}`, module])) };
  const jobs = cases.map(([, targets], i) => probeJob(`m${i}`, `m${i}`, targets));
  const { tasks, secrets, skipped } = await imported('blackbox', {
    'blackbox.yml': modules,
    'prometheus.yml': { scrape_configs: jobs },
  });
  expect(skipped).toEqual([]);
  const values = Object.entries(secrets).map(([name, from]) => [name, from.includes('ca.pem') ? pki.ca : 'pw']);
  const ours = await outcomes(tasks, { secrets: Object.fromEntries(values) });

  const cwd = serverDirectory({ 'blackbox.yml': modules });
  const listening = /Listening on.*address=(\S+)\s/;
  const { log } = await daemon(program, ['--config.file=blackbox.yml', `--web.listen-address=${HOST}:0`], {
    cwd,
    ready: listening,
  });
  const exporter = listening.exec(log())?.[1];
  const theirs = {};
  for (const { id, name, tags } of Object.values<any>(tasks)) {
    const query = new URLSearchParams({ module: tags.job, target: name });
    const page = await (await fetch(`http://${exporter}/probe?${query.toString()}`)).text();
    theirs[id] = /^probe_success 1$/m.test(page) ? 'ok' : 'fail';
  }
  expect(ours).toEqual(theirs);
  for (const verdict of ['ok', 'fail'])
    expect(Object.values(theirs).filter((each) => each === verdict).length).toBeGreaterThan(25);
});

it('works out intervals and timeouts as Prometheus and the exporter do, with the files in either order', async () => {
  const scrape_configs = [
    { job_name: 'node', static_configs: [{ targets: ['a.test:9100'] }] },
    probeJob('blackbox-web', 'http_2xx', ['https://a.test/']),
    probeJob('quick', 'http_2xx', ['b.test'], { scrape_interval: '5s' }),
    probeJob('ping', 'icmp', ['c.test']),
  ];
  const sources = { 'a.yml': MODULES, 'b.yml': { global: { scrape_interval: '30s' }, scrape_configs } };
  const { tasks, files, notes } = await imported('blackbox', sources);
  expect(tasks).toMatchObject({
    'web-a.test': { every: '30s', timeout: '9.5s', retry: { times: 0 }, tags: { job: 'blackbox-web' } },
    'quick-b.test': { every: '5s', timeout: '4.5s', http: { url: 'http://b.test' } },
    'ping-c.test': { timeout: '3s', ping: { host: 'c.test', count: 1, ipFamily: 6 } },
  });
  expect(Object.keys(tasks)).toHaveLength(3);
  expect(notes).toMatch(/a.yml:8: \S*icmp.ttl is left out/);
  expect((await imported('blackbox', { 'a.yml': sources['b.yml'], 'b.yml': MODULES })).files).toEqual(files);
});

it('relabels targets, also those of file_sd, and lists those that it cannot have', async () => {
  const relabel_configs = [
    { source_labels: ['env'], regex: 'dev', action: 'drop' },
    {
      source_labels: ['__address__'],
      regex: '(?P<host>.*)\\|(.*)',
      target_label: '__param_target',
      replacement: '${host}',
    },
    { source_labels: ['__address__'], regex: '.*\\|(.*)', target_label: '__param_module' },
    { source_labels: ['env', 'job'], separator: '/', target_label: 'scope', action: 'uppercase' },
    { regex: '__x_(.+)', action: 'labelmap' },
    { regex: 'env', action: 'labeldrop' },
  ];
  const job = probeJob('all', 'http_2xx', ['d.test|nothing', 'no-bar'], {
    relabel_configs,
    file_sd_configs: [{ files: ['sd/*.json', '/in/a/container/more.yml', 'lost.json'] }],
    consul_sd_configs: [{ server: 'consul.test' }],
  });
  const sources = {
    'blackbox.yml': MODULES,
    'prometheus.yml': { scrape_configs: [job] },
    'sd/a.json': JSON.stringify([
      { targets: ['a.test|icmp', 'a.test|icmp'], labels: { env: 'prod', __x_team: 'web' } },
      { targets: ['b.test|icmp'], labels: { env: 'dev' } },
    ]),
    'more.yml': [
      { targets: ['192.0.2.1|http_2xx'], labels: { __param_hostname: 'c.test', __scrape_interval__: '2m' } },
    ],
  };
  const { tasks, skipped } = await imported('blackbox', sources, {
    only: ['blackbox.yml', 'prometheus.yml', 'more.yml'],
  });
  expect(tasks['all-a.test'].tags).toEqual({ job: 'all', scope: 'PROD/ALL', team: 'web' });
  expect(tasks['all-192.0.2.1']).toMatchObject({ every: '2m', http: { headers: { Host: 'c.test' } } });
  expect(skipped).toEqual(
    ['consul_sd_configs', 'lost.json', 'module nothing', 'no __param_target', 'a.json:1 .*twice', 'drops it'].map(
      (words) => expect.stringMatching(words),
    ),
  );
});

it('reads a ConfigMap and the values of a Helm chart', async () => {
  const data = { 'prometheus.yml': JSON.stringify({ scrape_configs: [probeJob('web', 'http_2xx', ['a.test'])] }) };
  const { tasks } = await imported('blackbox', { 'a.yml': { config: MODULES }, 'b.yml': { kind: 'ConfigMap', data } });
  expect(Object.keys(tasks)).toEqual(['web-a.test']);
});

it('sends what a module gives as !!binary, and shows no credential of a target with no scheme', async () => {
  const jobs = [probeJob('db', 'sql', ['a.test:5432']), probeJob('web', 'absent', ['me:leak@a.test'])];
  const { tasks, skipped } = await imported('blackbox', {
    'a.yml':
      'modules: { sql: { prober: tcp, tcp: { query_response: [{ send: !!binary AAj/ }, { expect_bytes: S }] } } }',
    'b.yml': { scrape_configs: jobs },
  });
  expect(tasks['db-a.test-5432'].tcp.dialogue).toEqual([{ sendHex: '0008ff0a' }, { expect: 'S' }]);
  expect(skipped).toEqual([expect.stringContaining(' me:[hidden]@a.test: ')]);
});

it('asks for the file that is missing', async () => {
  await expect(imported('blackbox', { 'a.yml': MODULES })).rejects.toThrow('name the prometheus.yml');
  await expect(imported('blackbox', { 'a.yml': { scrape_configs: [] } })).rejects.toThrow('name blackbox.yml');
});
