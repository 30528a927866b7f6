import { describe, expect, it } from 'vitest';
import { healthAt } from '../../src/supervisor/child-process.ts';
import { Supervisor } from '../../src/supervisor/supervisor.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/duration.ts';
import { FakeClock } from '../support/clock.ts';
import { closedPort, reply, webServer } from '../support/servers.ts';

const never = () => new Promise(() => {});

/** A supervisor on a fake clock. Its children end on SIGKILL, or when the test ends them. */
function supervise(hungAfter = 30 * SECOND) {
  const clock = new FakeClock();
  const [children, said]: any[][] = [[], []];
  const start = (onListening) => {
    let resolve;
    const child: any = {
      startedAt: clock.steady,
      signals: [],
      health: async () => undefined,
      ended: new Promise((given) => (resolve = given)),
      listen: () => onListening(() => child.health()),
      end: (status) => resolve({ status, how: `ended with status ${status}` }),
      signal(name) {
        child.signals.push(name);
        if (name === 'SIGKILL') child.end(137);
      },
    };
    children.push(child);
    return child;
  };
  const log: any = { error: (_, text) => said.push(text) };
  const supervisor = new Supervisor({ clock, log, hungAfter, start });
  /** Ends the child, and gives the seconds until the next. */
  const crash = async (status = 1) => {
    const [count, at] = [children.length, clock.steady];
    children.at(-1).end(status);
    await clock.until(() => children.length > count);
    return (clock.steady - at) / SECOND;
  };
  return { clock, log, children, said, supervisor, crash, exit: supervisor.run() };
}

async function listening() {
  const parts = supervise();
  const [child] = parts.children;
  child.listen();
  await parts.clock.flow(10 * SECOND);
  return { ...parts, child };
}

describe('a crash', () => {
  it('doubles the wait up to 30 seconds, and a healthy minute resets it', async () => {
    const { clock, children, said, crash } = supervise();
    const waits: number[] = [];
    for (let i = 0; i < 7; i++) waits.push(await crash());
    for (const healthyFor of [50 * SECOND, 70 * SECOND, 0]) {
      children.at(-1).listen();
      await clock.flow(healthyFor);
      waits.push(await crash());
    }
    expect(waits).toEqual([1, 2, 4, 8, 16, 30, 30, 30, 1, 2]);
    expect(said[0]).toBe('the runtime ended with status 1, and is started again in 1s');
  });

  it('ends the supervisor only for wrong usage at the first start', async () => {
    const wrong = supervise();
    wrong.children[0].end(2);
    expect([await wrong.exit, wrong.children.length]).toEqual([2, 1]);

    const { crash } = await listening();
    expect([await crash(2), await crash(2)]).toEqual([1, 2]);
  });
});

describe('a hang', () => {
  it.each([
    ['never answers', never],
    ['refuses connections', () => Promise.reject(new Error('connection refused'))],
  ])('kills a runtime that %s for 30 seconds', async (_, health) => {
    const { clock, child, children, said } = await listening();
    child.health = health;
    await clock.flow(30 * SECOND);
    expect(child.signals).toEqual([]);
    await clock.flow(2 * SECOND);
    expect([child.signals, children.length]).toEqual([['SIGKILL'], 2]);
    expect(said[0]).toBe('the runtime has not answered for 30s, and is killed');
  });

  it('gives an unhealthy runtime 15 seconds more, to replace a probe thread by itself', async () => {
    const { clock, child, said } = await listening();
    const unhealthyFor = (ms) => {
      child.health = async () => 'the scheduler is not ticking';
      return clock.flow(ms);
    };
    await unhealthyFor(44 * SECOND);
    child.health = async () => undefined;
    await clock.flow(SECOND);
    await unhealthyFor(44 * SECOND);
    expect(child.signals).toEqual([]);
    await clock.flow(2 * SECOND);
    expect(said[0]).toBe('the runtime has been unhealthy for 45s (the scheduler is not ticking), and is killed');
  });

  it('blames the runtime for no suspend, and for no stall of its own', async () => {
    const { clock, child } = await listening();
    child.health = () => Promise.reject(new Error('no answer in time'));
    await clock.flow(SECOND);
    clock.stall(HOUR);
    await clock.flow(5 * SECOND);
    clock.wall += DAY;
    clock.slept += DAY;
    await clock.flow(5 * SECOND);
    child.health = async () => undefined;
    await clock.flow(MINUTE);
    expect(child.signals).toEqual([]);
  });

  it('allows five minutes for a start, and twice as long after each that ran out', async () => {
    const { clock, children, said } = supervise();
    await clock.until(() => children.length === 3);
    await clock.flow(19 * MINUTE);
    children[2].listen();
    await clock.flow(2 * MINUTE);
    expect(said.filter((line) => line.endsWith('killed'))).toEqual([
      'the runtime has not started within 5m, and is killed',
      'the runtime has not started within 10m, and is killed',
    ]);
    expect(children.map(({ startedAt }) => Math.floor(startedAt / MINUTE))).toEqual([0, 5, 15]);
  });

  it('is told from the answers of /healthz', async () => {
    const web = await webServer(reply(200, '{"status":"ok"}'));
    expect(await healthAt(web.url, 10_000)()).toBeUndefined();
    web.handler = reply(503, '{"error":"the watchdog is not ticking"}');
    expect(await healthAt(web.url, 10_000)()).toBe('the watchdog is not ticking');
    expect(web.hits('/healthz')).toHaveLength(2);
    web.handler = () => {};
    await expect(healthAt(web.url, 1)()).rejects.toThrow('aborted');
    await expect(healthAt(`http://127.0.0.1:${await closedPort()}`, 10_000)()).rejects.toThrow('ECONNREFUSED');
  });
});

describe('a stop', () => {
  it("passes on one signal, and the runtime's status", async () => {
    const { supervisor, child, exit, clock } = await listening();
    supervisor.stop('SIGINT');
    supervisor.stop('SIGTERM');
    child.end(2);
    expect([await exit, child.signals, clock.timers.size]).toEqual([2, ['SIGINT'], 0]);
  });

  it('kills a runtime that does not stop', async () => {
    const { supervisor, child, exit, clock } = await listening();
    supervisor.stop('SIGTERM');
    await clock.flow(29 * SECOND);
    expect(child.signals).toEqual(['SIGTERM']);
    await clock.flow(SECOND);
    expect(await exit).toBe(137);
  });

  it('gives a stop its full time, however short --hung-after is', async () => {
    const { supervisor, children, exit, clock, said } = supervise(SECOND);
    supervisor.stop('SIGTERM');
    await clock.flow(11 * SECOND);
    expect(children[0].signals).toEqual(['SIGTERM']);
    await clock.flow(SECOND);
    expect([await exit, said]).toEqual([137, ['the runtime has not stopped within 12s, and is killed']]);
  });

  it('kills before it logs', async () => {
    const { supervisor, child, log, clock } = await listening();
    log.error = () => child.signals.push('logged');
    supervisor.stop('SIGTERM');
    await clock.flow(30 * SECOND);
    expect(child.signals).toEqual(['SIGTERM', 'SIGKILL', 'logged']);
  });

  it('cuts a wait short, and starts nothing more', async () => {
    const { supervisor, child, children, exit, clock } = await listening();
    child.end(1);
    await clock.flow(0);
    supervisor.stop('SIGTERM');
    expect([await exit, children.length]).toEqual([0, 1]);
  });

  it('ends with a runtime that was itself told to stop', async () => {
    const { child, exit } = await listening();
    child.end(0);
    expect(await exit).toBe(0);
  });
});
