import type { Disk } from '../../host/disks.ts';
import { count, fields, flag, listOf, mapOf, text, type Infer } from '../../schema/fields.ts';
import type { Path, Problem } from '../../schema/problem.ts';
import { hasSecret } from '../../secrets/references.ts';
import type { ProbeKind } from '../probe.ts';
import { storedNumber } from '../stored.ts';

const schema = fields(
  'Reads figures of the machine that the runtime is on: `host: {}` is enough. It fails when a disk has used 99 % of its space, unless an `expect` assertion reads `disk`, or of its inodes, unless one reads `inodes`.',
  {
    disks: {
      ...listOf(
        'Absolute paths, each standing for the file system that holds it. The default is every local disk.',
        text(),
      ),
      minItems: 1,
    },
    interfaces: {
      ...listOf('The network interfaces to add up. The default is the physical ones.', text()),
      minItems: 1,
    },
    ports: {
      ...listOf('Count only the TCP sockets with these local ports.', count('A port.', 1, 65_535)),
      minItems: 1,
    },
    process: fields(
      'A process that must be running, unless an `expect` assertion reads `running`.',
      {
        name: text('Its name, as `ps -e` shows it.'),
        arguments: listOf('Arguments that it must have, each in full or as the file name that ends a path.', text()),
      },
      ['name'],
    ),
  },
);

const SPACE = {
  percent: 'The share that is used, from 0 to 100.',
  total: 'Bytes in all.',
  used: 'Bytes in use.',
  available: 'Bytes that programs can still have.',
};

type Group = keyof typeof STORED;

const storedIn = (group: Group) => storedNumber(([name]) => STORED[group].includes(String(name)) && `${group}.${name}`);

const figures = <const F extends Record<string, string>>(group: Group, description: string, named: F) =>
  ({ type: 'map<string, double>', description, fields: named, stored: storedIn(group) }) as const;

const variables = {
  load: figures('load', 'The load average.', {
    avg1: 'Over 1 minute.',
    avg5: 'Over 5 minutes.',
    avg15: 'Over 15 minutes.',
  }),
  cpu: figures('cpu', 'Shares of the time of all cores since the previous run, from 0 to 100.', {
    percent: 'Busy: `user`, `system` and `steal` together.',
    user: 'In programs.',
    system: 'In the kernel, interrupts included.',
    iowait: 'Idle while waiting for a disk.',
    steal: 'Taken by the hypervisor.',
    cores: 'The number of cores.',
  }),
  memory: figures('memory', 'Memory. Caches that the kernel can drop count as available.', SPACE),
  swap: figures('swap', 'Swap space. All zero when there is none.', SPACE),
  disk: figures('disk', 'The disk with the least room.', { percent: 'The share of its space that is used.' }),
  inodes: figures('inodes', 'The disk with the fewest inodes to spare.', {
    percent: 'The share of them that is used.',
  }),
  disks: {
    type: 'map',
    description:
      'Each disk by its path, as in `disks["/var"].percent`: `percent`, `inodesPercent`, `total`, `used`, `available`, `readOnly` and `mount`, the mount point that holds it.',
    stored: storedNumber(([path, field]) => field === 'percent' && `disks.${path}.percent`),
  },
  network: figures('network', 'Rates since the previous run. A condition on them is passed over in the first.', {
    received: 'Bytes received a second.',
    sent: 'Bytes sent a second.',
    errors: 'Bad packets a second.',
    drops: 'Dropped packets a second.',
  }),
  tcp: figures('tcp', 'The number of TCP sockets in each state.', {
    total: 'In any state but LISTEN.',
    established: 'ESTABLISHED.',
    listening: 'LISTEN.',
    synSent: 'SYN-SENT.',
    synReceived: 'SYN-RECEIVED.',
    finWait1: 'FIN-WAIT-1.',
    finWait2: 'FIN-WAIT-2.',
    timeWait: 'TIME-WAIT.',
    closeWait: 'CLOSE-WAIT.',
    lastAck: 'LAST-ACK.',
    closing: 'CLOSING.',
    closed: 'CLOSED.',
  }),
  running: {
    type: 'bool',
    description: 'Whether any process matches `process`.',
    stored: () => ({ at: ['numbers', 'process.count'], revive: (found: unknown) => found !== 0 }),
  },
  process: {
    type: 'map',
    description: 'The processes that match.',
    fields: {
      count: 'How many there are.',
      memory: 'Their resident memory together, in bytes.',
      threads: 'Their threads together.',
      pid: 'The id of the oldest. This and the next two are missing when there is none.',
      startedAt: 'When it started, as a timestamp.',
      uptime: 'Seconds since then.',
    },
    stored: storedIn('process'),
  },
} as const;

