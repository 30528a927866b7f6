import { expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { command } from '../support/command.ts';
import { load, minimal } from '../support/config.ts';
import { repository, scratch } from '../support/files.ts';
import { rule } from '../support/lint.ts';

const complaints = (settings) => load(minimal(), settings).findings.map(({ message }) => message);
const s3 = (more = {}) => ({
  s3: { bucket: 'history', accessKeyId: '${{ secrets.ID }}', secretAccessKey: '${{ secrets.KEY }}', ...more },
});

it.each([
  [{}, 'the sink a needs exactly one kind: http, otlp or pull'],
  [{ http: { url: 'https://a.test' }, pull: {} }, 'exactly one kind'],
  [{ http: { url: 'a.test/in' } }, 'url must start with http:// or https://'],
  [{ otlp: {} }, 'url'],
  [{ otlp: { url: 'grpc://a.test:4317' } }, 'url must start with'],
  [{ otlp: { url: 'https://a.test/v1/metrics' } }, 'url is for metrics, but the signal is logs'],
  [{ pull: { keep: '0s' } }, 'keep must be at least 1m'],
])('refuses the sink %j', (a, message) => {
  expect(complaints({ results: { a } })).toEqual([expect.stringContaining(message)]);
});

it.each([
  [{}, 'archive needs exactly one of directory and s3'],
  [{ directory: 'archive', ...s3() }, 'exactly one'],
  [{ directory: 'a/../../b' }, 'must stay within the data directory'],
  [{ directory: 'runtime.json.new' }, "the runtime's own files"],
  [{ directory: './token/a' }, "the runtime's own files"],
  [{ directory: '' }, 'must be a path'],
  [{ directory: '~/archive' }, '~ is not expanded'],
  [{ directory: 's3://history' }, 'not a URL'],
  [{ directory: '${{ secrets.DIR }}' }, 'a secret can be used only'],
  [s3({ secretAccessKey: undefined }), 'secretAccessKey'],
  [s3({ secretAccessKey: 'sesame' }), 'secretAccessKey must come from a secret'],
  [s3({ bucket: 's3://history' }), 'the name of a bucket'],
  [s3({ region: 'a.test/' }), 'region must be'],
  [s3({ prefix: 'a/../b' }), 'prefix must be'],
  [s3({ endpoint: 'minio:9000' }), 'endpoint must start with'],
  [s3({ endpoint: 'https://a.test/?x=1' }), 'no user and no query'],
  [s3({ endpoint: 'http://127.0.0.1:9000', addressing: 'virtual' }), 'an endpoint with a host name'],
])('refuses the archive %j', (archive, message) => {
  expect(complaints({ archive })).toEqual([expect.stringContaining(message)]);
});

it('lints sinks and buckets as it does channels', () => {
  const connection = { url: 'http://a.test', headers: { 'X-ClickHouse-Key': 'sesame' }, tls: { insecure: true } };
  const settings = {
    results: { a: { otlp: connection } },
    archive: s3({ endpoint: 'http://b.test', tls: connection.tls }),
  };
  expect(rule('security/plaintext-secret')(minimal(), settings)).toEqual([
    expect.stringMatching(/^line \d+ ← results.a.otlp.headers.X-ClickHouse-Key holds/),
  ]);
  expect(rule('security/plain-http')(minimal(), settings)).toEqual([
    'url: http://a.test ← a credential is sent unencrypted',
    'endpoint: http://b.test ← a credential is sent unencrypted',
  ]);
  expect(rule('security/insecure-tls')(minimal(), settings)).toHaveLength(2);
});

it('shows no credential that was written out, in a plan or a finding', async () => {
  const { directory, write } = repository({ 'tasks/a.yaml': minimal() });
  write({ 'watchbill.yaml': { results: { a: { http: { url: 'https://a.test/?password=open-sesame' } } } } });
  const plan = await command(directory, 'plan', '--base', 'HEAD');
  expect(plan.stdout).toContain('https://a.test/?password=[hidden]');
  write({ 'watchbill.yaml': { archive: s3({ accessKeyId: 'sesame-id', secretAccessKey: 'sesame-key' }) } });
  const { stdout } = await command(directory, 'validate');
  expect(stdout).toContain('accessKeyId must come from a secret');
  expect(stdout).not.toContain('sesame');
});

it('has doctor name the secrets that sinks and the archive lack', async () => {
  const settings = { results: { a: { http: { url: '${{ secrets.LAKE }}' } } }, archive: s3() };
  const directory = scratch({ 'tasks/a.yaml': minimal(), 'watchbill.yaml': settings });
  const { stdout } = await cli(['doctor', '-C', directory, '--data', scratch()], { env: { WATCHBILL_SECRET_ID: 'x' } });
  expect(stdout).toContain('not set here: LAKE and KEY');
});
