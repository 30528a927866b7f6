import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { cpuBetween, readCpuTimes } from '../../src/host/cpu.ts';
import { readDisk } from '../../src/host/disks.ts';
import { readMemory } from '../../src/host/memory.ts';
import { diskPaths, readMounts } from '../../src/host/mounts.ts';
import { readConnections, readTraffic, trafficBetween } from '../../src/host/network.ts';
import { findProcesses } from '../../src/host/processes.ts';
import { Scope } from '../../src/net/scope.ts';
import { measureTraffic } from '../../src/probes/host/rates.ts';
import { scratch } from '../support/files.ts';
import { complaintsAbout, unmetIn } from '../support/offline.ts';
import { runnerOf } from '../support/probe.ts';
import { listen } from '../support/servers.ts';

/** Mounting a file system that hangs needs root, so the child that measures a path ending in "hung" never answers. */
const measurers = vi.hoisted((): any[] => []);
vi.mock('node:child_process', async (original) => {
  const real: any = await original();
  const spawnOrHang = (program, args, options) => {
    const path = String(args.at(-1));
    const child = real.spawn(program, path.endsWith('hung') ? ['-e', 'setInterval(() => {}, 1000)'] : args, options);
    if (args.includes('--')) measurers.push(child);
    return child;
  };
  return { ...real, spawn: spawnOrHang };
});

const OK = { outcome: 'ok' };
/** These keep a full disk on the machine that runs the tests from failing them. */
const ANY_DISK = ['disk.percent >= 0', 'inodes.percent >= 0'];
/** The short timeout shortens the first run's look at the CPU. */
const runner = (host, assertions: string[] = [], more = {}, options = {}) =>
  runnerOf({ host, timeout: '1s', expect: [...ANY_DISK, ...assertions], ...more }, options);

