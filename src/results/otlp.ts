/** OTLP/HTTP: https://opentelemetry.io/docs/specs/otlp/#otlphttp */
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { quoteOf, request, urlOf, type Answer } from '../channels/http.ts';
import type { Network } from '../net/tcp.ts';
import { valueAt } from '../schema/data.ts';
import { otlpBody } from './otlp-body.ts';
import { keptAfter, TOO_LARGE, type Receipt } from './push.ts';
import { signalOf, type OtlpSinkSpec } from './schema.ts';

const BAD_DATA = 400;

/** The protocol would have the runs dropped after a 401 or a 500 too. They are kept, since those pass. */
export async function pushOtlp(spec: OtlpSinkSpec, runs: string[], network: Network): Promise<Receipt> {
  const signal = signalOf(spec);
  const url = urlOf(spec.url, `/v1/${signal}`);
  const headers = { ...spec.headers, 'Content-Type': 'application/json', 'Content-Encoding': 'gzip' };
  const send = async (batch: string[]): Promise<Answer> => {
    const body = await promisify(gzip)(await otlpBody(signal, batch), { level: 1 });
    return request({ ...spec, url, headers, body, reads: 'all' }, network);
  };

  const answer = await send(runs);
  if (answer.isOk) return partialSuccess(answer, runs);
  const kept = keptAfter(answer, runs, [answer.json['message']]);
  const isOfTheRuns = answer.status === BAD_DATA || answer.status === TOO_LARGE;
  // A server that refuses an empty request too is not judging the runs: it may be the wrong one.
  const isRefusedForGood = kept.next === 'later' && isOfTheRuns && (await send([])).isOk;
  return isRefusedForGood ? { ...kept, next: 'done', lost: runs.length } : kept;
}

/** It does not say which points it rejected, so each counts as a run. */
function partialSuccess(answer: Answer, runs: string[]): Receipt {
  const said = (field: string): unknown => valueAt(answer.json, ['partialSuccess', field]);
  const rejected = Math.trunc(Number(said('rejectedLogRecords') ?? said('rejectedDataPoints')));
  const lost = rejected > 0 ? Math.min(rejected, runs.length) : 0;
  const words = said('errorMessage');
  if (lost === 0 && !words) return { next: 'done' };
  const quote = quoteOf(answer, [words]);
  return { next: 'done', lost, reason: `the sink ${lost > 0 ? 'rejected part of a request' : 'warns'}${quote}` };
}
