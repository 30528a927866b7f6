import { MiB } from '../../src/text/size.ts';
import { PROMPTLY } from '../support/config.ts';
import { hooks, task as httpTask } from '../support/simulation.ts';

export const GiB = 1024 * MiB;

/** Tasks tell `team`, and the engine tells `ops`. */
export const settingsWith = (monitors?, more = {}): any => ({
  channels: hooks('team', 'ops', 'devs'),
  alerts: { ...PROMPTLY.alerts, default: ['team'], engine: ['ops'] },
  monitors,
  ...more,
});

export const vitals = ({ heap = 10, free = 50 * GiB, size = 100 * GiB } = {}) => ({
  heap: { thread: 'main', used: heap * 10 * MiB, limit: 1000 * MiB },
  disk: { path: '/data', free, size },
});

/** Every message, as "channel: task monitor how", or "channel: notice". */
export const heard = (sim) =>
  sim.messages.flatMap(({ channel, alerts }) =>
    alerts.length === 0
      ? `${channel}: notice`
      : alerts.map(
          ({ task, monitor, resolution, severity }) =>
            `${channel}: ${[task, monitor, resolution ?? severity].filter(Boolean).join(' ')}`,
        ),
  );

export const holds = (sim) =>
  sim.parts.monitors.firing().map(({ task, monitor, held }) => `${task ?? 'worker'} ${monitor} ${held?.by ?? 'sent'}`);

/** Makes the runs of a task, or with "*" of all, report that they began so many milliseconds later. */
export function startLate(sim, delays) {
  const { engine } = sim.parts;
  const onRuns = engine.onRuns.bind(engine);
  engine.onRuns = (runs) =>
    onRuns(runs.map((run) => ({ ...run, startedAt: run.startedAt + (delays[run.task] ?? delays['*'] ?? 0) })));
  return delays;
}

export const pipeline = (id, more = {}) => ({ id, every: '1d', heartbeat: {}, ...more });
export const tolerant = (id, more = {}) => pipeline(id, { expect: ['size(exceptions) < 5'], ...more });
export const report = (sim, id, exceptions) => sim.ping(id, 0, { body: JSON.stringify({ exceptions }) });

export const many = (count, more = {}) =>
  httpTask('t${{ matrix.n }}', { matrix: { n: Array.from({ length: count }, (_, i) => i) }, ...more });

export function loseThread(sim) {
  const { shard, engine } = sim.parts;
  shard.update({ commit: null, start: [], stop: shard.holdings().map(([id]) => id) });
  engine.onLoss(() => true, 'its probe thread hung for 15 seconds');
}
