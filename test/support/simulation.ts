import { expect } from 'vitest';
import { Notices } from '../../src/alerts/notices.ts';
import { Outbox } from '../../src/alerts/outbox.ts';
import { revisionOf } from '../../src/config/revision.ts';
import { Check } from '../../src/engine/check.ts';
import { Engine } from '../../src/engine/engine.ts';
import { Events } from '../../src/engine/events.ts';
import { pingKeyOf } from '../../src/engine/heartbeats/keys.ts';
import { applyRevision } from '../../src/engine/revisions/apply.ts';
import { Shard } from '../../src/engine/shard/shard.ts';
import { Monitors } from '../../src/monitors/monitors.ts';
import { brokenTask, Failure } from '../../src/net/failure.ts';
import { NameResolver } from '../../src/net/name-resolver.ts';
import { Jobs } from '../../src/runtime/jobs.ts';
import { tenureAfter } from '../../src/runtime/tenure.ts';
import { FakeClock, quietLog } from './clock.ts';
import { load, PROMPTLY } from './config.ts';

// Loading code takes real time, in which a fake clock would race ahead.
await new Check({ holder: { http: {} } } as any, {} as any).load();

export const task = (id, more = {}) => ({
  id,
  every: '10s',
  timeout: '1s',
  retry: { times: 0 },
  http: { url: `http://target/${id}` },
  ...more,
});

export const hooks = (...names) =>
  Object.fromEntries(names.map((name) => [name, { webhook: { url: `http://hook/${name}` } }]));

export const cronTask = (id, cron, more = {}) => task(id, { every: undefined, cron, ...more });

/**
 * The engine and a shard, joined as the runtime joins them, on a fake clock. A target answers as `answers` says for its
 * path: a status, "hang", "refuse", "broken", or { status, ms }. `real` gives real surroundings instead.
 */
