import { expect, it } from 'vitest';
import { PingJudge } from '../../src/engine/heartbeats/verdict.ts';
import { Runner } from '../../src/engine/runner.ts';
import { NameResolver } from '../../src/net/name-resolver.ts';
import { probes } from '../../src/probes/registry.ts';
import { systemClock } from '../../src/time/clock.ts';
import { MINUTE } from '../../src/time/duration.ts';
import { series, T0 } from '../history/support.ts';
import { specs } from '../support/config.ts';
import { replayOf } from './support.ts';

/** Enough that compaction keeps their output. */
const RUNS = 10;
const URL = { url: 'https://example.com/' };
const HOST = { host: 'example.com', port: 443 };
const taskOf = (probe, more = {}) => ({ id: 'a', every: '1m', retry: { times: 0 }, ...probe, ...more });

/** What the kind's own code stores of a made-up response. */
async function stored(task, sample) {
  const [spec] = specs(task);
  const surroundings: any = {
    clock: systemClock,
    resolver: new NameResolver(),
    vault: { reveal: async (value) => ({ value, secrets: new Map() }) },
    standIn: (probe, given) => async (context) => {
      context.scope.enter('wait');
      return probe.simulate(given, sample, context);
    },
  };
  const result = spec.heartbeat
    ? new PingJudge(spec).result({ exitCode: 0, body: '', ...sample }, 0, T0)
    : await new Runner(spec, surroundings).run(MINUTE);
  const { startedAt: _, ...repeated } = result;
  return series(RUNS).map((run) => ({ ...run, ...repeated }));
}

/** A probe, a response, conditions that hold for it, and one on what is not stored. */
const KINDS: Record<string, [any, any, string[], string]> = {
  http: [
    URL,
    { status: 201, cert: { daysLeft: 9, issuer: 'CA' } },
    ['status == 201', 'timing.tls < 1', 'ip == "127.0.0.1"', 'cert.daysLeft < 10 && cert.issuer == "CA"'],
    'cert.names[0] == ""',
  ],
  steps: [[{ name: 'log-in', ...URL }], { steps: { 'log-in': { ms: 7 } } }, ['results["log-in"].ms == 7'], 'url == ""'],
  metrics: [{ ...URL, select: { queue: 'depth' } }, { body: 'depth 7\n' }, ['value.queue == 7'], 'rate.queue < 1'],
  tcp: [{ ...HOST, tls: {} }, {}, ['cert.expiresAt > timestamp("2020-01-01T00:00:00Z")'], 'cert.fingerprint == ""'],
  tls: [HOST, { cert: { daysLeft: 9 } }, ['numbers.daysLeft == 9'], 'size(cert) == 0'],
  dns: [{ name: 'example.com' }, {}, ['rcode == "NOERROR"'], 'flags.aa'],
  ping: [{ host: 'example.com' }, { loss: 50, rtt: 7 }, ['loss == 50', 'rtt.avg == 7'], 'rtt.max < 9'],
  grpc: [HOST, {}, ['health == "SERVING"', 'code == "OK"'], 'message == ""'],
  websocket: [{ url: 'wss://example.com/' }, {}, ['cert.daysLeft > 80'], 'subprotocol == ""'],
  host: [
    { disks: ['/var'], process: { name: 'x' } },
    { memory: { percent: 40 }, disks: { '/var': { percent: 70 } } },
    ['memory.percent == 40', 'disks["/var"].percent == 70', 'running && process.count == 1'],
    'load.avg5 < 1',
  ],
  exec: [{ command: 'true' }, { stdout: 'OK | load=3' }, ['exitCode == 0', 'perf.load == 3'], 'stdout == ""'],
  heartbeat: [{}, { body: '{"rows":3}' }, ['exitCode == 0', 'numbers.rows == 3'], 'json.rows == 3'],
};

it.each(probes.names)('%s gives back what its runs keep', async (kind) => {
  const [spec, sample, holding, unknown] = KINDS[kind];
  const task = (more?) => [taskOf({ [kind]: spec }, kind === 'heartbeat' ? { retry: undefined, ...more } : more)];
  const runs = await stored(task()[0], sample);
  const replayed = async (more) => {
    const { head, undecidedRuns } = await replayOf(task(), task(more), runs);
    return [head.pages, head.warnings, undecidedRuns];
  };
  expect(await replayed({ expect: holding })).toEqual([0, 0, 0]);
  for (const each of holding) expect(await replayed({ warnIf: [each] })).toEqual([0, 1, 0]);
  expect(await replayed({ expect: [unknown] })).toEqual([0, 0, RUNS]);
});

it.each([
  ['http', { status: 404 }, 'status == 404', [1, 0], 0],
  ['exec', { exitCode: 3 }, 'exitCode == 3', [1, 0], 0],
  ['exec', { exitCode: 127 }, 'exitCode == 127', [1, 1], 0],
  ['ping', { loss: 100 }, 'loss <= 100', [1, 0], 0],
  ['dns', { rcode: 'NXDOMAIN' }, 'rcode == "NXDOMAIN"', [1, 1], RUNS],
  ['grpc', { code: 'UNAVAILABLE' }, 'code == "OK"', [1, 1], 0],
])('%s with %j, once an expect reads it: %s', async (kind, sample, condition, pages, undecidedRuns) => {
  const probe = { [kind]: KINDS[kind][0] };
  const runs = await stored(taskOf(probe), sample);
  const result = await replayOf([taskOf(probe)], [taskOf(probe, { expect: [condition] })], runs);
  expect(result).toMatchObject({ pages, undecidedRuns });
});

it("does not pass a run on which the probe's own check comes back unseen", async () => {
  const [probe, expecting] = [{ dns: KINDS['dns'][0] }, { expect: ['rcode == "NOERROR"'] }];
  const runs = await stored(taskOf(probe, expecting), { rcode: 'SERVFAIL' });
  const result = await replayOf([taskOf(probe, expecting)], [taskOf(probe)], runs);
  expect(result).toMatchObject({ pages: [1, 1], undecidedRuns: RUNS });
});
