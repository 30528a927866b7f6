import { spawnSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { taskMetrics } from '../../src/telemetry/metrics/tasks.ts';
import { RunMeter } from '../../src/telemetry/run-meter.ts';
import { runtime } from '../support/cli.ts';
import { daemon, serverDirectory } from '../support/daemon.ts';
import { programOrSkip, repository } from '../support/files.ts';
import { privateCa } from '../support/pki.ts';
import { closedPort, receiver, reply, target, webServer } from '../support/servers.ts';
import { simulate, task } from '../support/simulation.ts';

const ODD = 'a "b" \\n {c} é\nd';

const textOf = async (running, query = '') => (await running.request(`/metrics${query}`)).text();

it('passes promtool, and gives a real Prometheus the results of tasks with odd names', async (context) => {
  const [promtool, prometheus] = ['promtool', 'prometheus'].map((name) => programOrSkip(name, context));
  const [web, { ca, tls }] = [await target(), await privateCa()];
  const secure = await webServer(undefined, { tls });
  web.statuses['/down'] = 500;
  const tags = { 'a-b': 'x', 'a.b': 'x', teamName: ODD, ключ: 'y', env: 'prod' };
  const tasks = [
    web.task('odd', { name: ODD, tags, http: { url: secure.url, tls: { ca } }, record: { code: 'status' } }),
    web.task('down', { retry: { times: 0 } }),
    web.task('off', { enabled: false }),
  ];
  const { directory, first } = repository({ 'tasks/a.yaml': tasks });
  const running = await runtime(directory);
  await expect.poll(() => textOf(running)).toMatch(/task_up\{task="down"\} 0\n.*task_up\{task="odd"\} 1/);
  await running.post('/engine/sample');
  const checked = spawnSync(promtool, ['check', 'metrics'], { input: await textOf(running), encoding: 'utf8' });
  expect(checked).toMatchObject({ status: 0, stderr: '' });

  const scrape = {
    job_name: 'watchbill',
    scrape_interval: '1s',
    authorization: { credentials: 'test-token' },
    static_configs: [{ targets: [new URL(running.url).host] }],
  };
  const address = `127.0.0.1:${await closedPort()}`;
  const cwd = serverDirectory({ 'prometheus.yml': { scrape_configs: [scrape] } });
  const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  await daemon(prometheus, args, { cwd, ready: /ready to receive/, stopWith: 'SIGKILL' });
  const ask = async (query) =>
    (await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)).json()).data.result;
  const values = async (query) => (await ask(query)).map(({ value }) => Number(value[1]));
  await expect.poll(() => values('up')).toEqual([1]);

  const [{ metric }] = await ask('watchbill_task_info{task="odd"}');
  expect(metric).toMatchObject({ name: ODD, tag_a_b: 'x', tag_team_name: ODD, tag_env: 'prod' });
  const expected = {
    'watchbill_task_number{name="code"}': [200],
    watchbill_task_certificate_expiry_timestamp_seconds: [Date.parse(new X509Certificate(tls.cert).validTo) / 1000],
    'watchbill_task_health{task="off",health="disabled"}': [1],
    'watchbill_task_up{task="off"}': [],
    'watchbill_task_failures_total{task="off"}': [0],
    [`watchbill_revision_info{commit="${first}"}`]: [1],
    'watchbill_events_total{kind="revision.applied"}': [1],
    watchbill_reload_duration_seconds_count: [1],
    'watchbill_tasks{health="down"}': [1],
    'watchbill_monitors_firing{monitor="delay"}': [0, 0],
    'count(watchbill_heap_used_bytes > 0)': [8],
  };
  for (const [query, wanted] of Object.entries(expected)) expect([query, await values(query)]).toEqual([query, wanted]);
  for (const query of [
    'watchbill_task_runs_total{task="down",outcome="fail"}',
    'watchbill_task_failures_total{task="down"}',
    'watchbill_task_last_duration_seconds{task="odd"} < 1',
    'abs(time() - watchbill_task_last_run_timestamp_seconds{task="odd"}) < 60',
    'abs(time() - watchbill_job_last_success_timestamp_seconds{name="sample"}) < 70',
    'abs(time() - process_start_time_seconds) < 60',
    'histogram_quantile(0.5, watchbill_run_duration_seconds_bucket) < 1',
    'process_cpu_seconds_total < 60',
  ])
    expect([query, (await values(query))[0] > 0]).toEqual([query, true]);
});

