import { constants, createSecureServer, createServer } from 'node:http2';
import { createServer as createTcpServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import * as grpc from '@grpc/grpc-js';
import fc from 'fast-check';
import { HealthImplementation, service as healthService } from 'grpc-health-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CODES } from '../../src/probes/grpc/index.ts';
import { decodeResponse } from '../../src/probes/grpc/messages.ts';
import { complaintsAbout, unmetIn } from '../support/offline.ts';
import { privateCa } from '../support/pki.ts';
import { runnerOf } from '../support/probe.ts';
import { closedPort, listen, webServer } from '../support/servers.ts';

const OK = { outcome: 'ok' };
const { ca, tls, issue } = await privateCa();
const check = (port, spec = {}, more = {}, options = {}) =>
  runnerOf({ grpc: { host: '127.0.0.1', port, ...spec }, ...more }, options)();

/** A grpc-js server with the standard health service, or with `Check` in its place. */
async function realServer({ statuses = { '': 'SERVING' }, Check, secure, clientCa, hasHealth = true }: any = {}) {
  const server = new grpc.Server();
  const health = new HealthImplementation(statuses);
  if (Check) server.addService(healthService, { Check });
  else if (hasHealth) health.addToServer(server);
  const credentials = secure
    ? grpc.ServerCredentials.createSsl(
        clientCa ? Buffer.from(clientCa) : null,
        [{ cert_chain: Buffer.from(secure.cert), private_key: Buffer.from(secure.key) }],
        Boolean(clientCa),
      )
    : grpc.ServerCredentials.createInsecure();
  const port = await new Promise<number>((resolve, reject) =>
    server.bindAsync('127.0.0.1:0', credentials, (error, bound) => (error ? reject(error) : resolve(bound))),
  );
  onTestFinished(() => server.forceShutdown());
  return { port, health, server };
}

describe('a real server', () => {
  it('is followed from run to run, down to its end', async () => {
    const { port, health, server } = await realServer();
    const run = runnerOf({ grpc: { host: '127.0.0.1', port } });
    expect(await run()).toMatchObject({ ...OK, output: 'SERVING', ip: '127.0.0.1' });
    health.setStatus('', 'NOT_SERVING');
    expect(await run()).toMatchObject({
      outcome: 'fail',
      reason: 'the server is NOT_SERVING',
      errorClass: 'transient',
    });
    health.setStatus('', 'UNKNOWN');
    expect(await run()).toMatchObject({ outcome: 'fail', reason: 'the server is UNKNOWN' });
    server.forceShutdown();
    expect(await run()).toMatchObject({ outcome: 'fail', phase: 'connect' });
  });

  it('is asked about the named service', async () => {
    const long = 'é'.repeat(200);
    const { port } = await realServer({ statuses: { 'shop.Cart': 'NOT_SERVING', [long]: 'SERVING' } });
    expect(await check(port, { service: long })).toMatchObject(OK);
    expect((await check(port, { service: 'shop.Cart' })).reason).toBe('shop.Cart is NOT_SERVING');
    expect((await check(port, { service: 'shop.Kart' })).reason).toMatch(/NOT_FOUND.*does not know this service/);
  });

  it('may lack the health service', async () => {
    const { port } = await realServer({ hasHealth: false });
    expect(await check(port)).toMatchObject({
      outcome: 'fail',
      errorClass: 'persistent',
      reason: expect.stringContaining('has no health service'),
    });
    expect(await check(port, {}, { expect: ['code in ["OK", "UNIMPLEMENTED"]'] })).toMatchObject(OK);
  });

  it.each([
    ['NOT_SERVING', { expect: ['health == "NOT_SERVING"'] }, 'ok'],
    ['NOT_SERVING', { expect: ['code == "OK"'] }, 'fail'],
    ['NOT_SERVING', { warnIf: ['health != "SERVING"'] }, 'fail'],
    [undefined, { expect: ['health != "NOT_SERVING"'] }, 'fail'],
  ])('with %s and %j gives %s', async (status, assertions, outcome) => {
    const { port } = await realServer({ statuses: status ? { '': status } : {} });
    expect(await check(port, {}, assertions)).toMatchObject({ outcome });
  });

  it('gives each code its name and its class', async () => {
    const { port } = await realServer({
      Check: ({ request }, done) => done({ code: grpc.status[request.service], details: '100% kaputt ü' }),
    });
    const classes = {};
    for (const service of CODES.slice(1)) {
      const { reason, errorClass } = await check(port, { service });
      expect(reason).toContain(`${service} "100% kaputt ü"`);
      (classes[errorClass] ??= []).push(service);
    }
    expect(classes).toMatchObject({
      transient: ['CANCELLED', 'DEADLINE_EXCEEDED', 'RESOURCE_EXHAUSTED', 'ABORTED', 'UNAVAILABLE'],
      unknown: ['UNKNOWN', 'NOT_FOUND', 'INTERNAL', 'DATA_LOSS'],
      persistent: expect.arrayContaining(['UNAUTHENTICATED', 'PERMISSION_DENIED']),
    });
  });

  it('gets metadata, the authority and a deadline, and cannot leak a secret by echoing it', async () => {
    let seen;
    const { port } = await realServer({
      Check: (call, done) => {
        seen = { ...call.metadata.getMap(), host: call.getHost(), deadline: call.getDeadline() };
        done({ code: grpc.status.UNAUTHENTICATED, details: `${'x'.repeat(185)} ${seen.authorization}` });
      },
    });
    const spec = {
      authority: 'shop.test',
      metadata: { Authorization: 'Bearer ${{ secrets.T }}', 'trace-bin': 'AAE=' },
    };
    const run = await check(port, spec, {}, { secrets: { T: 'hunter2-hunter2' } });
    expect(seen).toMatchObject({
      authorization: 'Bearer hunter2-hunter2',
      'trace-bin': Buffer.from([0, 1]),
      host: 'shop.test',
    });
    expect(seen.deadline).toBeLessThan(Infinity);
    expect(run.outcome).toBe('fail');
    expect(JSON.stringify(run)).not.toContain('hunter');
    expect(await check(port, spec, {}, { secrets: { T: 'two\nlines' } })).toMatchObject({ outcome: 'error' });
  });

  it('that never answers is a timeout', async () => {
    const { port } = await realServer({ Check() {} });
    expect(await check(port, {}, { timeout: '300ms' })).toMatchObject({ outcome: 'timeout', phase: 'wait' });
  });

  it('shows its certificate, which is verified', async () => {
    const { port } = await realServer({ secure: await issue('rpc', { days: 5, names: ['rpc.test'] }) });
    const hosts = { hosts: '127.0.0.1 rpc.test' };
    expect(
      await check(port, { host: 'rpc.test', tls: { ca } }, { warnIf: ['cert.daysLeft < 7'] }, hosts),
    ).toMatchObject({ outcome: 'warn', cert: { subject: 'rpc' } });
    expect(await check(port, { authority: 'rpc.test:443', tls: { ca } })).toMatchObject(OK);
    expect(await check(port, { tls: { ca, serverName: 'rpc.test' } })).toMatchObject(OK);
    expect((await check(port, { tls: { ca } })).reason).toContain('not for 127.0.0.1');
    expect(await check(port, { tls: {} })).toMatchObject({ outcome: 'fail', phase: 'tls' });
    expect((await check(port)).reason).toContain('set tls: {}');
  });

  it('may ask for a client certificate', async () => {
    const { port } = await realServer({ secure: tls, clientCa: ca });
    expect(await check(port, { tls: { ca, ...(await issue('client')) } })).toMatchObject(OK);
    expect(await check(port, { tls: { ca } })).toMatchObject({
      outcome: 'fail',
      reason: expect.stringContaining('certificate required'),
    });
  });

  it('may not speak TLS', async () => {
    expect(await check((await realServer()).port, { tls: { ca } })).toMatchObject({ outcome: 'fail', phase: 'tls' });
  });
});

const HEAD = { ':status': 200, 'content-type': 'application/grpc' };
const framed = (...bytes) => Buffer.from([0, 0, 0, 0, bytes.length, ...bytes]);
const SERVING = framed(8, 1);
const answer =
  (body, trailers: any = { 'grpc-status': '0' }) =>
  (stream) => {
    stream.respond(HEAD, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers(trailers)).end(body);
  };
const headersOnly = (headers) => (stream) => stream.respond(headers, { endStream: true });
const endless = (chunk) => (stream) => {
  stream.respond(HEAD);
  // Node 24's server does not see a connection end while it writes without a pause.
  const more = (error?) => error || stream.destroyed || stream.write(chunk, (fault) => setTimeout(more, 5, fault));
  more();
};

describe.each([
  ['plain', undefined],
  ['TLS', { ca }],
])('a hostile %s server', (_, clientTls) => {
  async function against(handler, more = {}) {
    const server = clientTls ? createSecureServer(tls) : createServer();
    server.on('stream', (stream) => handler(stream.on('error', () => {}).resume(), listening));
    const listening = await listen(server);
    const run = await check(listening.port, clientTls && { tls: clientTls }, more);
    await expect.poll(() => listening.open.size, { interval: 5 }).toBe(0);
    return run;
  }

  it.each([
    ['sends no message', answer(undefined), 'holds no message'],
    ['cuts the message', answer(SERVING.subarray(0, 6)), 'cut short'],
    ['sends two', answer(Buffer.concat([SERVING, SERVING])), 'more than one'],
    ['compresses', answer(Buffer.from([1, 0, 0, 0, 2, 8, 1])), 'compressed'],
    ['sends garbage', answer(framed(8, 1, 0x12, 9)), 'not valid protobuf'],
    ['sends an unknown health', answer(framed(8, 77)), 'is UNKNOWN'],
    ['announces 4 GB', answer(Buffer.from([0, 255, 255, 255, 255])), 'limits.response'],
    ['never stops', endless(Buffer.alloc(4096)), 'too much for a health response'],
    ['fails after SERVING', answer(SERVING, { 'grpc-status': '13', 'grpc-message': 'bad %zz' }), 'INTERNAL "bad %zz"'],
    ['gives no status', answer(SERVING, { other: '1' }), 'no gRPC status'],
    ['gives a status that is no number', answer(SERVING, { 'grpc-status': 'ok' }), 'no gRPC status'],
    ['says OK in the headers alone', headersOnly({ ...HEAD, 'grpc-status': '0' }), 'no gRPC status'],
    [
      'is a web server',
      headersOnly({ ':status': 200, 'content-type': 'text/html' }),
      'not gRPC: content type "text/html"',
    ],
    ['is a gateway', headersOnly({ ':status': 503 }), 'HTTP status 503', 'transient'],
    ['is a gateway that speaks gRPC', headersOnly({ ':status': 503, 'grpc-status': '14' }), 'UNAVAILABLE', 'transient'],
    ['refuses the stream', (stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM), 'REFUSED_STREAM', 'transient'],
    ['cancels the stream', (stream) => stream.close(constants.NGHTTP2_CANCEL), 'cut off', 'transient'],
    ['goes away', (stream) => stream.session.goaway(constants.NGHTTP2_INTERNAL_ERROR), 'HTTP/2 failed'],
    [
      'hangs up after SERVING',
      (stream, { close }) => (stream.respond(HEAD), stream.write(SERVING, () => setImmediate(() => close()))),
      /cut off|reset/,
      'transient',
    ],
  ])('fails when it %s', async (_name, handler, reason, errorClass = expect.any(String)) => {
    expect(await against(handler)).toMatchObject({
      outcome: 'fail',
      errorClass,
      reason: expect.stringMatching(reason),
    });
  });

  it('passes with fields of a later version, sent a byte at a time', async () => {
    const run = await against(async (stream) => {
      stream.respond(HEAD, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
      for (const byte of framed(0x12, 2, 8, 2, 8, 1, 0x1d, 1, 2, 3, 4, 0x20, 0x80, 1))
        await new Promise((done) => stream.write(Buffer.from([byte]), done));
      stream.end();
    });
    expect(run).toMatchObject(OK);
  });

  it('times out when the status never follows SERVING', async () => {
    const run = await against((stream) => (stream.respond(HEAD), stream.write(SERVING)), { timeout: '300ms' });
    expect(run).toMatchObject({ outcome: 'timeout', phase: 'transfer' });
  });

  it.each([
    ['says nothing', () => {}, /timed out/],
    ['hangs up', (socket) => socket.destroy(), /cut off|reset|closed|HTTP\/2/],
    ['speaks another protocol', (socket) => socket.write('220 mail.test ESMTP ready\r\n'), /does not speak HTTP\/2/],
    [
      'floods it with pings, and reads nothing',
      (socket) => {
        const pings = Buffer.alloc(17 * 4000, Buffer.from([0, 0, 8, 6, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8]));
        const more = (error?) => (error ? socket.destroy() : socket.write(pings, more));
        socket.pause().write(Buffer.from([0, 0, 0, 4, 0, 0, 0, 0, 0]), more);
      },
      /HTTP\/2|timed out/,
    ],
  ])('leaves no socket when it %s', async (_name, handler, reason) => {
    const serve = (socket) => handler(socket.on('error', () => {}).resume());
    const { port, open } = await listen(clientTls ? createTlsServer(tls, serve) : createTcpServer(serve));
    expect((await check(port, clientTls && { tls: clientTls }, { timeout: '300ms' })).reason).toMatch(reason);
    await expect.poll(() => open.size).toBe(0);
  });
});

it('fails on a closed port, an unknown name and an HTTP/1.1 server', async () => {
  expect((await check(await closedPort())).reason).toContain('connection refused');
  expect(await check(1, { host: 'gone.test' })).toMatchObject({ outcome: 'fail', phase: 'dns' });
  expect((await check((await webServer()).port)).reason).toContain('does not speak HTTP/2');
  expect(await check((await webServer(undefined, { tls })).port, { tls: { ca } })).toMatchObject({
    outcome: 'fail',
    phase: 'tls',
  });
});

it('reads any bytes as a status or as a fault in plain words', () => {
  const outcome = (bytes) => {
    try {
      return String(decodeResponse(framed(...bytes)));
    } catch (error: any) {
      return error.message;
    }
  };
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => {
      expect(outcome(bytes)).toMatch(/^\d|not valid protobuf$/);
    }),
  );
});

