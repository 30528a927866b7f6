import { createServer as createTlsServer } from 'node:tls';
import { AUTHENTIC_DATA, decode, encode, TRUNCATED_RESPONSE } from 'dns-packet';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeReply } from '../../src/probes/dns/message.ts';
import { recordsOf } from '../../src/probes/dns/records.ts';
import { daemon, serverDirectory } from '../support/daemon.ts';
import { programOrSkip } from '../support/files.ts';
import { privateCa } from '../support/pki.ts';
import { runnerOf } from '../support/probe.ts';
import { closedPort, listen } from '../support/servers.ts';
import {
  closedUdpPort,
  drip,
  endless,
  expectNoSockets,
  failure,
  HOST,
  refusalOf,
  rehearsed,
  tcpServer,
  udpServer,
} from '../support/wire.ts';

const OK = { outcome: 'ok' };
const ask = (port, dns = {}, more = {}, options = {}) =>
  runnerOf({ dns: { name: 'a.test', server: `${HOST}:${port}`, ...dns }, ...more }, options)();

const APEX = '$TTL 300\n@ SOA ns.zone.test. admin.zone.test. 4000000000 7200 900 86400 60\n@ NS ns.zone.test.\n';
const ZONE = `${APEX}
@ A 192.0.2.2
@ A 192.0.2.1
@ AAAA 2001:0:0:1:0:0:0:1
@ MX 10 Mail
@ TXT "v=spf1 " "-all"
@ CAA 0 issue "ca.test; a=B"
ns A 192.0.2.53
www 60 CNAME zone.test.
dangling CNAME gone
_sip._tcp SRV 1 5 5060 sip
xn--bcher-kva A 192.0.2.9
child NS ns
${Array.from({ length: 30 }, (_, i) => `big TXT "${i}${'x'.repeat(200)}"`).join('\n')}
`;

async function nsd(context) {
  const program = programOrSkip('nsd', context);
  const port = await closedPort();
  const zones = {
    'zone.test': ZONE,
    '2.0.192.in-addr.arpa': `${APEX}1 PTR zone.test.\n`,
    '8.b.d.0.1.0.0.2.ip6.arpa': `${APEX}b.a.${'0.'.repeat(21)}0 PTR six.test.\n`,
  };
  const unused = ['username', 'database', 'pidfile', 'zonelistfile', 'xfrdfile'].map((key) => `${key}: ""`);
  const config = [
    `server:\nip-address: ${HOST}@${port}\nzonesdir: "."\nxfrdir: "."\nrrl-ratelimit: 0`,
    ...unused,
    'remote-control:\ncontrol-enable: no',
    ...[...Object.keys(zones), 'unloaded.test'].map((name) => `zone:\nname: ${name}\nzonefile: ${name}`),
  ];
  const cwd = serverDirectory({ ...zones, 'nsd.conf': `${config.join('\n')}\n` });
  await daemon(program, ['-d', '-c', 'nsd.conf'], { cwd, ready: /nsd started/ });
  return port;
}

