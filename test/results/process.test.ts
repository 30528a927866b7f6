import { expect, it } from 'vitest';
import { eventually, runtime } from '../support/cli.ts';
import { repository } from '../support/files.ts';
import { target } from '../support/servers.ts';
import { sink } from './support.ts';

it('loses no result to a sink outage and a kill -9', async () => {
  const [web, lake] = [await target(), await sink()];
  const tasks = Array.from({ length: 10 }, (_, i) => web.task(`t${i}`));
  const results = { lake: lake.spec, api: { pull: {} } };
  const repo = repository({ 'tasks/a.yaml': tasks, 'watchbill.yaml': { results } });
  let watchbill = await runtime(repo.directory);
  const stored = async () => (await Promise.all(tasks.map(({ id }) => watchbill.runs(id)))).flat();
  const moreThan = (count) => expect.poll(async () => (await stored()).length).toBeGreaterThan(count);

  await expect.poll(() => lake.runs.length).toBeGreaterThan(0);
  lake.close();
  await moreThan(lake.runs.length + 10);
  const beforeKill = (await stored()).length;
  watchbill = await watchbill.restart('SIGKILL');
  await moreThan(beforeKill + 10);
  await expect.poll(watchbill.logText).toContain('connection refused');
  expect((await watchbill.cli('status')).stdout).toMatch(
    /Results +lake \(\d+ behind\)[^]*! the sink lake is \d+ results behind: .*refused/,
  );
  expect(await (await watchbill.request('/metrics')).text()).toMatch(/^watchbill_sink_\w+\{sink="lake"\} [1-9]/m);
  await watchbill.applied(repo.commit({ 'tasks/a.yaml': tasks.map((task) => ({ ...task, enabled: false })) }));
  const back = await sink({ port: lake.port });

  const byId = (runs) => Object.fromEntries(runs.map((run) => [run.id, run]));
  await eventually(async () => {
    const [all, pulled] = [byId(await stored()), await watchbill.get('/results?limit=1000')];
    expect(byId([...lake.runs, ...back.runs])).toEqual(all);
    expect(byId(pulled.items)).toEqual(all);
  });
  expect(back.runs.length).toBeGreaterThan(20);
});
