import { Command } from 'commander';
import { expect, it } from 'vitest';
import { CODE_MS, Credentials, SESSION_MS } from '../../src/access/credentials.ts';
import { MOST_PASSES, Passes } from '../../src/access/passes.ts';
import { TrustedProxy } from '../../src/access/proxy.ts';
import { ADMIN } from '../../src/access/roles.ts';
import { MOST_ADDRESSES, Throttle } from '../../src/access/throttle.ts';
import { MOST_TOKENS } from '../../src/access/tokens.ts';
import { bridgeGap } from '../../src/backup/gap.ts';
import { addAccessOptions } from '../../src/cli/access-commands.ts';
import { HOUR, SECOND } from '../../src/time/duration.ts';
import { FakeClock } from '../support/clock.ts';

function stored() {
  const [clock, facts] = [new FakeClock(), {}];
  const journal: any = { putFacts: (changed) => Object.assign(facts, changed) };
  const start = (token = 'first') =>
    Credentials.open(token, { clock, journal, facts: JSON.parse(JSON.stringify(facts)) });
  return { clock, facts, journal, start };
}

function create(credentials, name, expiresAt: number | null = null) {
  const made = credentials.tokens.create({ name, role: 'viewer', createdBy: 'ada', expiresAt });
  return { ...made, holder: credentials.holderOfToken(made.secret) };
}

it('lets a code and a session last their time, and no longer', async () => {
  const { clock, start } = stored();
  const credentials = await start();
  const [early, late] = [credentials.issueCode(ADMIN), credentials.issueCode(ADMIN)];
  const { secret } = await credentials.startSession(ADMIN);
  expect([credentials.holderOfSession(early.secret), credentials.spendCode(secret)]).toEqual([undefined, undefined]);
  clock.advance(CODE_MS - 1);
  expect(credentials.spendCode(early.secret)).toEqual(ADMIN);
  clock.advance(1);
  expect(credentials.spendCode(late.secret)).toBeUndefined();
  clock.advance(SESSION_MS - CODE_MS - 1);
  expect(credentials.holderOfSession(secret)).toEqual(ADMIN);
  clock.advance(1);
  expect(credentials.holderOfSession(secret)).toBeUndefined();
});

it('ends a session when its token expires', async () => {
  const { clock, start } = stored();
  const credentials = await start();
  const { secret, holder } = create(credentials, 'ci', clock.now() + HOUR);
  const session = await credentials.startSession(holder);
  clock.advance(HOUR);
  expect([credentials.holderOfToken(secret), credentials.holderOfSession(session.secret)]).toEqual([
    'expired',
    undefined,
  ]);
});

it('keeps nothing of a revoked token, also after a restart and for a new token of its name', async () => {
  const { start } = stored();
  const credentials = await start();
  const { token, secret, holder } = create(credentials, 'ci');
  const [session, code] = [await credentials.startSession(holder), credentials.issueCode(holder)];
  expect(() => create(credentials, 'ci')).toThrow('revoke it first');
  credentials.revoke(token);
  create(credentials, 'ci');
  expect(credentials.spendCode(code.secret)).toBeUndefined();
  const again = await start();
  expect([again.holderOfToken(secret), again.holderOfSession(session.secret)]).toEqual([undefined, undefined]);
});

it("ends the admin token's sessions for good when it changes, and no others", async () => {
  const { start } = stored();
  const credentials = await start();
  const sessions = [
    await credentials.startSession(ADMIN),
    await credentials.startSession(create(credentials, 'ci').holder),
  ];
  const namesAfter = async (token) => {
    const again = await start(token);
    return sessions.map(({ secret }) => again.holderOfSession(secret)?.name);
  };
  expect(await namesAfter('first')).toEqual(['admin', 'ci']);
  expect(await namesAfter('second')).toEqual([undefined, 'ci']);
  expect(await namesAfter('first')).toEqual([undefined, 'ci']);
});