export function simulate(tasks, { settings = {}, mostRuns = 1000, start, real, isOutOfDescriptors }: any = {}) {
  const clock = real?.clock ?? new FakeClock(start);
  const stored = { tasks: new Map(), states: new Map(), pending: new Map(), facts: {} as any };
  const [runs, events, messages, attempts]: any[][] = [[], [], [], []];
  const answers: any = {};
  /** `vitals` are what the monitors read. `lag` makes each timer of a shard late, as on a busy thread. */
  const machine: any = { vitals: undefined, lag: 0 };
  const shardClock = {
    now: () => clock.now(),
    monotonic: () => clock.monotonic(),
    asleep: () => clock.asleep(),
    after: (ms, callback) => clock.after(ms + machine.lag, callback),
  };
  const journal = {
    addRun: (run) => runs.push(run),
    addEvent: (event) => events.push(event),
    putTask: (record) => stored.tasks.set(record.id, structuredClone(record)),
    putState: (id, state) => stored.states.set(id, structuredClone(state)),
    endVerdict() {},
    removeTask: (id) => stored.tasks.delete(id),
    putFacts: (facts) => Object.assign(stored.facts, structuredClone(facts)),
    addDelivery: (pending) => stored.pending.set(pending.sequence, structuredClone(pending)),
    removeDelivery: (sequence) => stored.pending.delete(sequence),
    flush: async () => {},
  };
  /** A channel is known by the path of its URL. `answers` under "to NAME" can refuse it. */
  const send = async (channel, message, to) => {
    const name = new URL(Object.values<any>(channel)[0].url ?? 'http://hook/other').pathname.slice(1);
    if (answers[`to ${name}`]) throw new Error('refused');
    messages.push({ channel: name, to, at: clock.now(), ...message });
    return [];
  };
  const standIn = (probe, spec) => async (context) => {
    const path = new URL(spec.url).pathname.slice(1);
    const answer = answers[path] ?? answers['*'] ?? 200;
    attempts.push({
      path,
      at: clock.now(),
      real: clock.steady + clock.slept,
      ...context.run,
      remaining: context.run.remaining(),
    });
    await new Promise(
      (resolve) => answer === 'hang' || context.scope.onClose(clock.after(answer.ms ?? 5, () => resolve(0))),
    );
    if (answer === 'refuse') throw new Failure('target', 'transient', 'connection refused');
    if (answer === 'broken') throw brokenTask('secret X is not set');
    return probe.simulate(spec, { status: typeof answer === 'number' ? answer : answer.status }, context);
  };

  function boot() {
    let isAlive = true;
    // Calls between threads arrive in order, and never in the caller's own turn.
    const later = (call) => Promise.resolve().then(() => isAlive && call());
    const surroundings: any = real ?? {
      clock: shardClock,
      standIn,
      resolver: new NameResolver(),
      vault: { reveal: async (value) => ({ value, secrets: new Map() }) },
    };
    const newShard = (): Shard =>
      new Shard(
        surroundings,
        {
          onRun: (run) => later(() => engine.onRuns([run])),
          onTick() {},
          claim: (claim) => later(() => engine.recorder.claim([claim])),
        },
        mostRuns,
      );
    const shard = newShard();
    /** Further owners. As in the pool, they are asked what they hold and told what to stop. */
    const others: Shard[] = [];
    const addShard = () => others[others.push(newShard()) - 1];
    const owners: any = {
      update: (update) =>
        later(() => {
          shard.update(update);
          for (const other of others) other.update({ ...update, start: [] });
        }),
      trigger: (ids) => later(() => shard.trigger(ids)),
      holdings: () => later(() => [shard, ...others].flatMap((each) => each.holdings())),
      get load() {
        return shard.load();
      },
    };
    const noted = new Events(clock, quietLog, journal);
    const shared = { clock, log: quietLog, events: noted, journal, settings: () => engine.roster.settings };
    const outbox = new Outbox({
      ...shared,
      send,
      affectedBy: (id) => engine.alerter.affectedBy(id),
      onDrillMessage: (...news) => engine.drills.onMessage(...news),
      onTrouble: (channel, reason) => notices.onChannelTrouble(channel, reason),
    });
    const notices: Notices = new Notices({ ...shared, outbox }, stored.facts.announced);
    const engine: Engine = new Engine({
      clock,
      log: quietLog,
      events: noted,
      journal,
      outbox,
      notices,
      owners,
      isOutOfDescriptors,
    });
    const lastRunOf = (id) =>
      runsOf(id).reduce((last, run) => (last?.scheduledAt > run.scheduledAt ? last : run), undefined);
    const kept = [...stored.tasks].map(([id, record]) => ({
      record,
      state: stored.states.get(id),
      lastRun: lastRunOf(id),
    }));
    engine.roster.restore(current?.engine.roster.settings ?? {}, null, structuredClone(kept));
    engine.alerter.silences.all = stored.facts.silences ?? [];
    engine.drills.all = structuredClone(stored.facts.drills ?? []);
    outbox.resume(structuredClone([...stored.pending.values()]), stored.facts.storms);
    const tenure = (stored.facts.tenure = tenureAfter(stored.facts.tenure, clock.now()));
    const [pool, jobs] = [{ onBug: [], isTicking: true }, new Jobs(clock, quietLog)];
    const facts = structuredClone(stored.facts);
    const monitors = new Monitors(
      { ...shared, engine, outbox, tenure, facts, pool, jobs, worker: 'local' },
      () => machine.vitals,
    );
    const begin = () => {
      engine.start();
      monitors.start();
    };
    const kill = () => {
      isAlive = false;
      clock.timers.clear();
    };
    return { engine, shard, addShard, monitors, pool, jobs, begin, kill, events: noted };
  }

  const runsOf = (id) => runs.filter((run) => run.task === id);
  const apply = (next, [commit = null, author]: any = []) => {
    const config = load(next, { channels: hooks('team'), ...PROMPTLY, ...settings });
    expect(config.findings).toEqual([]);
    applyRevision(current.engine.roster, revisionOf(config), commit, author);
  };
  let current;
  current = boot();
  apply(tasks);
  current.begin();

  async function crash(downtime = 0) {
    await clock.flow(0);
    current.kill();
    clock.stall(downtime);
    current = boot();
    current.begin();
    await clock.flow(0);
  }

  return {
    clock,
    answers,
    machine,
    runs,
    events,
    messages,
    attempts,
    stored,
    apply,
    runsOf,
    get parts() {
      return current;
    },
    get roster() {
      return current.engine.roster;
    },
    task: (id) => current.engine.roster.task(id),
    keyOf: (id) => pingKeyOf(current.engine.roster.task(id)),
    /** `signal` is "start", or an exit code. */
    ping(id, signal: any = 0, { body = '', run, ms }: any = {}) {
      const { heartbeats, roster } = current.engine;
      const ping = signal === 'start' ? undefined : { exitCode: signal, body, claimsJson: false };
      return heartbeats.receive(heartbeats.find(pingKeyOf(roster.task(id))), { ping, run, ms });
    },
    flow: (ms) => clock.flow(ms),
    outcomes: (id) => runsOf(id).map(({ outcome }) => outcome),
    hits: (path) => attempts.filter((each) => each.path === path),
    said: () =>
      messages
        .flatMap(({ alerts }) => alerts)
        .map(({ task: id, monitor, resolution, severity }) =>
          [id, monitor, resolution ?? severity].filter(Boolean).join(' '),
        ),
    notices: () => messages.filter(({ kind }) => kind === 'notice').map(({ text }) => text),
    /** As by kill -9, with everything that the journal was given stored. */
    crash,
    /** As abrupt as a crash, but on record as a stop, so that the restart monitor has nothing to say. */
    async restart(downtime = 0, newMostRuns = mostRuns) {
      mostRuns = newMostRuns;
      stored.facts.tenure = { ...stored.facts.tenure, stoppedAt: clock.now() };
      await crash(downtime);
    },
  };
}
