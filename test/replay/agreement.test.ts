import { expect, it, onTestFinished, vi } from 'vitest';
import { Course } from '../../src/replay/course.ts';
import { JudgedHistory } from '../../src/replay/judged-history.ts';
import { HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { seeded } from '../history/support.ts';
import { hooks, simulate, task } from '../support/simulation.ts';
import { asStored, replayOf } from './support.ts';

const ANSWERS = [200, 200, 200, 200, 503, 404, 'refuse', 'hang', { status: 200, ms: 300 }, { status: 200, ms: 700 }];
const PEOPLE = { alice: { notify: ['team'] }, bob: { notify: ['backup'] } };

function dice(seed) {
  const { uniform } = seeded(seed * 7919);
  return (...choices) => choices[Math.floor(uniform() * choices.length)];
}

// Durations end between two seconds, so that neither a run nor a second of the engine falls on the same moment.
const settingsBy = (pick) => ({
  channels: hooks('team', 'backup'),
  people: PEOPLE,
  defaults: { owner: { primary: 'alice', backup: 'bob' } },
  alerts: {
    groupWait: '0s',
    stormAfter: 100_000,
    flapping: {
      after: pick(2, 3, 5),
      within: '20m7.5s',
      muteFor: pick('247.5s', '15m7.5s'),
      staysDown: pick('97.5s', '5m7.5s'),
    },
  },
});

const thresholdsBy = (pick) => ({
  expect: pick([], ['ms < 500'], ['status in [200, 404]'], ['status == 200', 'ms < 200']),
  warnIf: pick([], ['ms > 200'], ['status != previous.status']),
  alert: {
    after: pick(1, 1, 2, 4),
    recoverAfter: pick(1, 1, 3),
    interval: pick('0s', '2m7.5s', '7m7.5s'),
    remind: pick('off', '3m7.5s', '10m7.5s'),
    escalateAfter: pick('off', '107.5s', '5m7.5s'),
  },
});

/** Targets change their answers at the same moments for the same seed, whatever watches them. */
async function watched(tasks, settings, seed, length) {
  const random = vi.spyOn(Math, 'random').mockImplementation(seeded(seed).uniform);
  onTestFinished(() => random.mockRestore());
  const [sim, pick] = [simulate(tasks, { settings }), dice(seed)];
  for (let time = 0; time < length; time += MINUTE / 2) {
    for (const { id } of tasks) if (pick(true, false, false, false, false)) sim.answers[id] = pick(...ANSWERS);
    await sim.flow(MINUTE / 2);
  }
  return sim;
}

function sentBy({ messages }, id) {
  const sent = messages.flatMap(({ at, channel, alerts }) =>
    alerts
      .filter((alert) => alert.task === id && alert.status === 'firing')
      .map((alert) => ({ ...alert, at, channel })),
  );
  const ofTeam = sent.filter(({ channel }) => channel === 'team');
  const firsts = (severity) => ofTeam.filter((alert) => !alert.repeat && alert.severity === severity);
  return {
    pages: firsts('critical'),
    counts: {
      pages: firsts('critical').length,
      warnings: firsts('warning').length,
      reminders: ofTeam.filter(({ repeat }) => repeat === 'reminder').length,
      escalations: sent.filter(({ repeat }) => repeat === 'escalation').length,
    },
  };
}

it.each([1, 2, 3])('sends what the engine sent, when nothing changes (seed %i)', async (seed) => {
  const pick = dice(seed + 100);
  const tasks = Array.from({ length: 16 }, (_, i) => {
    const { alert, expect: conditions, warnIf } = thresholdsBy(pick);
    return task(`t${i}`, {
      every: pick('20s', '1m', '3m'),
      retry: { times: pick(0, 2), backoff: '20ms' },
      // No stored run can answer the one on the body, which fails for some tasks.
      expect: [...conditions, ...pick([], [], ['body != "" || ms < 600'])],
      warnIf,
      alert: { ...alert, activeHours: pick([], [], [{ start: '12:25', end: '13:10' }]) },
      tags: { db: pick('yes', 'no') },
      dependsOn: i < 4 ? [] : pick([], [`t${pick(0, 1, 2, 3)}`], [`t${i - 1}`]),
      fallback: pick(undefined, undefined, { http: { url: 'http://target/t0' } }),
    });
  });
  const maintenance = [{ tags: { db: 'yes' }, start: '12:40', duration: '12m' }];
  const sim = await watched(tasks, { ...settingsBy(pick), maintenance }, seed, 1.5 * HOUR);

  const courses = new Map();
  for (const { id } of tasks) {
    const { spec } = sim.task(id);
    const history = new JudgedHistory({ base: spec, head: spec });
    history.add(asStored(sim.runsOf(id)));
    const parents = spec.dependsOn.map((parent) => courses.get(parent));
    const setting = { task: spec, settings: sim.roster.settings, parents, isParent: true };
    const course = new Course(setting, history.steps.head, sim.clock.now());
    courses.set(id, course);
    const { pages, counts } = sentBy(sim, id);
    expect({ id, undecided: history.undecidedRuns, ...course.counts }).toEqual({ id, undecided: 0, ...counts });
    expect(course.lacksAskedRun).toBe(false);
    expect(course.pages.map(({ reason }) => reason)).toEqual(pages.map(({ reason }) => reason));
    for (const [i, { at }] of pages.entries()) expect(Math.abs(course.pages[i].at - at)).toBeLessThan(2 * SECOND);
  }
  for (const kind of ['pages', 'warnings', 'reminders', 'escalations'])
    expect([...courses.values()].filter(({ counts }) => counts[kind] > 0).length).toBeGreaterThan(1);
});

it.each([4, 5])('foretells what the engine sends with the change (seed %i)', async (seed) => {
  const pick = dice(seed + 100);
  const [base, head] = ['1s', '600ms'].map((timeout) => [
    Array.from({ length: 16 }, (_, i) => task(`t${i}`, { every: '30s', timeout, ...thresholdsBy(pick) })),
    settingsBy(pick),
  ]) as any;
  const [before, after] = [
    await watched(...(base as [any, any]), seed, HOUR),
    await watched(...(head as [any, any]), seed, HOUR),
  ];
  const { tasks, pages } = await replayOf(base, head, before.runs, { now: before.clock.now() });
  expect(tasks.map(({ id, base: was, head: is }) => ({ id, was, is }))).toEqual(
    tasks.map(({ id }) => ({ id, was: sentBy(before, id).counts, is: sentBy(after, id).counts })),
  );
  expect(tasks).toHaveLength(16);
  expect(pages[0]).not.toBe(pages[1]);
});
