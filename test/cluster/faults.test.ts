/** Each fault is judged from the target's own log and the receiver's inbox. */
import { expect, it } from 'vitest';
import { slotAfter } from '../../src/engine/slots.ts';
import { cluster, soon, story, unresolved } from './support.ts';

const IDS = Array.from({ length: 12 }, (_, i) => `t${String(i).padStart(2, '0')}`);
const NAMES = ['w1', 'w2', 'w3'];
const PERIOD = 2000;
const LONG = 180_000;

const tasksOf = (web, ids = IDS) =>
  ids.map((id) =>
    web.task(id, { every: `${PERIOD}ms`, timeout: '1900ms', retry: { times: 0 }, alert: { interval: '0s' } }),
  );

async function three(context, more: any = () => [], args: string[] = []) {
  const world = await cluster(context, (web) => [...tasksOf(web), ...more(web)]);
  await Promise.all(NAMES.map((name) => world.start(name, args)));
  await world.stable(...NAMES);
  await world.ranAgain(IDS);
  return world;
}

const tasksOn = (owners, name) => IDS.filter((id) => owners[id] === name);
const pagedTasks = (hook) =>
  [...new Set<string>(hook.alerts().flatMap(({ task, monitor }) => (monitor ? [] : task)))].toSorted();
const storedRuns = async (world, id) =>
  (await world.get(`/tasks/${id}/runs?limit=1000`)).items.filter(({ attempts }) => attempts > 0);

it(
  'goes on after kill -9 of a worker and of the manager, and an open alert is neither sent again nor lost',
  async (context) => {
    const world = await three(context);
    const { web, hook } = world;
    const [worker, before] = [await world.follower(), await world.owners()];
    expect(NAMES.map((name) => tasksOn(before, name).length)).toEqual([4, 4, 4]);
    const [down] = tasksOn(before, worker.name);
    web.statuses[`/${down}`] = 500;
    await soon(() => story(hook, down)).toEqual(['firing']);
    const { failures } = await world.get(`/tasks/${down}`);

    await worker.stop('SIGKILL');
    await world.ranAgain(IDS);
    const rest = NAMES.filter((name) => name !== worker.name);
    const { rebalances, absent } = await world.stable(...rest);
    expect([rebalances[0], absent]).toMatchObject([
      { moved: 4, reasons: [`${worker.name} was lost`] },
      [{ state: 'lost' }],
    ]);
    const after = await world.owners();
    expect(IDS.filter((id) => after[id] !== before[id])).toEqual(tasksOn(before, worker.name));
    await soon(async () => (await world.get(`/tasks/${down}`)).failures).toBeGreaterThan(failures);
    await soon(() => story(hook, `worker:${worker.name}`, 'lost')).toEqual(['firing']);

    await world.start(worker.name);
    const back = await world.stable(...NAMES);
    expect(back.workers.find(({ name }) => name === worker.name)).toMatchObject({ restarts: 1, crashes: 1, tasks: 4 });
    await soon(() => story(hook, `worker:${worker.name}`, 'lost')).toEqual(['firing', 'resolved']);
    await soon(async () => (await world.get('/status')).outbox).toEqual([]);

    const [manager, owners] = [await world.manager(), await world.owners()];
    const other = IDS.find((id) => id !== down && owners[id] !== manager.name);
    await manager.stop('SIGKILL');
    // It fails and recovers while there is no manager to hear of it.
    web.statuses[`/${other}`] = 500;
    await world.ranAgain([other]);
    web.statuses[`/${other}`] = web.statuses[`/${down}`] = 200;
    await world.ranAgain(IDS);
    expect((await world.stable(...NAMES.filter((name) => name !== manager.name))).manager).not.toBe(manager.name);
    for (const id of [down, other]) await soon(() => story(hook, id)).toEqual(['firing', 'resolved']);
    await soon(() => story(hook, `worker:${manager.name}`, 'lost')).toEqual(['firing']);
    expect(hook.summary().filter((line) => line === `${down} firing`)).toHaveLength(1);
    expect([pagedTasks(hook), (await world.get('/cluster/conflicts')).items]).toEqual([
      IDS.filter((id) => id === down || id === other),
      [],
    ]);
  },
  LONG,
);