/** A process under a name of its own. It has started once this resolves. */
async function startNamed(
  name,
  program = process.execPath,
  args = ['-e', 'console.log(); setInterval(() => {}, 1000)'],
) {
  const path = join(scratch(), name);
  symlinkSync(program, path);
  const child = spawn(path, args, { env: { TOKEN: 'hunter2' } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [said] = await once(child.stdout, 'data');
  return Object.assign(child, { said: String(said).trim() });
}
const uniqueName = () => `w) ${randomBytes(4).toString('hex')}`;
const WAITING = ['-c', 'echo; read line'];

describe.runIf(process.platform === 'linux')('this machine', () => {
  it('gives CPU figures in the first run, and stores a small set of numbers', async () => {
    const busy = await startNamed(uniqueName(), '/bin/sh', ['-c', 'echo; while :; do :; done']);
    const run = await runner({}, [
      'cpu.user > 0',
      'cpu.percent <= 100',
      `memory.total >= ${totalmem()}`,
      'load.avg15 >= 0',
    ])();
    busy.kill();
    expect(run).toMatchObject({ ...OK, output: expect.stringMatching(/^cpu \d+%, memory \d+%, \//) });
    expect(Object.keys(run.numbers)).toEqual([
      'load.avg1',
      'cpu.user',
      'cpu.system',
      'memory.percent',
      'swap.percent',
      'disk.percent',
      'inodes.percent',
    ]);
  });

  it('passes over traffic in the first run, and measures it in the next', async () => {
    const run = runner({ interfaces: ['lo'] }, ['network.received < 1']);
    expect(await run()).toMatchObject(OK);
    const { port } = await listen(createServer((socket) => socket.end(Buffer.alloc(100_000))));
    await once(connect(port, '127.0.0.1').resume(), 'close');
    const second = await run();
    expect(second.outcome).toBe('fail');
    expect(second.numbers['network.sent']).toBeGreaterThan(0);
  });

  it('measures a retry from the previous run, not from the attempt before', async () => {
    let now = 0;
    const context: any = { memory: new Map(), run: { attempt: 1 }, clock: { monotonic: () => (now += 1000) } };
    await measureTraffic(['lo'], context);
    const { port } = await listen(createServer((socket) => socket.end(Buffer.alloc(2_000_000))));
    await once(connect(port, '127.0.0.1').resume(), 'close');
    await measureTraffic(['lo'], context);
    expect((await measureTraffic(['lo'], { ...context, run: { attempt: 2 } }))?.sent).toBeGreaterThan(1_000_000);
  });

  it('fails for an interface that is not there', async () => {
    expect(await runner({ interfaces: ['nosuch0'] })()).toMatchObject({
      outcome: 'fail',
      reason: 'there is no network interface nosuch0',
    });
  });

  it('counts TCP sockets by state', async () => {
    const { port, open } = await listen(createServer({ allowHalfOpen: true }));
    const clients = [1, 2, 3].map(() => connect(port, '127.0.0.1').on('error', () => {}));
    await expect.poll(() => open.size).toBe(3);
    clients[0].end();
    await expect.poll(() => readConnections({ ports: [port] })).toMatchObject({ closeWait: 1 });
    const run = await runner({ ports: [port] }, ['tcp.listening == 1', 'tcp.closeWait == 1'])();
    expect(run).toMatchObject({ ...OK, numbers: { 'tcp.established': 2, 'tcp.total': 3 } });
  });

  it('follows a process to its end, and shows nothing of its command line', async () => {
    const name = uniqueName();
    const before = Date.now();
    const first = await startNamed(name, '/bin/sh', [...WAITING, '--password=hunter2']);
    const second = await startNamed(name, '/bin/sh', [...WAITING, '/opt/shop.jar']);
    const started = `process.startedAt > timestamp("${new Date(before - 60_000).toISOString()}")`;
    const run = runner({ process: { name } }, [
      `process.pid == ${first.pid}`,
      started,
      'process.uptime < 60',
      'process.memory > 4096',
    ]);
    expect(await run()).toMatchObject({ ...OK, numbers: { 'process.count': 2, 'process.threads': 2 } });
    expect(await findProcesses({ name, arguments: ['shop.jar'] })).toMatchObject([{ pid: second.pid }]);
    expect(await findProcesses({ name, arguments: ['--password=hunt'] })).toEqual([]);
    const shown = await runner({ process: { name } }, ['process == {}'])();
    expect(shown.reason).toContain('"threads":2');
    expect(JSON.stringify(shown)).not.toContain('hunter2');

    for (const child of [first, second]) child.kill();
    await Promise.all([once(first, 'exit'), once(second, 'exit')]);
    expect(await runner({ process: { name } }, ['process.memory < 1e9'])()).toMatchObject({
      outcome: 'fail',
      reason: `no process named ${name} is running`,
    });
    expect(await runner({ process: { name } }, ['!running'])()).toMatchObject(OK);
  });

  it('tells long names apart', async () => {
    const stem = `${uniqueName()}-exporter`;
    const child = await startNamed(`${stem}-one`, '/bin/sh', WAITING);
    expect(await findProcesses({ name: `${stem}-one` })).toMatchObject([{ pid: child.pid }]);
    expect(await findProcesses({ name: `${stem}-two` })).toEqual([]);
  });

  it('does not count a zombie', async () => {
    const name = uniqueName();
    const { said } = await startNamed(name, '/bin/sh', ['-c', '(while :; do :; done) & echo $!; exec cat']);
    process.kill(Number(said), 'SIGSTOP');
    await expect
      .poll(() => findProcesses({ name }))
      .toMatchObject([{ pid: Number(said) }])
      .finally(() => process.kill(Number(said), 'SIGKILL'));
    await expect.poll(() => readFileSync(`/proc/${said}/stat`, 'utf8')).toContain(') Z ');
    expect(await findProcesses({ name })).toEqual([]);
  });

  it('measures a directory as df does, also through a link', async () => {
    const directory = scratch();
    const link = join(scratch(), 'link');
    symlinkSync(directory, link);
    const [, blocks, , , percent, mount] = execFileSync('df', ['-Pk', directory], { encoding: 'utf8' })
      .split('\n')[1]
      .split(/ +/);
    const assertions = [directory, link].flatMap((path) => [
      `disks["${path}"].total == ${Number(blocks) * 1024}`,
      `disks["${path}"].mount == "${mount}"`,
    ]);
    const run = await runner({ disks: [directory, link] }, assertions, { timeout: '5s' })();
    expect(run).toMatchObject(OK);
    expect(Math.abs(run.numbers[`disks.${link}.percent`] - parseInt(percent))).toBeLessThan(2);
  });

  it('names a disk that is missing or hangs, keeps the other figures and leaves no child', async () => {
    const directory = scratch();
    const [hung, gone] = [join(directory, 'hung'), join(directory, 'gone')];
    symlinkSync(directory, hung);
    const run = await runner({ disks: [directory, hung, gone] })();
    expect(run).toMatchObject({
      outcome: 'fail',
      reason: `${gone} does not exist and the file system of ${hung} does not answer`,
    });
    expect(run.numbers).toHaveProperty(['disk.percent']);
    await expect.poll(() => measurers.at(-1).signalCode).toBe('SIGKILL');
  });

  it.each([
    ['ext4', 0],
    ['nfs4', 1],
    ['fuse.sshfs', 1],
  ])('measures a path under %s with %i children', async (type, children) => {
    const directory = scratch({ 'a/b': '' });
    const mounts = new Map(
      [
        ['/', 'ext4'],
        [directory, type],
      ].map(([path, each]) => [path, { path, type: each, device: path, readOnly: false }]),
    );
    const before = measurers.length;
    expect(await readDisk(join(directory, 'a'), mounts, new Scope())).toMatchObject({ mount: directory });
    expect(measurers.length - before).toBe(children);
    await expect(readDisk(join(directory, 'c'), mounts, new Scope())).rejects.toMatchObject({ code: 'ENOENT' });
  });
});

describe('the readers', () => {
  it('take memory that can be reclaimed for available', async () => {
    const meminfo = 'MemTotal: 1000 kB\nMemFree: 10 kB\nMemAvailable: 750 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n';
    expect(await readMemory(scratch({ meminfo }))).toMatchObject({
      memory: { percent: 25, available: 768_000 },
      swap: { percent: 0 },
    });
  });

  it('count a guest once, and bear an iowait that falls', async () => {
    const times = (line) => readCpuTimes(scratch({ stat: `cpu  ${line}\ncpu0 1\ncpu1 1\n` }));
    const [before, after] = [await times('0 0 0 0 9 0 0 0 0 0'), await times('30 10 5 40 7 2 3 10 25 0')];
    expect(cpuBetween(before, after)).toEqual({ percent: 60, user: 40, system: 10, iowait: 0, steal: 10, cores: 2 });
    expect(cpuBetween(after, after)).toBeUndefined();
  });

  it('add up physical interfaces, and give no rate across a reset', async () => {
    const totals = (n, virtual = ['lo', 'br0']) => {
      const dev = ['lo', 'br0', 'eth0']
        .map((name) => `  ${name}:${n * 100} 9 ${n} 0 0 0 0 0 ${n * 10} 9 ${n} ${n} 0 0 0 0\n`)
        .join('');
      const root = scratch({
        'net/dev': dev,
        ...Object.fromEntries(virtual.map((name) => [`devices/virtual/net/${name}`, ''])),
      });
      return readTraffic(undefined, root, root);
    };
    expect(trafficBetween(await totals(1), await totals(5), 2000)).toEqual({
      received: 200,
      sent: 20,
      errors: 4,
      drops: 2,
    });
    expect(trafficBetween(await totals(5), await totals(1), 2000)).toBeUndefined();
    expect([...(await totals(1, ['lo', 'br0', 'eth0'])).keys()]).toEqual(['br0', 'eth0']);
  });

  it('count long tables of both IP versions, and a connection that is listed twice once', async () => {
    const table = (address, state) =>
      `  sl  local_address\n${Array.from({ length: 5000 }, (_, i) => `  12: ${address}:01BB ${address}:${i.toString(16)} ${state} 00000000:00000000\n`.repeat(i === 7 ? 2 : 1)).join('')}`;
    const proc = scratch({ 'net/tcp': table('0100007F', '01'), 'net/tcp6': table('0'.repeat(32), '06') });
    expect(await readConnections({}, proc)).toMatchObject({ established: 5000, timeWait: 5000, total: 10_000 });
  });

  it('find each local disk once, and no image or network mount', async () => {
    const mountinfo = [
      '1 0 0:1 / / rw - overlay overlay rw',
      '2 1 8:1 /x /var/lib/bound ro shared:1 - ext4 /dev/sda1 rw',
      '3 1 8:1 / /my\\040disk rw - ext4 /dev/sda1 ro,errors=remount-ro',
      '4 1 7:0 / /snap/a ro - squashfs /dev/loop0 ro',
      '5 1 8:2 / /mnt rw - xfs /dev/sda2 rw',
      '6 5 0:9 / /mnt rw - nfs4 files:/ rw',
    ].join('\n');
    const mounts = await readMounts(scratch({ 'self/mountinfo': mountinfo }));
    expect(diskPaths(mounts)).toEqual(['/', '/my disk']);
    expect([...mounts.values()].filter((each) => each.readOnly).map((each) => each.path)).toEqual([
      '/my disk',
      '/snap/a',
    ]);
  });

  it('blame the task where the system lacks or hides a figure', async () => {
    const none = scratch();
    for (const read of [
      () => readMemory(none),
      () => readTraffic(undefined, none),
      () => readConnections({}, none),
      () => findProcesses({ name: 'a' }, none),
    ])
      await expect(read()).rejects.toMatchObject({ blame: 'task', message: expect.stringContaining('no figures for') });
    await expect(findProcesses({ name: 'a' }, scratch({ stat: 'btime 1\n', uptime: '1 1\n' }))).rejects.toThrow(
      'hidepid',
    );
    expect((await readCpuTimes(none)).idle).toBeGreaterThan(0);
  });
});

it.each([
  [{ disks: ['var'] }, 'did you mean /var?'],
  [{ disks: ['/dev/sda1'] }, 'the directory that the disk is mounted on'],
  [{ interfaces: ['eth*'] }, 'name each in full'],
  [{ process: { name: '/usr/sbin/nginx' } }, 'did you mean nginx?'],
])('refuses %j at load', (host, words) => {
  expect(complaintsAbout({ host })).toEqual([expect.stringContaining(words)]);
});

it('fails for a missing process on a full disk, when expect takes over only the disk', async () => {
  const task = { host: { process: { name: 'nginx' } }, expect: ['disk.percent <= 100'], warnIf: ['!running'] };
  const response = { process: { count: 0 }, disks: { '/': { percent: 100 } } };
  expect(await unmetIn(task, { response, outcome: 'fail', reason: 'no process named nginx' })).toEqual([]);
});

const nginx = { process: { name: 'nginx' } };
const disk = (figures) => ({ disks: { '/var': figures } });

it.each([
  [{}, [], {}, 'ok'],
  [{}, [], disk({ percent: 99.5 }), 'fail', '/var has used 99.5% of its space'],
  [{}, [], disk({ percent: 100, readOnly: true }), 'ok'],
  [{}, ['disk.percent <= 100'], disk({ percent: 100 }), 'ok'],
  [{}, ['disk.percent < 90'], disk({ inodesPercent: 100 }), 'fail', 'of its inodes'],
  [{}, ['disks["/"].percent < 90'], disk({ percent: 100 }), 'fail', '/var has used'],
  [{}, ['disks.all(path, disks[path].percent < 90)'], disk({ percent: 95 }), 'fail', 'disks is {"/var":{"percent":95'],
  [{}, ['memory.percent < 90'], { memory: { total: 100, available: 5 } }, 'fail', 'memory.percent is 95'],
  [{}, ['cpu.percent < 90'], { cpu: { user: 80, system: 15 } }, 'fail', 'cpu.percent is 95'],
  [nginx, ['process.count < 9'], { process: { count: 0 } }, 'fail', 'no process named nginx'],
  [nginx, ['!running'], { process: { count: 0 }, ...disk({ percent: 100 }) }, 'fail', '/var has used'],
])('plays %j with %j and %j offline', async (host, assertions, response, outcome, reason?) => {
  expect(await unmetIn({ host, expect: assertions }, { response, outcome, reason })).toEqual([]);
});

it('plays a restart offline', async () => {
  const runs = [
    { response: {}, repeat: 2, outcome: 'ok' },
    { response: { process: { uptime: 5 } }, outcome: 'warn' },
  ];
  expect(await unmetIn({ host: nginx, warnIf: ['process.startedAt != previous.process.startedAt'] }, { runs })).toEqual(
    [],
  );
});

it.runIf(process.platform === 'linux').each(['numbers["tcp.total"] >= 0', 'numbers["network.sent"] >= 0'])(
  'passes %s from the first run',
  async (assertion) => {
    expect(await runnerOf({ host: {}, expect: [assertion, 'disk.percent <= 100'] })()).toMatchObject({ outcome: 'ok' });
  },
);

it("refuses a process's number when no process is named", () => {
  const assertions = ['numbers["process.count"] > 0'];
  expect(complaintsAbout({ host: {}, expect: assertions })).toEqual([expect.stringContaining('process.count')]);
  expect(complaintsAbout({ host: nginx, expect: assertions })).toEqual([]);
});
