import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { channels } from '../../src/channels/registry.ts';
import { plaintextCredentials } from '../../src/lint/credentials.ts';
import { BIN, ROOT } from '../support/cli.ts';
import { brief, load, minimal } from '../support/config.ts';
import { scratch } from '../support/files.ts';
import { rule } from '../support/lint.ts';
import { loadedCode } from '../support/loaded.ts';
import { findingsFor } from './support.ts';

const S = '${{ secrets.A }}';
const KEY = 'abcdef0123456789abcdef0123456789';
const MAIL = { host: 'mail.example.com', from: 'bot@example.com' };
const SMS = { accountSid: 'AC1', authToken: S, from: '+15550100' };

const plaintext = (team) => rule('security/plaintext-secret')(minimal(), { channels: { team } });

it.each([
  [{ slack: { url: 'hooks.example.com/a' } }, 'did you mean https://hooks.example.com/a?'],
  [{ telegram: { token: S, chatId: 'ops' } }, 'chatId must be a number'],
  [{ twilio: { ...SMS, to: '555 0100' } }, 'with its country code'],
  [{ twilio: { ...SMS, accountSid: 'SK1' } }, 'starts with AC'],
  [{ ntfy: { topic: 'https://ntfy.example.com/ops' } }, 'topic must be up to 64'],
  [{ email: { ...MAIL, host: 'smtp://mail.example.com:25' } }, 'write host: mail.example.com and port: 25'],
  [{ email: { ...MAIL, to: 'a@example.com, b@example.com' } }, 'or a list'],
  [{ email: { ...MAIL, username: 'ada' } }, 'needs both username and password'],
  [{ email: { ...MAIL, subject: '{{ txt }}' } }, 'subject reads txt'],
  [{ webhook: { url: S, body: '{"text": {{ text }} }' } }, 'the result is not JSON (put each value between quotes'],
  [{ webhook: { url: S, body: '{"n": {{ alerts[0].name.size }} }' } }, 'fails for a notice'],
  [{ webhook: { url: S, method: 'GET', body: '{}' } }, 'a GET request has no body'],
  [{ webhook: { url: S, to: '+15550100' } }, 'to needs address: phone'],
  [{ webhook: { url: S, address: 'phone', body: '{}' } }, "has the person's number"],
  [{ webhook: { url: 'https://{{ to }}.example.com/' } }, 'url '],
  [{ webhook: { url: S, secret: 'whsec_!' } }, 'a key in base64'],
])('refuses %j', (channel, words) => {
  expect(findingsFor(channel)).toEqual([expect.stringContaining(words)]);
});

it('tells the pipeline how to treat each kind', () => {
  const having = (trait) => channels.names.filter((name) => channels.all[name]?.traits({})[trait]);
  expect(['pages', 'escalates', 'refreshEvery', 'address'].map(having)).toEqual([
    ['twilio', 'pagerduty'],
    ['pagerduty', 'alertmanager'],
    ['alertmanager'],
    ['email', 'twilio'],
  ]);
  expect(having('rate')).toEqual(channels.names.slice(1));
  expect(channels.all.webhook?.traits({ address: 'phone', to: '+1' })).toMatchObject({
    pages: true,
    address: { field: 'phone', hasOwn: true },
  });
});

it.each<[string, string, object]>([
  ['webhook', 'secret', { url: S, secret: KEY }],
  ['webhook', 'url', { url: `https://open.feishu.cn/open-apis/bot/v2/hook/${KEY}` }],
  ['webhook', 'body', { url: S, body: `{"apiKey": "${KEY}"}` }],
  ['email', 'password', { ...MAIL, username: 'ada', password: KEY }],
  ['twilio', 'authToken', { ...SMS, authToken: KEY }],
  ['slack', 'url', { url: `https://chat.example.com/hooks/${KEY}` }],
  ['discord', 'url', { url: `https://discord.com/api/v10/webhooks/123456789012345678/${KEY}?thread_id=1` }],
  ['teams', 'url', { url: `https://a.logic.azure.com/workflows/1/triggers/manual/paths/invoke?sv=1.0&sig=${KEY}` }],
  ['telegram', 'token', { token: `42:${KEY}`, chatId: 1 }],
  ['pagerduty', 'routingKey', { routingKey: KEY }],
  ['alertmanager', 'url', { url: `https://ada:${KEY}@alerts.example.com` }],
  ['ntfy', 'token', { topic: 'ops', token: KEY }],
  ['ntfy', 'topic', { topic: KEY }],
  ['pushover', 'token', { token: KEY, userKey: S }],
  ['pushover', 'userKey', { token: S, userKey: KEY }],
  ['dingtalk', 'url', { url: `https://oapi.dingtalk.com/robot/send?access_token=${KEY}` }],
  ['dingtalk', 'secret', { url: S, secret: KEY }],
  ['feishu', 'url', { url: `https://open.larksuite.com/open-apis/bot/v2/hook/${KEY}` }],
  ['wecom', 'url', { url: `https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=${KEY}` }],
])('lint finds a credential written in %s.%s, and a plan can hide it', (kind, field, spec) => {
  const team = { [kind]: spec };
  expect(plaintext(team)).toEqual([expect.stringMatching(`^line \\d+ ← channels.team.${kind}.${field} holds`)]);
  expect(plaintextCredentials([{ team }], []).some(({ value }) => value.includes(KEY))).toBe(true);
});

it.each([
  { teams: { url: `https://a.logic.azure.com/workflows/${KEY}?sig=${S}` } },
  { ntfy: { topic: 'ops', url: 'https://ntfy.example.com' } },
  { ntfy: { topic: 'ops', token: S } },
  { webhook: { url: S, body: '{"dedupToken": "{{ id }}"}' } },
])('lint accepts %j', (team) => {
  expect(plaintext(team)).toEqual([]);
});

it("accepts the manual's examples, which show every kind", () => {
  const examples = [...readFileSync(join(ROOT, 'docs/channels.md'), 'utf8').matchAll(/```yaml\n(.*?)```/gs)];
  const configs = examples.map(([, text]) => load(minimal(), text));
  expect(configs.flatMap(({ findings }) => brief(findings))).toEqual([]);
  const all = configs.flatMap(({ settings }) => Object.values(settings.settings.channels ?? {}));
  expect(new Set(all.flatMap((team) => Object.keys(team)))).toEqual(new Set(channels.names));
  expect(all.flatMap(plaintext)).toEqual([]);
});

it('validate loads Liquid only for a template, and nothing that sends', () => {
  const loaded = (slack) => {
    const directory = scratch({
      'tasks/a.yaml': minimal(),
      'watchbill.yaml': { channels: { a: { slack }, b: { email: MAIL } } },
    });
    const { env, read } = loadedCode();
    execFileSync(process.execPath, [BIN, 'validate', '-C', directory], { env: { ...process.env, ...env } });
    const output = read().join();
    return ['ajv', 'liquidjs', 'undici'].filter((name) => output.includes(`/${name}/`));
  };
  expect([loaded({ url: S }), loaded({ url: S, template: '{{ text }}' })]).toEqual([['ajv'], ['ajv', 'liquidjs']]);
});