it(
  'records a conflict for each task that a frozen or cut-off worker ran on, and stops its programs',
  async (context) => {
    const call = (web, id) => ({
      id,
      every: '2s',
      timeout: '1900ms',
      exec: { command: ['curl', '-s', `${web.url}/${id}`, '-A', 'program'] },
    });
    const programs = ['p1', 'p2', 'p3'];
    const world = await three(context, (web) => programs.map((id) => call(web, id)), ['--allow-exec']);
    const { web, hook } = world;
    const conflictsOf = async (name, since) =>
      (await world.get('/cluster/conflicts')).items.filter(
        ({ workers, takenOverAt }) => workers[0] === name && Date.parse(takenOverAt) > since,
      );
    /** Those of which the target saw two requests for one slot. */
    const doubled = (ids, since) =>
      ids.filter((id) => {
        const slots = web.hits(`/${id}`).flatMap(({ at }) => (at > since ? slotAfter(id, PERIOD, at) : []));
        return slots.length - new Set(slots).size > 1;
      });

    const [frozen, frozenAt] = [await world.manager(), Date.now()];
    frozen.child.kill('SIGSTOP');
    frozen.isAway = true;
    await world.stable(...NAMES.filter((name) => name !== frozen.name));
    await world.ranAgain([...IDS, ...programs]);
    const [hitsBefore, thawedAt] = [web.requests.length, Date.now()];
    frozen.child.kill('SIGCONT');
    frozen.isAway = false;
    expect((await world.stable(...NAMES)).manager).not.toBe(frozen.name);
    await world.ranAgain([...IDS, ...programs]);
    // Every request since the thaw is a stored run, and each that the frozen worker made of a lost task is a conflict.
    const strays = await world.query(
      'select distinct task from runs join takeovers using (task, execution) where attempts > 0 and started_at + ms > $1 order by 1',
      [thawedAt],
    );
    expect(web.requests.length).toBeGreaterThan(hitsBefore);
    const afterFreeze = (await conflictsOf(frozen.name, frozenAt)).map(({ task }) => task);
    expect(afterFreeze).toEqual(expect.arrayContaining([...strays.map(({ task }) => task), ...doubled(IDS, thawedAt)]));

    const [cut, owners, cutAt] = [await world.follower(), await world.owners(), Date.now()];
    const own = tasksOn(owners, cut.name);
    cut.link.cut();
    cut.isAway = true;
    await soon(() => hook.notices().join()).toMatch(
      new RegExp(`worker ${cut.name} cannot reach the database.*stopped 1 exec task`),
    );
    await world.stable(...NAMES.filter((name) => name !== cut.name));
    web.statuses[`/${own[0]}`] = 500;
    await soon(() => hook.summary().filter((line) => line === `${own[0]} firing`).length).toBe(2);
    await soon(() => doubled(IDS, cutAt)).toEqual(own);
    expect(doubled(programs, cutAt)).toEqual([]);

    cut.link.mend();
    await world.stable(...NAMES);
    await soon(async () =>
      (await conflictsOf(cut.name, cutAt))
        .map(({ task }) => task)
        .filter((id) => IDS.includes(id))
        .toSorted(),
    ).toEqual(own);
    for (const { workers, from, to } of (await conflictsOf(cut.name, cutAt)).filter(({ task }) => own.includes(task))) {
      expect(NAMES.filter((name) => name !== cut.name)).toContain(workers[1]);
      expect(Date.parse(to)).toBeGreaterThan(Date.parse(from));
    }
    await soon(() => story(hook, 'worker:local', 'conflict')).toEqual(['firing']);
    web.statuses[`/${own[0]}`] = 200;
    await soon(() => unresolved(hook, own[0])).toEqual([]);
  },
  LONG,
);

