import fastify from 'fastify';
import { expect } from 'vitest';
import { Notices } from '../../src/alerts/notices.ts';
import { Events } from '../../src/engine/events.ts';
import { runId } from '../../src/engine/run.ts';
import { NameResolver } from '../../src/net/name-resolver.ts';
import { Results } from '../../src/results/results.ts';
import { Jobs } from '../../src/runtime/jobs.ts';
import { readStore } from '../../src/runtime/open-store.ts';
import { Vault } from '../../src/secrets/vault.ts';
import { resultRoutes } from '../../src/server/results.ts';
import { Journal } from '../../src/store/journal.ts';
import { Store } from '../../src/store/store.ts';
import { WaryClock } from '../../src/time/wary-clock.ts';
import { FakeClock } from '../support/clock.ts';
import { load, minimal } from '../support/config.ts';
import { database } from '../support/database.ts';
import { webServer } from '../support/servers.ts';

const REQUEST_DEADLINE = 30_000;

/** An `http` sink. `runs` holds what it accepted. */
export async function sink(options?) {
  const runs: any[] = [];
  const accept = (request, response) => {
    runs.push(...JSON.parse(request.body));
    response.end();
  };
  const web = await webServer(accept, options);
  return Object.assign(web, { runs, accept, ids: () => runs.map(({ id }) => id), spec: { http: { url: web.url } } });
}

/** `Results` on a real store and real sockets. The clock is fake, and moves only while nothing is under way. */
export async function feeding(results, env = {}) {
  const [clock, { db, connect }] = [new FakeClock(), await database()];
  const [notices, logs]: string[][] = [[], []];
  const engine = { roster: { settings: {} as any } };
  const waryClock = new WaryClock(clock, undefined, () => {});
  const note = (...args) => logs.push(args.at(-1));
  const log: any = { debug: note, info: note, warn: note, error: note };
  let [queries, serial] = [0, 0];

  const deadlines = new Set();
  const after = clock.after.bind(clock);
  clock.after = (ms, callback) => {
    const cancel = after(ms, callback);
    if (ms === REQUEST_DEADLINE) deadlines.add(cancel);
    return () => {
      deadlines.delete(cancel);
      cancel();
    };
  };
  const counted = (owner, name) => {
    const call = owner[name].bind(owner);
    owner[name] = (...args) => {
      queries++;
      return call(...args).finally(() => queries--);
    };
  };

  const isBusy = (): boolean => queries > 0 || deadlines.size > it.hanging;

  async function boot() {
    const { store, facts } = await readStore(new Store(connect()));
    counted(store, 'write');
    for (const name of ['head', 'cursors', 'read', 'moveCursor', 'forgetCursors', 'positionAt', 'trim'])
      counted(store.feed, name);
    const journal = new Journal(store, clock, log);
    const events = new Events(clock, log, journal);
    const outbox: any = { post: (_receivers, _keys, { text }) => notices.push(text) };
    const core: any = {
      clock,
      log,
      store,
      journal,
      events,
      engine,
      waryClock,
      jobs: new Jobs(clock, log),
      vault: new Vault(env),
      resolver: new NameResolver(),
      notices: new Notices({ events, journal, outbox, settings: () => engine.roster.settings }, facts.announced),
    };
    const parts = { ...core, results: new Results(core) };
    const api = fastify();
    resultRoutes(api, parts);
    parts.results.start();
    return { ...parts, api };
  }

  const it = {
    clock,
    db,
    engine,
    notices,
    logs,
    /** Of every run that was stored. */
    ids: [] as string[],
    /** How many requests are meant to get no answer. */
    hanging: 0,
    parts: await boot(),
    async apply(next) {
      const { findings, settings } = load(minimal(), { results: next });
      expect(findings).toEqual([]);
      engine.roster.settings = settings.settings;
      it.parts.journal.putFacts({ branch: 'main' });
      await it.parts.journal.flush();
    },
    async store(count, more = {}) {
      for (let i = 0; i < count; i++) {
        const when = { scheduledAt: clock.now() - 5, startedAt: clock.now(), execution: `e${serial++}` };
        const result = { outcome: 'ok', ms: 12.5, attempts: 1, reason: null, details: '{"status":200}' };
        const run = { task: 'web', commit: null, ...when, ...result, ...more };
        it.parts.journal.addRun(run);
        it.ids.push(runId(run));
      }
      await it.parts.journal.flush();
    },
    /** In steps, after each of which all that is due gets done. */
    async pass(ms = 1000, step = Math.min(ms, 1000)) {
      for (let passed = 0; passed < ms; passed += step) {
        clock.advance(step);
        do await new Promise((resolve) => setTimeout(resolve));
        while (isBusy());
      }
    },
    /** As by kill -9. */
    async restart(downtime = 0) {
      clock.timers.clear();
      await it.parts.store.close();
      clock.stall(downtime);
      it.parts = await boot();
    },
    status: (name) => it.parts.results.status().find((each) => each.name === name),
    trim: () => it.parts.jobs.run('results'),
    kept: async () => (await it.parts.store.feed.read(0, it.ids.length, { runs: 1e6, bytes: 1e9 })).runs.length,
    async pull(query = '') {
      const response = await it.parts.api.inject(`/v1/results?${query}`);
      return { status: response.statusCode, ...response.json() };
    },
  };
  await it.apply(results);
  return it;
}
