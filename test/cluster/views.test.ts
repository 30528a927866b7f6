import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { programOrSkip } from '../support/files.ts';
import { soon } from './support.ts';
import { twoNodes } from './two-nodes.ts';

const metricsOf = async (node) => (await node.request('/metrics?tasks=false')).text();

it('tells of a lost worker in the commands and the metrics, until it is forgotten', async (context) => {
  const promtool = programOrSkip('promtool', context);
  const { world, w1, w2 } = await twoNodes(context);
  const whyRuns = async (id) => (await w1.get(`/tasks/${id}/explain`)).whyRuns;
  await soon(() => metricsOf(w2)).toMatch(/^watchbill_worker_heap_used_bytes\{worker="w2",location="us"\} \d+$/m);
  const input = await metricsOf(w2);
  expect(spawnSync(promtool, ['check', 'metrics'], { input, encoding: 'utf8' })).toMatchObject({
    status: 0,
    stderr: '',
  });
  expect(input.split('\n')).toEqual(
    expect.arrayContaining([
      'watchbill_cluster_manager_info{worker="w1"} 1',
      'watchbill_cluster_state{state="Stable"} 1',
      'watchbill_cluster_workers{state="active"} 2',
      'watchbill_cluster_last_rebalance_moved_tasks 3',
      'watchbill_worker_tasks{worker="w2",location="us"} 3',
    ]),
  );
  expect(await whyRuns('shop')).toContain(
    'it runs on the workers w1 in eu and w2 in us; to be down, 2 of its 2 locations must find it failing',
  );
  expect(await w2.cli('cluster', 'forget', 'w1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('w1 is still running'),
  });

  await w2.stop('SIGKILL');
  await world.stable('w1');
  const [view, status, monitors, doctor] = await Promise.all(
    ['cluster', 'status', 'monitors', 'doctor'].map(async (command) => (await w1.cli(command)).stdout),
  );
  expect(view).toMatch(
    /^1 worker, managed by w1, Stable.*us +Empty.*w1 +eu +active +3.*w2 +us +lost.* 1 +w2 was lost/s,
  );
  expect(status).toMatch(/^Cluster +1 worker, managed by w1/m);
  expect(status.split('\n').filter((line) => line.startsWith('! '))).toEqual([
    '! 1 task is unassigned and not being checked: no worker is in us',
    '! 1 task is not checked from every location',
    '! the worker w2 is lost',
  ]);
  expect(monitors).toContain('lost of the worker w2 is firing');
  expect(doctor).toMatch(/runtime +fail +1 task is unassigned.*the cluster has one worker/);
  expect((await whyRuns('edge'))[0]).toBe('it is unassigned, since no worker is in us: start one with --location us');
  expect((await whyRuns('shop')).join()).toContain('it runs on the worker w1 in eu, too few to call it down');
  const during = (await metricsOf(w1)).split('\n');
  expect(during).toContain('watchbill_cluster_unassigned 2');
  expect(during.filter((line) => line.includes('"w2"'))).toEqual(['watchbill_worker_up{worker="w2",location="us"} 0']);

  expect((await w1.cli('cluster', 'forget', 'w2', '--reason', 'sold')).code).toBe(0);
  expect((await w1.cli('cluster', '--format', 'json')).json()).toMatchObject({
    manager: 'w1',
    absent: [],
    conflicts: [],
  });
  expect((await w1.get('/events?kind=action.forget')).items).toMatchObject([{ text: 'forgot the worker w2: sold' }]);
  expect((await w1.get('/monitors')).firing.filter(({ monitor }) => monitor === 'lost')).toEqual([]);
}, 120_000);