it.each([
  [{ host: 'rpc.test:443' }, 'write host: rpc.test and port: 443'],
  [{ host: 'grpc://rpc.test' }, 'a host name or an IP address'],
  [{ metadata: { 'grpc-timeout': '1S' } }, 'cannot be set'],
  [{ metadata: { Host: 'a' } }, 'set authority'],
  [{ metadata: { 'a b': 'c' } }, 'not a valid metadata name'],
  [{ metadata: { a: 'ü' } }, 'printable ASCII'],
  [{ metadata: { 'a-bin': '!' } }, 'must be base64'],
  [{ tls: { ca: '/etc/ca.pem' } }, 'must be PEM text'],
])('refuses %j at load', (spec, words) => {
  expect(complaintsAbout({ grpc: { host: '::1', port: 1, ...spec } })).toEqual([expect.stringContaining(words)]);
});

it.each([
  [{}, { outcome: 'ok' }],
  [{ health: 'NOT_SERVING' }, { outcome: 'fail', attempts: 3 }],
  [
    { code: 'UNAUTHENTICATED', message: 'who?' },
    { outcome: 'fail', attempts: 1, reason: 'who?' },
  ],
  [{ cert: { daysLeft: 2 } }, { outcome: 'warn' }],
])('plays %j offline', async (response, expected) => {
  const task = { grpc: { host: 'rpc.test', port: 443, tls: {} }, warnIf: ['cert.daysLeft < 7'] };
  expect(await unmetIn(task, { response, ...expected })).toEqual([]);
});
