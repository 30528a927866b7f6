import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { readCpuTimes } from '../../src/host/cpu.ts';
import { readMemory } from '../../src/host/memory.ts';
import { readMounts } from '../../src/host/mounts.ts';
import { readConnections, readTraffic } from '../../src/host/network.ts';
import { withinDeadline } from '../../src/net/deadline.ts';
import { Failure } from '../../src/net/failure.ts';
import { hostProblems, parseHost, splitPort } from '../../src/net/hosts.ts';
import { measureDrift } from '../../src/net/sntp.ts';
import { parsePluginOutput } from '../../src/probes/exec/nagios.ts';
import { readReport } from '../../src/probes/heartbeat/report.ts';
import { readSamples } from '../../src/probes/metrics/exposition.ts';
import { parseQuery, QueryError } from '../../src/probes/metrics/query.ts';
import { reportOf } from '../../src/probes/ping/report.ts';
import { redactNothing } from '../../src/secrets/redact.ts';
import { systemClock } from '../../src/time/clock.ts';
import { damaged, forAll, forAllAsync, outcomeOf, soup } from '../support/arbitraries.ts';
import { FakeClock } from '../support/clock.ts';
import { scratch, writeFiles } from '../support/files.ts';
import { resolverWith } from '../support/probe.ts';

const SIGNS = [...'"\'`\\{}(),=~!|/.:#-e09 \n'.split(''), 'or', 'sum'];
const count = fc.nat(999_999_999);

it('reads a metrics query, or says what is wrong with it', () => {
  forAll(
    damaged('sum(a{b="c",d=~`e.*`}) or {"f.g"} or 0', SIGNS),
    (source) => {
      const query = outcomeOf(() => parseQuery(source));
      expect(query instanceof QueryError || query.selectors.length > 0).toBe(true);
    },
    1000,
  );
  forAll(soup([...SIGNS, 'é']), (value) =>
    expect(parseQuery(`a{b=${JSON.stringify(value)}}`).selectors[0].labels[0].exactly).toBe(value),
  );
});

it('refuses an endless metrics query, and stops at a quote that is never closed', () => {
  expect(() => parseQuery(`a{${'b="c",'.repeat(3000)}}`)).toThrow('over the limit of 10000');
  expect(() => parseQuery(`a{b=${'"\\'.repeat(30_000)}`)).toThrow('expected a value in quotes, but found "');
});

it('counts the samples of a damaged metrics page, or blames the page', () => {
  forAll(
    damaged('# TYPE a counter\na{b="c\\n"} 1e3 17\n{"d.e",f="g"} -Inf # {h="i"} 1\n', SIGNS),
    (page) => {
      const read = outcomeOf(() => readSamples(page, () => () => {}, redactNothing));
      expect(read instanceof Failure || Number.isInteger(read)).toBe(true);
    },
    500,
  );
});

const printed = (sent, received, ms) =>
  `${sent} packets transmitted, ${received} received, 0% packet loss\nrtt min/avg/max/mdev = ${ms}/${ms}/${ms}/0.0 ms\n`;
const pinged = (stdout) => reportOf({ stdout, stderr: '', wasInterrupted: false }, '127.0.0.1', redactNothing);

it("reads back ping's figures, and never finds more replies than requests", () => {
  forAll(fc.tuple(fc.nat(99), fc.nat(99), count), ([lost, more, micros]) => {
    const [received, avg] = [more + 1, micros / 1000];
    expect(pinged(printed(lost + received, received, avg))).toMatchObject({
      sent: lost + received,
      received,
      rtt: { avg },
    });
  });
  forAll(damaged(printed(3, 2, 1.5), SIGNS), (stdout) => {
    const report = outcomeOf(() => pinged(stdout));
    expect(report instanceof Failure || (report.received <= report.sent && (report.rtt?.avg ?? 0) >= 0)).toBe(true);
  });
});

it("reads back a plugin's data, and finds only numbers in other output", () => {
  const label = soup(['a', ' ', "'", '/', '|', '__proto__']).filter(Boolean);
  forAll(fc.tuple(label, fc.double({ noNaN: true, noDefaultInfinity: true })), ([name, value]) => {
    const { perf } = parsePluginOutput(`OK | '${name.replaceAll("'", "''")}'=${value}ms;1;2`);
    expect(Object.entries(perf)).toEqual([[name, Number(String(value))]]);
  });
  forAll(damaged("OK | a=1,5s;2 'b c'=1e9\nmore | d=.5", SIGNS), (stdout) =>
    expect(Object.values(parsePluginOutput(stdout).perf).every(Number.isFinite)).toBe(true),
  );
});

