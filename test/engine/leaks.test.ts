import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, it, onTestFinished, vi } from 'vitest';
import { scratch } from '../support/files.ts';
import { surroundings } from '../support/probe.ts';
import { livePids, pidsFile } from '../support/processes.ts';
import { listen } from '../support/servers.ts';
import { simulate } from '../support/simulation.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

it('leaves no handle, timer, process, file or memory behind after 1,000 cycles of adding and removing', async () => {
  const [pids, temporary] = [pidsFile(), scratch()];
  let onConnection = () => {};
  const silent = await listen(createServer((socket) => socket.resume() && onConnection()));
  const sim = simulate([], { real: { ...surroundings(), allowExec: true } });
  vi.stubEnv('TMPDIR', temporary);
  onTestFinished(async () => {
    sim.parts.engine.watchdog.stop();
    await sim.parts.shard.drain(0);
    vi.unstubAllEnvs();
  });

  /** Each removal finds a request hanging, and every twentieth a program too. */
  async function cycles(count) {
    for (let i = 0; i < count; i++) {
      const common = { every: '1000d', timeout: '300ms' };
      const web = { id: 'web', ...common, http: { url: `http://127.0.0.1:${silent.port}/${i}` } };
      const program = { id: 'program', ...common, exec: { command: `sleep 60 & echo $! $$ >> ${pids}; wait` } };
      const connected = new Promise<void>((resolve) => (onConnection = resolve));
      sim.apply([web, { ...web, id: 'cron', every: undefined, cron: '0 0 29 2 *' }, ...(i % 20 ? [] : [program])]);
      await connected;
      sim.apply([]);
    }
    await expect
      .poll(() => [sim.parts.shard.load().inFlight, silent.open.size, livePids(pids), readdirSync(temporary)])
      .toEqual([0, 0, [], []]);
    const recorded = sim.runsOf('web').length;
    for (const kept of [sim.runs, sim.events]) kept.length = 0;
    // What a finaliser lets go of is freed only by a later collection.
    for (let round = 0; round < 3; round++) await new Promise(setImmediate).then(() => collectGarbage());
    return { recorded, heap: process.memoryUsage().heapUsed };
  }
  const handles = () => [process.getActiveResourcesInfo().length, readdirSync('/dev/fd').length];

  // The compiler's own memory grows until the code is warm.
  const before = await cycles(1000);
  const [resources, files] = handles();
  const after = await cycles(1000);
  expect(after.recorded).toBe(1000);
  await expect.poll(() => handles()[0]).toBeLessThanOrEqual(resources);
  expect(handles()[1]).toBeLessThanOrEqual(files);
  // Keeping one runner or socket a cycle would cost several times this.
  expect(after.heap - before.heap).toBeLessThan(1_000_000);
}, 180_000);