const amount = (description: string) => ({ type: 'number', description, minimum: 0 }) as const;

function madeUp(description: string, named: Readonly<Record<string, string>>) {
  return fields(description, Object.fromEntries(Object.entries(named).map(([name, words]) => [name, amount(words)])));
}

const { startedAt: _, ...processNumbers } = variables.process.fields;

const sample = {
  load: madeUp("A host's load average.", variables.load.fields),
  cpu: madeUp("A host's use of its CPU.", variables.cpu.fields),
  memory: madeUp("A host's memory.", SPACE),
  swap: madeUp("A host's swap space.", SPACE),
  disks: mapOf(
    "A host's disks, by path.",
    fields('A disk.', {
      ...madeUp('', { ...SPACE, inodesPercent: 'The share of inodes that is used.' }).properties,
      mount: text('The mount point that holds it. The default is its path.'),
      readOnly: flag('Whether its file system is read-only.'),
    }),
  ),
  network: madeUp("A host's traffic.", variables.network.fields),
  tcp: madeUp("A host's TCP sockets.", variables.tcp.fields),
  process: madeUp("A host's matching processes. By default there is one, started a day ago.", processNumbers),
};

export type HostSpec = Infer<typeof schema>;

type Numbers = Record<string, number>;

export interface HostSample extends Partial<Record<Exclude<keyof typeof sample, 'disks'>, Numbers>> {
  disks?: Record<string, Partial<Disk>>;
}

/** The figures that are kept with each run, as numbers named like `load.avg1`. */
export const STORED = {
  load: ['avg1'],
  cpu: ['user', 'system'],
  memory: ['percent'],
  swap: ['percent'],
  disk: ['percent'],
  inodes: ['percent'],
  network: ['received', 'sent'],
  tcp: ['total', 'established'],
  process: ['count', 'memory', 'threads'],
};

const MOST_DISKS = 32;

function problems({ disks = [], interfaces = [], process }: HostSpec): Problem[] {
  const found: Problem[] = [];
  const report = (path: Path, message: string, help?: string): void => {
    found.push({ rule: 'config/value', path, message, help });
  };
  if (disks.length > MOST_DISKS) report(['disks'], `a task can name at most ${MOST_DISKS} disks`, 'split it in two');
  for (const [i, path] of disks.entries()) {
    if (hasSecret(path)) report(['disks', i], "a disk's path is stored with each run, so it cannot be a secret");
    else if (!/^(\/|[a-z]:\\)[^\0]*$/i.test(path))
      report(['disks', i], 'a disk must be an absolute path', `did you mean /${path}?`);
    else if (path.startsWith('/dev/') && !path.startsWith('/dev/shm'))
      report(['disks', i], `${path} would measure /dev itself`, 'name the directory that the disk is mounted on');
  }
  for (const [i, name] of interfaces.entries()) {
    if (!hasSecret(name) && !/^[^\s/:*]{1,15}$/.test(name))
      report(['interfaces', i], `"${name}" is not the name of an interface`, 'name each in full, as ip link shows it');
  }
  if (process?.name.trim() === '') report(['process', 'name'], 'the name is empty');
  if (process?.name.startsWith('/'))
    report(
      ['process', 'name'],
      'a process goes by its name, not its path',
      `did you mean ${process.name.split('/').at(-1)}?`,
    );
  return found;
}

export const host = {
  schema,
  problems,
  sample,
  variables,
  fieldsIn: ({ disks, process }) => ({
    ...(disks && { disks }),
    ...(!process && { process: [], running: [] }),
    numbers: [
      ...Object.entries(STORED)
        .filter(([group]) => process || group !== 'process')
        .flatMap(([group, names]) => names.map((name) => `${group}.${name}`)),
      ...(disks ?? []).map((path) => `disks.${path}.percent`),
    ],
  }),
  storedComplaints: { unlessRead: ['running', 'disk', 'inodes'] },
  load: () => import('./run.ts'),
} as const satisfies ProbeKind<HostSpec, HostSample>;