it("takes only finite numbers and a few exceptions from any job's report", () => {
  const keys = fc.constantFrom('exceptions', 'type', 'message', 'a');
  const values = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(Infinity, -Infinity));
  forAll(
    fc.dictionary(keys, fc.oneof(values, fc.dictionary(keys, values))),
    (json) => {
      const { numbers, exceptions } = readReport(json);
      expect([Object.values(numbers).every(Number.isFinite), exceptions.length <= 20]).toEqual([true, true]);
    },
    500,
  );
});

it('reads back any address and port, and accepts a host only in a form that it reads the same again', () => {
  forAll(fc.tuple(fc.oneof(fc.ipV4(), fc.ipV6()), fc.nat(65_535)), ([address, port]) => {
    const split = splitPort(`${address.includes(':') ? `[${address}]` : address}:${port}`);
    expect([parseHost(split.host), split.port]).toEqual([address, port]);
  });
  forAll(
    soup([...'aA1.:-_[]%/@ üß。１'.split(''), '::', 'xn--']),
    (written) => {
      const host = parseHost(written);
      expect(hostProblems(written, { hasPort: true })).toHaveLength(host === undefined ? 1 : 0);
      expect(host && parseHost(host)).toBe(host);
    },
    2000,
  );
});

it('finds a name in a hosts file, whatever the other lines hold', async () => {
  const noise = soup([...SIGNS, '\t', '\r', '::1', '10.0.0.1', 'ndots:', 'search'], 30);
  await forAllAsync(
    fc.tuple(noise, fc.ipV4(), noise),
    async ([before, address, after]) => {
      const resolver = resolverWith({ hosts: `${before}\n${address}\tx Site.test #${after}`, resolvConf: before });
      expect(await resolver.resolve('site.test', undefined)).toEqual([address]);
    },
    30,
  );
});

it("reads back the kernel's figures, with any name for a mount or an interface", async () => {
  const proc = scratch();
  const names = fc.tuple(
    soup(['a', ' ', '-', ' - ', '\\', '\n', '040', 'é']),
    fc.stringMatching(/^[a-z][\w.-]{0,14}$/),
  );
  await forAllAsync(fc.tuple(names, count, count), async ([[mount, device], a, b]) => {
    const escaped = mount.replace(/[ \n\\]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`);
    writeFiles(proc, {
      'self/mountinfo': `1 2 8:1 / /${escaped} rw shared:1 - ext4 /dev/sda1 rw\n`,
      meminfo: `MemTotal: ${a + b} kB\nMemAvailable:  ${b} kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n`,
      stat: `cpu  ${a} 0 0 ${b} 0 0 0 0 0 0\ncpu0 0\n`,
      'net/dev': `${device.padStart(6)}:${a} 0 0 0 0 0 0 0 ${b} 0 0 0 0 0 0 0\n`,
      'net/tcp': ` 0: 0100007F:${(a % 65_536).toString(16).padStart(4, '0')} 0100007F:0050 01 0\n`,
    });
    expect([...(await readMounts(proc)).keys()]).toEqual([`/${mount}`]);
    expect((await readMemory(proc)).memory.used).toBe(a * 1024);
    expect(await readCpuTimes(proc)).toMatchObject({ user: a, idle: b });
    expect((await readTraffic([device], proc)).get(device)).toMatchObject({ received: a, sent: b });
    expect(await readConnections({ ports: [a % 65_536] }, proc)).toMatchObject({ established: 1, total: 1 });
  });
});

it('reads any time from a time server, also past 2036, and refuses other answers in its own words', async () => {
  let answer = Buffer.alloc(48);
  const server = createSocket('udp4').on('message', (request, { port, address }) => {
    request.copy(answer, 24, 40);
    server.send(answer, port, address);
  });
  await once(server.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const [clock, reach] = [new FakeClock(), { clock: systemClock, resolver: resolverWith() }];
  const ask = (bytes) => {
    answer = Buffer.from(bytes);
    const endpoint = { host: '127.0.0.1', port: server.address().port };
    return withinDeadline(reach, 10_000, (network) => measureDrift(endpoint, clock, network));
  };
  await forAllAsync(fc.integer({ min: 0, max: 4e9 }), async (seconds) => {
    const bytes = Buffer.alloc(48).fill(Buffer.of(0x24, 1), 0, 2);
    for (const at of [32, 40]) bytes.writeUInt32BE((seconds + 2_208_988_800) % 2 ** 32, at);
    expect((await ask(bytes)).offset).toBe(clock.now() - seconds * 1000);
  });
  await forAllAsync(fc.uint8Array({ minLength: 48, maxLength: 70 }), async (bytes) =>
    expect(await ask(bytes).then(({ offset }) => String(offset), String)).toMatch(/^-?\d|not synchronised/),
  );
});