describe('against real servers', () => {
  it('reads every type, over UDP and TCP', async (context) => {
    const port = await nsd(context);
    const cases = [
      ['Zone.Test.', undefined, 'answers == ["192.0.2.1", "192.0.2.2"] && flags.aa && !flags.ra && rcode == "NOERROR"'],
      ['zone.test', 'AAAA', '"2001:0:0:1::1" in answers && records.all(r, r.ttl == 300)'],
      ['www.zone.test', 'CNAME', 'answers == ["zone.test"]'],
      ['www.zone.test', 'A', 'size(answers) == 2 && records[0].type == "CNAME" && records[0].ttl == 60'],
      ['zone.test', 'MX', 'answers == ["10 mail.zone.test"] && records.exists(r, r.exchange == "mail.zone.test")'],
      ['zone.test', 'NS', 'answers == ["ns.zone.test"] && additional[0].value == "192.0.2.53"'],
      ['zone.test', 'TXT', 'answers == ["v=spf1 -all"]'],
      ['zone.test', 'MX', String.raw`records[0].line == "zone.test.\t300\tIN\tMX\t10 mail.zone.test."`],
      ['zone.test', 'TXT', `records[0].line.endsWith('"v=spf1 -all"')`],
      ['_sip._tcp.zone.test', 'SRV', 'answers == ["1 5 5060 sip.zone.test"] && records[0].port == 5060'],
      ['zone.test', 'SOA', 'records[0].serial == 4000000000 && records[0].rname == "admin.zone.test"'],
      ['zone.test', 'CAA', `answers == ['0 issue "ca.test; a=B"'] && records[0].content == "ca.test; a=B"`],
      ['192.0.2.1', undefined, 'answers == ["zone.test"]'],
      ['2001:db8::ab', 'PTR', 'answers == ["six.test"]'],
      ['Bücher.zone.test', 'A', '"192.0.2.9" in answers'],
      ['big.zone.test', 'TXT', 'size(answers) == 30'],
    ];
    for (const [name, type, assertion] of cases) {
      for (const protocol of ['udp', 'tcp'])
        expect(await ask(port, { name, type, protocol }, { expect: [assertion] })).toMatchObject(OK);
    }
    await expectNoSockets();
  });

  it('fails with no answer, unless an assertion takes that over', async (context) => {
    const port = await nsd(context);
    const cases = [
      ['gone.zone.test', 'gone.zone.test: no such name (NXDOMAIN)', 'unknown', 'rcode == "NXDOMAIN"'],
      ['dangling.zone.test', '(an alias of gone.zone.test): no such name', 'unknown', 'rcode != "NOERROR"'],
      ['big.zone.test', 'big.zone.test has no A record', 'unknown', 'size(answers) == 0'],
      ['a.child.zone.test', 'only a referral', 'unknown', 'answers == [] && authority[0].type == "NS"'],
      ['other.test', '(REFUSED)', 'persistent', 'rcode == "REFUSED"'],
      ['unloaded.test', '(SERVFAIL)', 'transient', 'rcode == "SERVFAIL"'],
    ];
    for (const [name, words, errorClass, takeover] of cases) {
      expect(await ask(port, { name }, { expect: ['ms >= 0'] })).toMatchObject(failure(words, { errorClass }));
      expect(await ask(port, { name }, { expect: [takeover] })).toMatchObject(OK);
    }
    expect(await ask(port, { name: 'other.test' }, { expect: ['!("192.0.2.1" in answers)'] })).toMatchObject(
      failure('REFUSED'),
    );
    expect(await ask(port, { name: 'big.zone.test' }, { expect: ['rcode == "NOERROR"'] })).toMatchObject(
      failure('no A record'),
    );
  });

  it("asks the system's servers in turn, and a server by its name", async (context) => {
    const program = programOrSkip('dnsmasq', context);
    const [upstream, port] = [await nsd(context), await closedPort()];
    const args = `-d -C /dev/null -R -h -z -a ${HOST} -p ${port} -S ${HOST}#${upstream}`.split(' ');
    await daemon(program, args, { ready: /started/ });
    const task = { expect: ['flags.ra && "192.0.2.1" in answers'], timeout: '2s' };
    const servers = [await closedUdpPort(), (await udpServer()).port, port].map((each) => `${HOST}:${each}`);
    expect(await ask(0, { name: 'www.zone.test', server: undefined }, task, { servers })).toMatchObject(OK);
    expect(await ask(0, { name: 'zone.test', server: `localhost:${port}` }, task)).toMatchObject({ ...OK, ip: HOST });
    expect(await ask(0, { server: undefined, ipFamily: 6 }, {}, { servers })).toMatchObject({ outcome: 'error' });
    await expectNoSockets(1);
  });
});

const A = (data, name = 'a.test') => ({ type: 'A', name, data });
function answer(query, more: any = {}) {
  const { id, questions } = decode(query);
  return encode({ id, type: 'response', questions, answers: [A('192.0.2.1')], ...more });
}
const framed = (bytes) => Buffer.concat([Buffer.from([bytes.length >> 8, bytes.length & 255]), bytes]);
const onQuery = (act) => (socket) =>
  socket.on('error', () => {}).once('data', (bytes) => act(bytes.subarray(2), socket));
const replying = async (make) => (await udpServer((query, reply) => reply(make(query)))).port;
/** A reply whose one record is these bytes. */
const withRecord = (query, hex) => {
  const bytes = Buffer.concat([answer(query, { answers: [] }), Buffer.from(hex.replaceAll(' ', ''), 'hex')]);
  bytes.writeUInt16BE(1, 6);
  return bytes;
};

