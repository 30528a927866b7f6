import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { programOrSkip, scratch } from '../support/files.ts';
import { closedPort } from '../support/servers.ts';
import { answer, standIn } from './stand-ins.ts';
import { alert, DETAILS, digest, HOSTILE, message, notice, refusalOf, resolved, senderTo, storm } from './support.ts';

async function pagerduty(spec = {}) {
  const service = await standIn('pagerduty', spec);
  const events = () => service.taken.splice(0).map(({ json }) => `${json.event_action} ${json.dedup_key}`);
  return Object.assign(service, { events });
}

describe('pagerduty', () => {
  it('gets an event for each alert, triggers first, and only the last word on each', async () => {
    const service = await pagerduty();
    await service.send(message([resolved('a'), alert('b'), alert('c'), resolved('c')]));
    expect(service.events()).toEqual(['trigger b-1', 'resolve a-1', 'resolve c-1']);
  });

  it('gets the facts of an alert, and only links that it takes', async () => {
    const service = await pagerduty({ template: '{{ alerts[0].owner }}:\n{{ text }}' });
    const { json } = await service.deliver(
      message([alert('a'), alert('b', { ...DETAILS, runbook: 'ask Bob', severity: 'warning' })]),
    );
    expect(json).toMatchObject({
      links: [{ href: DETAILS.link }],
      payload: {
        summary: 'alice: CRITICAL: b is down: status is 503',
        source: 'b',
        severity: 'warning',
        custom_details: { text: expect.stringContaining('Runbook: ask Bob') },
      },
    });
  });

  it('gets a storm as one incident, and still the end of an alert that it knows by itself', async () => {
    const service = await pagerduty();
    await service.send(storm());
    await service.send(digest([resolved('a', { inDigest: true }), resolved('b')], 7));
    await service.send(digest([resolved('c', { inDigest: true }), resolved('d')], 0));
    expect(service.events()).toEqual(['trigger storm-1', 'resolve b-1', 'resolve storm-1', 'resolve d-1']);
  });

  it('gets news from a digest under the key of an alert that it knows by itself', async () => {
    const service = await pagerduty();
    await service.send(digest([alert('a'), alert('b', { inDigest: true })], 1));
    expect(service.events()).toEqual(['trigger storm-1', 'trigger a-1']);
    await service.send(digest([alert('c')], 1));
    expect(service.events()).toEqual(['trigger c-1']);
  });

  it('gets the end of an incident whose alert eases and then joins a storm', async () => {
    const service = await pagerduty();
    await service.send(digest([resolved('a', { resolution: 'eased' }), alert('a', { inDigest: true })], 1));
    expect(service.events()).toEqual(['trigger storm-1', 'resolve a-1']);
  });

  it('gets a notice under its id, and long keys that stay apart', async () => {
    const [service, sent, key] = [await pagerduty(), notice(), 'k'.repeat(300)];
    await service.send(sent);
    expect(service.events()).toEqual([`trigger ${sent.id}`]);
    await service.send(message([alert('a', { key: `${key}1` }), alert('b', { key: `${key}2` })]));
    await service.send(message([resolved('a', { key: `${key}1` })]));
    const [first, second, end] = service.events();
    expect([first === second, end]).toEqual([false, first?.replace('trigger', 'resolve')]);
  });

  it('gets all of a message that is larger than its rate limit', async () => {
    const service = await pagerduty();
    service.handler = (request, response) =>
      (service.taken.length < 2 ? service.accept : answer(429))(request, response);
    const sent = message(['a', 'b', 'c'].map((task) => alert(task)));
    expect(await refusalOf(service.send(sent))).toMatchObject({ affectsChannel: true });
    expect(service.events()).toEqual(['trigger a-1', 'trigger b-1']);
    await service.send(sent);
    expect(service.events()).toEqual(['trigger c-1']);
  });
});