it('restores the tokens of a backup, and none of its sessions', async () => {
  const { clock, facts, journal, start } = stored();
  const credentials = await start();
  const { secret, holder } = create(credentials, 'ci');
  const session = await credentials.startSession(holder);
  bridgeGap({ tasks: [], deliveries: [], facts }, journal, clock.now());
  const again = await start();
  expect([again.holderOfToken(secret), again.holderOfSession(session.secret)]).toEqual([holder, undefined]);
  expect(again.realm).not.toBe(credentials.realm);
});

it('bounds tokens, and sessions at the cost of whoever has the most', async () => {
  const credentials = await stored().start();
  const [{ holder }] = Array.from({ length: MOST_TOKENS }, (_, i) => create(credentials, `t${i}`));
  expect(() => create(credentials, 'more')).toThrow('the limit');
  const passes = new Passes(new FakeClock());
  const ofAdmin = passes.issue(ADMIN, Infinity);
  const [oldest, next] = Array.from({ length: MOST_PASSES }, () => passes.issue(holder, Infinity));
  expect(passes.all).toHaveLength(MOST_PASSES);
  expect([ofAdmin, oldest, next].map((secret) => passes.holderOf(secret))).toEqual([ADMIN, undefined, holder]);
});

it('counts failures for a minute, and for a bounded number of addresses', () => {
  const clock = new FakeClock();
  const throttle = new Throttle(clock, 1);
  expect([throttle.fail('a'), throttle.fail('a')]).toEqual([undefined, 60]);
  clock.advance(59 * SECOND);
  expect(throttle.fail('a')).toBe(1);
  clock.advance(SECOND);
  expect([throttle.fail('a'), throttle.fail('a')]).toEqual([undefined, 60]);
  for (let i = 0; i < MOST_ADDRESSES; i++) throttle.fail(String(i));
  expect(throttle.fail('a')).toBeUndefined();
});

function proxyWith(flags) {
  const run = new Command().exitOverride().configureOutput({ writeErr() {} });
  addAccessOptions(run);
  return new TrustedProxy(run.parse(flags.split(' ').filter(Boolean), { from: 'user' }).opts());
}

it.each([
  ['--trust-proxy 0.0.0.0/0', 'short of everyone'],
  ['--trust-proxy 10.0.0.0/33', 'CIDR'],
  ['--trust-proxy proxy.test', 'CIDR'],
  ['--allow-host https://ops.test', 'host names'],
  ['--allow-host *', 'host names'],
  ['--proxy-user-header X-User', 'needs --trust-proxy'],
  ['--trust-proxy ::1 --proxy-role admin', 'need --proxy-user-header'],
  ['--trust-proxy ::1 --proxy-user-header X-User --proxy-admins group:a', 'needs --proxy-groups-header'],
])('refuses %s', (flags, words) => {
  expect(() => proxyWith(flags)).toThrow(words);
});

it('believes no proxy by default, and a named one however its address is spelt', () => {
  const headersDistinct = { user: ['ada'], groups: ['x,y|ops'] };
  const roleFrom = (remoteAddress, flags) =>
    proxyWith(flags).userOf({ socket: { remoteAddress }, headersDistinct } as any)?.role;
  const flags = '--trust-proxy 10.0.0.0/8,fd00::/8 --trust-proxy ::1 --proxy-user-header User';
  expect(roleFrom('127.0.0.1', '')).toBeUndefined();
  expect(roleFrom('11.0.0.1', flags)).toBeUndefined();
  for (const address of ['10.1.2.3', '::ffff:10.1.2.3', 'fd12::1', '::1'])
    expect(roleFrom(address, flags)).toBe('viewer');
  const grouped = `${flags} --proxy-groups-header Groups --proxy-admins group:ops`;
  expect([roleFrom('::1', grouped), roleFrom('::1', `${grouped} --proxy-groups-separator |`)]).toEqual([
    'viewer',
    'admin',
  ]);
});