describe('against odd servers', () => {
  it('sends EDNS, and sends a lost query again', async () => {
    const { port, heard } = await udpServer(
      (query, reply) => heard.length > 1 && reply(answer(query, { flags: AUTHENTIC_DATA })),
    );
    expect(await ask(port, { recursion: false }, { timeout: '2s', expect: ['flags.ad'] })).toMatchObject({
      ...OK,
      attempts: 1,
    });
    expect(decode(heard[1])).toMatchObject({ flag_rd: false, additionals: [{ type: 'OPT', udpPayloadSize: 1232 }] });
  });

  it('does without EDNS where it is not known, and reads an extended code', async () => {
    const formerr = { flags: 1, questions: [], answers: [] };
    expect(
      await ask(await replying((query) => answer(query, decode(query).additionals?.length ? formerr : {}))),
    ).toMatchObject(OK);
    const additionals = [{ type: 'OPT', name: '.', extendedRcode: 1 }];
    expect(await ask(await replying((query) => answer(query, { additionals })))).toMatchObject(failure('BADVERS'));
  });

  it('ignores what is no reply to its query', async () => {
    const answers = [A('192.0.2.66')];
    const replies = (query) => [
      Buffer.from('junk'),
      query,
      answer(query, { answers, id: query.readUInt16BE(0) ^ 1 }),
      answer(query, { answers, questions: [{ name: 'b.test', type: 'A' }] }),
      answer(query, { answers, questions: [{ name: 'a.test', type: 'MX' }] }),
      answer(query, { answers, questions: [] }),
      answer(query, { questions: [{ name: 'A.Test', type: 'A' }] }),
    ];
    const other = await udpServer();
    const udp = await udpServer((query, reply, from) =>
      other.socket.send(answer(query, { answers }), from.port, from.address, () => replies(query).forEach(reply)),
    );
    const tcp = await tcpServer(onQuery((query, socket) => drip(Buffer.concat(replies(query).map(framed)))(socket)));
    expect(await ask(udp.port)).toMatchObject({ ...OK, output: '192.0.2.1' });
    expect(await ask(tcp.port, { protocol: 'tcp' })).toMatchObject({ ...OK, output: '192.0.2.1' });
  });

  it.each([
    ['for another name', [A('192.0.2.1', 'b.test')]],
    ['of another class', [{ ...A('192.0.2.1'), class: 'CH' }]],
    [
      'in a loop of aliases',
      [
        { type: 'CNAME', name: 'a.test', data: 'b.test' },
        { type: 'CNAME', name: 'b.test', data: 'a.test' },
      ],
    ],
  ])('counts no record %s', async (_, answers) => {
    expect(await ask(await replying((query) => answer(query, { answers })))).toMatchObject(failure('has no A record'));
  });

  it.each([
    ['a pointer to itself', 'c018 0001 0001 00000001 0004 c0000201'],
    ['a pointer loop through a label', '0161 c018 0001 0001 00000001 0004 c0000201'],
    ['an address that is cut short', 'c00c 0001 0001 00000001 0004 c000'],
    ['an address of the wrong length', 'c00c 0001 0001 00000001 0006 c00002010000'],
    ['a length past the end', 'c00c 0010 0001 00000001 ffff 0161'],
    ['a missing record', ''],
  ])('fails on %s', async (_, hex) => {
    expect(await ask(await replying((query) => withRecord(query, hex)))).toMatchObject(
      failure('the reply is malformed'),
    );
  });

  it('survives any damage to a reply', () => {
    const answers = [
      A('192.0.2.1'),
      { type: 'AAAA', name: 'a', data: '::1' },
      { type: 'TXT', name: 'a', data: 'x' },
      { type: 'MX', name: 'a', data: { exchange: 'b' } },
      { type: 'CAA', name: 'a', data: { tag: 'issue', value: 'b' } },
    ];
    const whole = encode({ type: 'response', answers } as any);
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 4 }), (changes) => {
        const bytes = Buffer.from(whole);
        for (const [at, value] of changes) bytes[at] = value;
        expect(() => recordsOf(decodeReply(bytes)?.answers)).not.toThrow();
      }),
      { numRuns: 3000 },
    );
  });

  const truncated = (query) => answer(query, { flags: TRUNCATED_RESPONSE });
  it.each([
    ['truncated, even over TCP', (query, socket) => socket.write(framed(truncated(query)))],
    ['closed before a whole reply', (_, socket) => socket.end(Buffer.from([255, 255, 0]))],
    ['limits.response', (_, socket) => endless('x')(socket)],
  ])('never uses a truncated reply: %s', async (words, act) => {
    const { port, close } = await tcpServer(onQuery(act));
    await udpServer((query, reply) => reply(truncated(query).subarray(0, -2)), HOST, port);
    expect(await ask(port)).toMatchObject(failure(words));
    await expectNoSockets(1);
    close();
    expect(await ask(port)).toMatchObject(
      failure(`did not fit in UDP, and over TCP: ${HOST}:${port}: connection refused`),
    );
  });

  it('fails on silence, on a closed port and past limits.response', async () => {
    expect(await ask((await udpServer()).port, {}, { timeout: '300ms' })).toMatchObject({
      outcome: 'timeout',
      phase: 'wait',
    });
    expect(await ask(await closedUdpPort())).toMatchObject(failure('connection refused', { errorClass: 'transient' }));
    expect(await ask(await replying(answer), {}, { limits: { response: '20B' } })).toMatchObject(
      failure('limits.response'),
    );
    await expectNoSockets(2);
  });

  it('speaks DNS over TLS, and verifies the name of the server', async () => {
    const { ca, issue } = await privateCa();
    const tls = await issue('dot', { names: ['localhost'] });
    const { port } = await listen(
      createTlsServer(
        tls,
        onQuery((query, socket) => socket.write(framed(answer(query)))),
      ),
    );
    expect(
      await ask(0, { server: `localhost:${port}`, tls: { ca } }, { expect: ['cert.subject == "dot"'] }),
    ).toMatchObject(OK);
    expect(await ask(port, { tls: { ca } })).toMatchObject(failure('not for 127.0.0.1'));
  });

  it('hides a secret name', async () => {
    const port = await replying((query) => answer(query, { flags: 3, answers: [] }));
    const run = await ask(port, { name: '${{ secrets.N }}' }, {}, { secrets: { N: '192.0.2.77' } });
    expect(run.reason).toBe('[secret N]: no such name (NXDOMAIN)');
  });
});