it(
  'alerts through a restart of the database, and then uploads every run and ping once',
  async (context) => {
    const world = await three(context, () => [{ id: 'job', every: '1h', heartbeat: {} }]);
    const { web, hook, database } = world;
    const owners = await world.owners();
    const restarted = await world.follower();
    const [[before, brief], [lasting]] = [
      tasksOn(owners, (await world.manager()).name),
      tasksOn(owners, restarted.name),
    ];
    const silenced = tasksOn(owners, restarted.name)[1];
    const ping = new URL((await world.get('/tasks/job')).pingUrl).pathname;
    await restarted.post('/silences', { ids: [silenced], for: '1h', reason: 'known' });
    web.statuses[`/${before}`] = web.statuses[`/${silenced}`] = 500;
    await soon(() => story(hook, before)).toEqual(['firing']);
    await world.ranAgain(IDS);

    await database.stop();
    await soon(() => hook.notices().filter((text) => text.includes('cannot reach the database')).length).toBe(3);
    web.statuses[`/${before}`] = 200;
    web.statuses[`/${brief}`] = web.statuses[`/${lasting}`] = 500;
    for (const id of [brief, lasting]) await soon(() => story(hook, id)).toEqual(['firing']);
    web.statuses[`/${brief}`] = 200;
    for (const id of [before, brief]) await soon(() => story(hook, id)).toEqual(['firing', 'resolved']);
    const answers = await Promise.all(
      [ping, '/ping/0123', '/api/v1/status', '/healthz', '/readyz'].map((path) => restarted.request(path)),
    );
    expect(answers.map(({ status }) => status)).toEqual([200, 503, 503, 200, 200]);
    expect(await restarted.stop()).toBe(0);
    await world.start(restarted.name);
    await world.ranAgain(IDS);

    await database.start();
    await world.stable(...NAMES);
    await soon(async () => (await world.get(`/tasks/${lasting}`)).alert?.channels).toEqual(['team']);
    web.statuses[`/${lasting}`] = 200;
    await soon(() => story(hook, lasting)).toEqual(['firing', 'resolved']);
    expect(
      hook
        .summary()
        .filter((line) => !line.startsWith('worker:'))
        .toSorted(),
    ).toEqual([before, brief, lasting].flatMap((id) => [`${id} firing`, `${id} recovered`]).toSorted());
    expect(hook.notices().filter((text) => text.includes('is back in its cluster'))).toHaveLength(3);
    expect(await storedRuns(world, 'job')).toMatchObject([{ outcome: 'ok' }]);

    await world.nodes.w1.post('/actions/pause', { ids: IDS });
    const counts = (of) => Promise.all(IDS.map(async (id) => [id, (await of(id)).length]));
    await soon(async () => {
      const [stored, seen] = [await counts((id) => storedRuns(world, id)), await counts((id) => web.hits(`/${id}`))];
      return stored.filter(([, count], i) => count !== seen[i][1]);
    }).toEqual([]);
  },
  LONG,
);

it(
  'misses and doubles nothing in a rolling restart during a commit',
  async (context) => {
    const nightly = (web) => [web.task('cron', { every: undefined, cron: '*/2 * * * * *', timeout: '1900ms' })];
    const world = await three(context, nightly);
    const { web, hook } = world;
    await world.ranAgain(IDS);
    const began = Date.now();
    const first = await world.manager();
    const stopping = first.stop();
    const commit = world.commit([...tasksOf(web, [...IDS, 'added']), ...nightly(web)]);
    expect(await stopping).toBe(0);
    await world.start(first.name);
    for (const name of NAMES.filter((each) => each !== first.name)) {
      await world.stable(...NAMES);
      expect(await world.nodes[name].stop()).toBe(0);
      await world.start(name);
    }
    await world.stable(...NAMES);
    await soon(async () => (await world.get('/cluster')).workers.map((worker) => worker.commit)).toEqual([
      commit,
      commit,
      commit,
    ]);
    await world.ranAgain([...IDS, 'cron', 'added']);
    const ended = Date.now();
    await world.nodes.w1.post('/actions/pause', { ids: [...IDS, 'cron'] });

    for (const id of [...IDS, 'cron']) {
      await soon(async () => (await storedRuns(world, id)).length - web.hits(`/${id}`).length).toBe(0);
      const { items } = await world.get(`/tasks/${id}/runs?limit=1000`);
      const during = items.filter(
        ({ scheduledAt }) => Date.parse(scheduledAt) > began - PERIOD && Date.parse(scheduledAt) < ended,
      );
      const slots = during.map(({ scheduledAt }) => Date.parse(scheduledAt));
      expect([id, new Set(during.map(({ outcome }) => outcome))]).toEqual([id, new Set(['ok'])]);
      expect([id, new Set(slots.slice(1).map((slot, i) => slots[i] - slot))]).toEqual([id, new Set([PERIOD])]);
      expect(slots.length).toBeGreaterThanOrEqual(Math.floor((ended - began) / PERIOD));
    }
    expect([hook.alerts(), (await world.get('/cluster/conflicts')).items]).toEqual([[], []]);
  },
  LONG,
);