it('serves samples and metrics, which follow a commit and outlast a crash', async () => {
  const [web, hook] = [await target(), await receiver()];
  hook.handler = reply(503);
  web.statuses['/b'] = 500;
  const [a, b] = [
    web.task('a', { tags: { env: 'prod' } }),
    web.task('b', { retry: { times: 0 }, alert: { after: 1 } }),
  ];
  const { directory, commit } = repository({ 'tasks/a.yaml': [a, b], 'watchbill.yaml': hook.settings });
  const running = await runtime(directory, { args: ['--poll', '100ms'] });
  await expect.poll(() => textOf(running)).toMatch(/watchbill_outbox_pending\{channel="team"\} 1/);
  await expect.poll(() => textOf(running)).toMatch(/watchbill_run_delay_seconds_count [1-9]/);

  expect((await fetch(`${running.url}/metrics`)).status).toBe(401);
  const encodingFor = async (accepted) =>
    (await running.request('/metrics', { headers: { 'accept-encoding': accepted } })).headers.get('content-encoding');
  expect(await Promise.all(['gzip', 'identity', 'gzip;q=0'].map(encodingFor))).toEqual(['gzip', null, null]);
  expect(await textOf(running, '?tasks=false')).not.toMatch(/watchbill_task_/);
  const picked = await textOf(running, '?engine=false&tag=env=prod');
  expect(picked).toMatch(/task="a"/);
  expect(picked).not.toMatch(/task="b"|process_/);
  for (const query of ['?tag=env', '?task=false']) expect((await running.request(`/metrics${query}`)).status).toBe(400);

  // Every thread stalls.
  running.child.kill('SIGSTOP');
  await sleep(500);
  running.child.kill('SIGCONT');
  await running.applied(commit({ 'tasks/a.yaml': [a] }));
  const left = await textOf(running);
  expect(left).toMatch(/task="a"/);
  expect(left).not.toMatch(/task="b"/);

  const sample = (await running.cli('engine', '--now', '--format', 'json')).json();
  expect(sample.threads.map(({ name }) => name)).toEqual(['main', 'load', 'probe-1', 'store']);
  expect(await running.get('/engine')).toMatchObject({
    worker: 'local',
    restarts: 0,
    lastReloadMs: expect.any(Number),
  });
  const whole = async (from) => {
    await from.post('/engine/sample');
    return (await from.get('/engine/series?from=1h&step=10000d')).points.at(-1);
  };
  await expect.poll(async () => (await whole(running)).reloads).toBe(2);
  const mayBeZero = /^(noVerdict|delay|waiting|restarts|crashes|load|host|network)/;
  const lacking = (point) =>
    Object.entries(point).filter(([name, value]) => !value && !(value === 0 && mayBeZero.test(name)));
  // A reading of the host that is slow is left out of its sample.
  await expect.poll(async () => (process.platform === 'linux' ? lacking(await whole(running)) : [])).toEqual([]);
  const stored = await whole(running);
  expect(stored.successRate).toBe(stored.passed / (stored.passed + stored.failed));
  expect(Math.min(stored.mainLoopMax, stored.probeLoopMax)).toBeGreaterThan(300);

  const again = await running.restart('SIGKILL');
  await expect.poll(() => whole(again)).toMatchObject({ crashes: 1, reloads: 3 });
  expect((await again.cli('engine')).stdout).toMatch(/after 1 restart and 1 crash\n[^]*\nprobe-1 +[\d.]+[KM]iB/);
});

it('lets the event loop turn while it writes the series of many tasks', async () => {
  const { roster } = simulate(Array.from({ length: 1200 }, (_, i) => task(`t${i}`)));
  const linesByTurn = [0];
  const counting = () => (linesByTurn.push(0), (turn = setImmediate(counting)));
  let turn = setImmediate(counting);
  let text = '';
  for await (const slice of taskMetrics(roster.tasks(), {}, new RunMeter())) {
    linesByTurn[linesByTurn.length - 1] += slice.split('\n').length;
    text += slice;
  }
  clearImmediate(turn);
  expect(Math.max(...linesByTurn)).toBeLessThan(600);
  expect(text.match(/^watchbill_task_info/gm)).toHaveLength(1200);
  expect(text.match(/^# TYPE watchbill_task_info/gm)).toHaveLength(1);
});