it.each([
  [{ name: 'https://example.com/' }, 'did you mean example.com?'],
  [{ name: 'a..test' }, 'labels of 1 to 63'],
  [{ name: `${'a'.repeat(64)}.test` }, 'labels of 1 to 63'],
  [{ name: '192.0.2.1', type: 'A' }, 'an address has no A record'],
  [{ type: 'mx' }, 'did you mean MX?'],
  [{ server: 'udp://127.0.0.1:53' }, 'did you mean 127.0.0.1:53?'],
  [{ server: '127.0.0.1:70000' }, 'optional :port'],
  [{ tls: {} }, 'needs a server'],
])('refuses %j', (dns, words) => {
  expect(refusalOf({ dns: { name: 'a.test', ...dns } })).toContain(words);
});

it.each(['.', '*.a.test', '5.0/25.2.0.192.in-addr.arpa'])('takes the name %s', (name) => {
  expect(refusalOf({ dns: { name, server: '[::1]:5353' } })).toBe('');
});

it('plays offline tests', async () => {
  const task = { dns: { name: 'a.test', type: 'MX' }, warnIf: ['records.exists(r, r.preference > 10 || r.ttl < 60)'] };
  const tests = [
    { response: {}, outcome: 'ok' },
    { response: { answers: ['20 mx.test'] }, outcome: 'warn' },
    { response: { ttl: 5 }, outcome: 'warn' },
    { response: { answers: [] }, outcome: 'fail', reason: 'no MX record' },
    { response: { rcode: 'SERVFAIL' }, outcome: 'fail', attempts: 3 },
  ];
  expect(await rehearsed({ ...task, timeout: '2s' }, tests)).toMatchObject({ code: 0 });
});

it.each([
  ['answers == previous.answers', 'fail'],
  ['answers.all(each, each.startsWith("10."))', 'fail'],
  ['size(answers) == 0', 'ok'],
])('judges a record that stays deleted, under %s', async (assertion, outcome) => {
  const port = await replying((query) => answer(query, { answers: [] }));
  const runner = runnerOf({
    dns: { name: 'a.test', server: `${HOST}:${port}` },
    expect: [assertion],
    retry: { times: 0 },
  });
  const runs = [await runner(), await runner(), await runner()];
  expect(runs.map((run) => run.outcome)).toEqual([outcome, outcome, outcome]);
});
