import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { objectUrl } from '../../src/archive/s3.ts';
import { scratch } from '../support/files.ts';
import { reply } from '../support/servers.ts';
import { archiveOf, bucket, S3_SECRETS } from './support.ts';

const NAME = 'runs/2027-01-05/0a1b.jsonl.gz';
const BYTES = randomBytes(2_500_000);

it('is absent unless it is set', () => {
  expect(archiveOf(undefined).put).toBeUndefined();
});

describe('a directory', () => {
  it('within the data directory is made, private, and takes the same file twice', async () => {
    const { put, data } = archiveOf({ directory: 'old/history/' });
    await put(NAME, BYTES);
    await put(NAME, BYTES);
    const file = join(data, 'old/history', NAME);
    expect(readFileSync(file).equals(BYTES)).toBe(true);
    expect(readdirSync(join(file, '..'))).toEqual(['0a1b.jsonl.gz']);
    expect([file, join(file, '..'), join(data, 'old')].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o600, 0o700, 0o700,
    ]);
  });

  it('that is absolute is never made', async () => {
    const directory = join(scratch(), 'disk');
    const { put } = archiveOf({ directory });
    await expect(put(NAME, BYTES)).rejects.toThrow(`cannot archive ${NAME}: ${directory} does not exist`);
    expect(existsSync(directory)).toBe(false);
    mkdirSync(directory);
    await put(NAME, BYTES);
    expect(readFileSync(join(directory, NAME)).equals(BYTES)).toBe(true);
  });

  it('is not left by a link or a name', async () => {
    const [{ put, data }, outside] = [archiveOf({ directory: 'archive' }), scratch()];
    symlinkSync(outside, join(data, 'archive'));
    await expect(put(NAME, BYTES)).rejects.toThrow('is a file or a link');
    await expect(put('../a.gz', BYTES)).rejects.toThrow('not a plain relative path');
    expect([readdirSync(outside), readdirSync(data)]).toEqual([[], ['archive']]);
  });

  it('keeps nothing of a write that failed', async () => {
    const directory = scratch({ [`${NAME}/in-the-way`]: '' });
    await expect(archiveOf({ directory }).put(NAME, BYTES)).rejects.toThrow('EISDIR');
    expect(readdirSync(join(directory, NAME, '..'))).toEqual(['0a1b.jsonl.gz']);
  });
});

describe('a bucket', () => {
  it.each(['path', 'virtual'])('takes a signed upload with %s addressing', async (addressing) => {
    const s3 = await bucket('eu-west-1');
    const [endpoint, prefix] = [`http://localhost:${s3.port}`, "/o'ps (a+b) ü%/"];
    const settings = s3.settings({
      endpoint,
      addressing,
      prefix,
      region: 'eu-west-1',
      sessionToken: '${{ secrets.T }}',
    });
    await archiveOf(settings, { env: { ...S3_SECRETS, WATCHBILL_SECRET_T: 'token' } }).put(NAME, BYTES);
    expect(s3.objects.get(`o'ps (a+b) ü%/${NAME}`)?.equals(BYTES)).toBe(true);
    const host = `${addressing === 'virtual' ? 'history.' : ''}localhost:${s3.port}`;
    expect(s3.requests.map(({ method, headers }) => [method, headers.host, headers['x-amz-security-token']])).toEqual([
      ['PUT', host, 'token'],
      ['HEAD', host, 'token'],
    ]);
  });

  it.each([
    [{ bucket: 'history' }, 'https://history.s3.us-east-1.amazonaws.com/a.gz'],
    [{ bucket: 'a.history', region: 'eu-west-1' }, 'https://s3.eu-west-1.amazonaws.com/a.history/a.gz'],
    [{ bucket: 'history', region: 'cn-north-1' }, 'https://history.s3.cn-north-1.amazonaws.com.cn/a.gz'],
    [{ bucket: 'history', endpoint: 'https://a.test/s3/', prefix: 'p' }, 'https://a.test/s3/history/p/a.gz'],
  ])('%j is at %s', (spec: any, url) => {
    expect(objectUrl(spec, 'a.gz').href).toBe(url);
  });

  it.each([
    [
      {},
      { WATCHBILL_SECRET_S3_KEY: 'wrong' },
      'S3 answered 403: SignatureDoesNotMatch: Check your key & signing method.',
    ],
    [{}, { WATCHBILL_SECRET_S3_ID: 'other-id' }, 'S3 answered 403: InvalidAccessKeyId: [secret S3_ID] does not exist'],
    [{ bucket: 'other' }, {}, 'S3 answered 404: NoSuchBucket'],
    [{ region: 'eu-west-1' }, {}, 'the region is wrong (the bucket is in us-east-1)'],
    [
      { bucket: '${{ secrets.B }}' },
      { WATCHBILL_SECRET_B: 'a/b' },
      'not a URL or a path, once its secrets are filled in',
    ],
  ])('explains a refusal of %j with %j', async (more, env, message) => {
    const s3 = await bucket();
    await expect(archiveOf(s3.settings(more), { env: { ...S3_SECRETS, ...env } }).put(NAME, BYTES)).rejects.toThrow(
      message,
    );
  });

  it('is not reached with credentials from the environment', async () => {
    const s3 = await bucket();
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('AWS_ACCESS_KEY_ID', S3_SECRETS.WATCHBILL_SECRET_S3_ID);
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', S3_SECRETS.WATCHBILL_SECRET_S3_KEY);
    vi.stubEnv('AWS_SESSION_TOKEN', 'ambient');
    await expect(archiveOf(s3.settings(), { env: {} }).put(NAME, BYTES)).rejects.toThrow('secret S3_ID is not set');
    expect(s3.requests).toEqual([]);
    await archiveOf(s3.settings()).put(NAME, BYTES);
    expect(s3.requests[0].headers).not.toHaveProperty('x-amz-security-token');
  });

  it('refuses bytes that changed on the way', async () => {
    const s3 = await bucket();
    s3.handler = (request, response) => s3.serve({ ...request, bytes: request.bytes.subarray(1) }, response);
    await expect(archiveOf(s3.settings()).put(NAME, BYTES)).rejects.toThrow('XAmzContentSHA256Mismatch');
  });

  it.each([
    [200, {}, 'no object of 2,500,000 bytes'],
    [200, { 'Content-Length': BYTES.length }, 'another checksum'],
    [404, {}, 'HEAD got 404'],
    [403, {}, 'may lack s3:GetObject'],
  ])('does not count a 200 when HEAD gets %i %j', async (status, headers, message) => {
    const s3 = await bucket();
    s3.handler = (request, response) =>
      (request.method === 'PUT' ? reply(200) : reply(status, '', headers))(request, response);
    await expect(archiveOf(s3.settings()).put(NAME, BYTES)).rejects.toThrow(message);
  });

  it('that never answers is given up on', async () => {
    const s3 = await bucket();
    const { put, clock } = archiveOf(s3.settings());
    s3.handler = () => clock.advance(69_000);
    await expect(put(NAME, BYTES)).rejects.toThrow('no answer within 1m9s');
  });
});