async function alertmanager(context, spec = {}) {
  const program = programOrSkip('prometheus-alertmanager', context);
  const directory = scratch({ 'config.yaml': { route: { receiver: 'nobody' }, receivers: [{ name: 'nobody' }] } });
  const address = `127.0.0.1:${await closedPort()}`;
  const flags = [`--config.file=${join(directory, 'config.yaml')}`, `--storage.path=${directory}`];
  const child = spawn(program, [...flags, `--web.listen-address=${address}`, '--cluster.listen-address='], {
    stdio: 'ignore',
  });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  const url = `http://${address}`;
  const active = async (): Promise<any> => (await fetch(`${url}/api/v2/alerts`)).json();
  await expect.poll(active).toEqual([]);
  const firing = async () => (await active()).map(({ labels }) => `${labels.alertname} ${labels.severity}`).toSorted();
  return { url, active, firing, send: senderTo({ alertmanager: { url, ...spec } }) };
}

describe('a real Alertmanager', () => {
  it('follows an alert through a change of severity, a rename and its end', async (context) => {
    const { send, firing } = await alertmanager(context);
    const steps: [any[], string[]][] = [
      [[alert('a', { severity: 'warning' })], ['a warning']],
      [[alert('a')], ['a critical']],
      [[alert('a', { repeat: 'refresh' })], ['a critical']],
      [[alert('b', { key: 'a-1' })], ['b critical']],
      [[resolved('b', { key: 'a-1' }), alert('b')], ['b critical']],
      [[resolved('c', { key: 'b-1', resolvedAt: '2019-01-01T00:00:00.000Z' })], []],
    ];
    for (const [alerts, expected] of steps) {
      await send(message(alerts));
      expect(await firing()).toEqual(expected);
    }
  });

  it("keeps a monitor's alert apart from its task's own", async (context) => {
    const { send, firing } = await alertmanager(context);
    const ofMonitor = (monitor) => ({ monitor, key: `a:${monitor}-1` });
    await send(message([alert('a'), alert('a', ofMonitor('mismatch')), alert('a', ofMonitor('conflict'))]));
    await send(message([resolved('a', ofMonitor('conflict'))]));
    expect(await firing()).toEqual(['a critical', 'a:mismatch critical']);
  });

  it('takes any tag, text and link, and lets alerts and notices expire', async (context) => {
    const { send, active } = await alertmanager(context, { template: 'See: {{ text }}' });
    const tags = { 'a.b': '1', 'a-b': '2', '9x': '3', severity: 'low', __name__: '4', 团队: '五' };
    await send(
      message([
        alert('a', { reason: HOSTILE, tags, link: 'not a link', drill: 'd1', since: '2999-01-01T00:00:00.000Z' }),
      ]),
    );
    await send(notice('Hello'));
    const all = await active();
    const [ofTask, ofNotice] = ['a', 'WatchbillNotice'].map((name) =>
      all.find(({ labels }) => labels.alertname === name),
    );
    expect(ofTask.labels).toEqual({
      alertname: 'a',
      task: 'a',
      severity: 'critical',
      drill: 'true',
      a_b: '2',
      a_b_: '1',
      tag_9x: '3',
      tag_severity: 'low',
      tag___name__: '4',
      tag___: '五',
    });
    expect(ofNotice.annotations).toEqual({ summary: 'Hello', description: 'See: Hello' });
    for (const { endsAt } of all) expect(Date.parse(endsAt)).toBeLessThanOrEqual(Date.now() + 15 * 60_000);
  });

  it('gets every alert of a storm, and refuses a wrong path', async (context) => {
    const { url, send, active } = await alertmanager(context);
    await send(storm());
    expect(await active()).toHaveLength(5000);
    const refusal = await refusalOf(senderTo({ alertmanager: { url: `${url}/wrong` } })());
    expect(refusal).toMatchObject({
      message: expect.stringContaining('Alertmanager answered 404'),
      affectsChannel: true,
    });
  });
});
