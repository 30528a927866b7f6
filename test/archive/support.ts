import { createHash, createHmac } from 'node:crypto';
import { expect } from 'vitest';
import { openArchive } from '../../src/archive/archive.ts';
import { NameResolver } from '../../src/net/name-resolver.ts';
import { Vault } from '../../src/secrets/vault.ts';
import { FakeClock } from '../support/clock.ts';
import { load, minimal } from '../support/config.ts';
import { scratch } from '../support/files.ts';
import { webServer } from '../support/servers.ts';

export const S3_SECRETS = { WATCHBILL_SECRET_S3_ID: 'the-key-id', WATCHBILL_SECRET_S3_KEY: 'the/secret+key' };

export function archiveOf(archive, { env = S3_SECRETS, clock = new FakeClock() }: any = {}) {
  const { findings, settings } = load(minimal(), { archive });
  expect(findings).toEqual([]);
  const [data, engine]: any[] = [scratch(), { roster: settings }];
  const put: any = openArchive({ clock, data, engine, vault: new Vault(env), resolver: new NameResolver() });
  return { put, data, clock };
}

const digest = (algorithm, bytes, encoding: any = 'hex') => createHash(algorithm).update(bytes).digest(encoding);
const hmac = (key, text) => createHmac('sha256', key).update(text).digest();

/** Signature Version 4, worked out from the request as it arrived and without the library that signs. */
function faultOf({ method, path, headers, bytes }, region) {
  const [, id, scope = '', signed = '', signature] =
    /^AWS4-HMAC-SHA256 Credential=([^/]+)\/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)$/.exec(
      headers.authorization,
    ) ?? [];
  const [names, date, hash] = [signed.split(';'), headers['x-amz-date'], headers['x-amz-content-sha256']];
  if (id !== S3_SECRETS.WATCHBILL_SECRET_S3_ID) return [403, 'InvalidAccessKeyId', `${id} does not exist`];
  if (scope !== `${date.slice(0, 8)}/${region}/s3/aws4_request`)
    return [400, 'AuthorizationHeaderMalformed', 'the region is wrong', `<Region>${region}</Region>`];
  if (Object.keys(headers).some((name) => /^(host$|x-amz-)/.test(name) && !names.includes(name)))
    return [403, 'AccessDenied', 'headers are not signed'];
  const canonical = [method, path, '', ...names.map((name) => `${name}:${headers[name]}`), '', signed, hash].join('\n');
  const key = scope.split('/').reduce<any>(hmac, `AWS4${S3_SECRETS.WATCHBILL_SECRET_S3_KEY}`);
  if (
    hmac(key, ['AWS4-HMAC-SHA256', date, scope, digest('sha256', canonical)].join('\n')).toString('hex') !== signature
  )
    return [403, 'SignatureDoesNotMatch', 'Check your key &amp; signing method.'];
  if (hash !== digest('sha256', bytes)) return [400, 'XAmzContentSHA256Mismatch', 'it differs'];
  if (method === 'PUT' && headers['content-md5'] !== digest('md5', bytes, 'base64'))
    return [400, 'BadDigest', 'it differs'];
}

/** A stand-in for S3 with the bucket `history`. `objects` holds their bytes by key. */
export async function bucket(region = 'us-east-1') {
  const [objects, metadata] = [new Map<string, Buffer>(), new Map()];
  const serve = (request, response) => {
    const { method, path, headers, bytes } = request;
    const [, name, ...parts] = `${/^(\w+)\.localhost/.exec(headers.host)?.[1].replace(/^/, '/') ?? ''}${path}`.split(
      '/',
    );
    const key = decodeURIComponent(parts.join('/'));
    const [status, code, message, more = ''] =
      faultOf(request, region) ?? (name === 'history' ? [] : [404, 'NoSuchBucket', 'it does not exist']);
    if (status)
      return response.writeHead(status).end(`<Error><Code>${code}</Code><Message>${message}</Message>${more}</Error>`);
    if (method === 'PUT') {
      objects.set(key, bytes);
      metadata.set(key, Object.fromEntries(Object.entries(headers).filter(([each]) => each.startsWith('x-amz-meta-'))));
      return response.end();
    }
    const found = objects.get(key);
    response
      .writeHead(
        found ? 200 : 404,
        found && { 'Content-Length': found.length, ETag: '"encrypted"', ...metadata.get(key) },
      )
      .end();
  };
  const web = await webServer(serve);
  const keys = { accessKeyId: '${{ secrets.S3_ID }}', secretAccessKey: '${{ secrets.S3_KEY }}' };
  const settings = (more = {}) => ({ s3: { endpoint: web.url, bucket: 'history', ...keys, ...more } });
  return Object.assign(web, { objects, serve, settings });
}
