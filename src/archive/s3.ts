/** https://docs.aws.amazon.com/AmazonS3/latest/API/API_PutObject.html */
import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import aws4 from 'aws4';
import { quoteOf, request, type Answer } from '../channels/http.ts';
import type { Network } from '../net/tcp.ts';
import { withSecrets, type Outside } from '../net/with-secrets.ts';
import { KiB, MiB } from '../text/size.ts';
import { plural } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import { bucketProblems, s3Field, type S3Spec } from './schema.ts';

/** The deadline is a minute, and the time that the file takes at this rate. */
const SLOWEST_BYTES_A_SECOND = 256 * KiB;
const CHECKSUM_HEADER = 'x-amz-meta-sha256';

export async function putInBucket(outside: Outside, written: S3Spec, name: string, bytes: Buffer): Promise<void> {
  const { sha256, md5 } = await digestsOf(bytes);
  const ms = MINUTE + Math.floor(bytes.length / SLOWEST_BYTES_A_SECOND) * SECOND;
  await withSecrets(outside, written, ms, async (spec, network) => {
    const [problem] = bucketProblems(spec);
    if (problem) throw new Error(`${problem.message}, once its secrets are filled in`);
    const send = signedRequests(spec, objectUrl(spec, name), outside, network);

    // Servers differ in which of the two checksums they verify, and a bucket with Object Lock asks for Content-MD5.
    const checksums = { 'X-Amz-Content-Sha256': sha256, 'Content-MD5': md5.toString('base64') };
    const put = await send(
      'PUT',
      { ...checksums, 'Content-Type': 'application/gzip', [CHECKSUM_HEADER]: sha256 },
      bytes,
    );
    if (!put.isOk) throw new Error(`S3 answered ${put.status}${explanationOf(put)}`);

    const head = await send('HEAD', {});
    const unconfirmed = (why: string): Error => new Error(`the upload was accepted, but cannot be confirmed: ${why}`);
    if (!head.isOk)
      throw unconfirmed(`HEAD got ${head.status}${head.status === 403 ? ', so the key may lack s3:GetObject' : ''}`);
    if (head.header('content-length') !== String(bytes.length))
      throw unconfirmed(`the endpoint has no object of ${plural(bytes.length, 'byte')} there`);
    // With some kinds of encryption, the ETag is not the MD5.
    if (head.header(CHECKSUM_HEADER) !== sha256 && head.header('etag') !== `"${md5.toString('hex')}"`)
      throw unconfirmed('the object there has another checksum');
  });
}

export function objectUrl(spec: S3Spec, name: string): URL {
  const { endpoint, bucket, prefix = '' } = spec;
  const region = regionOf(spec);
  const url = new URL(endpoint ?? `https://s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`);
  // Amazon's wildcard certificates match no bucket with a dot, and its oldest buckets may be no host names at all.
  const addressing = spec.addressing ?? (endpoint === undefined && /^[a-z\d-]+$/.test(bucket) ? 'virtual' : 'path');
  if (addressing === 'virtual') url.hostname = `${bucket}.${url.hostname}`;
  const parts = [...(addressing === 'path' ? [bucket] : []), ...`${prefix}/${name}`.split('/').filter(Boolean)];
  url.pathname = [url.pathname.replace(/\/+$/, ''), ...parts.map(encodeAsSigned)].join('/');
  return url;
}

function regionOf({ region }: S3Spec): string {
  return region ?? s3Field.properties.region.default;
}

/** Some servers check the signature against the path as it was sent. */
function encodeAsSigned(part: string): string {
  return encodeURIComponent(part).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

function signedRequests(spec: S3Spec, url: URL, { clock }: Outside, network: Network) {
  const { accessKeyId, secretAccessKey, sessionToken, proxy, tls } = spec;
  return (method: string, unsigned: Record<string, string>, body?: Buffer): Promise<Answer> => {
    const date = { 'X-Amz-Date': rfc3339(clock.now()).replace(/[:-]|\.\d+/g, '') };
    const target = { service: 's3', region: regionOf(spec), method, host: url.host, path: url.pathname };
    // Without its second argument, aws4 would take credentials from the environment.
    const signed = aws4.sign(
      { ...target, headers: { ...unsigned, ...date } },
      { accessKeyId, secretAccessKey, sessionToken },
    );
    const headers = Object.fromEntries(
      Object.entries(signed.headers ?? {}).map(([key, value]) => [key, String(value)]),
    );
    return request({ url, method, headers, body, proxy, tls, reads: 'refusals' }, network);
  };
}

/** Only these fields: the others repeat the request, with its key and its token. */
function explanationOf(answer: Answer): string {
  const field = (name: string): string | undefined => new RegExp(`<${name}>([^<]+)</${name}>`).exec(answer.text)?.[1];
  const [code, region] = [field('Code'), field('Region') ?? answer.header('x-amz-bucket-region')];
  const words = [code, field('Message')].filter((word) => word !== undefined).map(withoutEntities);
  const said = words.length > 0 ? quoteOf(answer, [words.join(': ')]) : '';
  return region !== undefined && /^[\w-]{1,40}$/.test(region) ? `${said} (the bucket is in ${region})` : said;
}

const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'", '#34': '"', '#39': "'" };

function withoutEntities(text: string): string {
  return text.replace(/&(lt|gt|amp|quot|apos|#3[49]);/g, (whole, name: string) => ENTITIES[name] ?? whole);
}

async function digestsOf(bytes: Buffer): Promise<{ sha256: string; md5: Buffer }> {
  const [sha256, md5] = [createHash('sha256'), createHash('md5')];
  for (let at = 0; at < bytes.length; at += MiB) {
    for (const hash of [sha256, md5]) hash.update(bytes.subarray(at, at + MiB));
    await nextTurn();
  }
  return { sha256: sha256.digest('hex'), md5: md5.digest() };
}
