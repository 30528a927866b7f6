import { tooLarge } from '../../net/failure.ts';
import { requestHeaders } from '../../net/http-exchange.ts';
import { madeUpCertificate } from '../connection-values.ts';
import type { Observation, ProbeContext } from '../probe.ts';
import { observe, type FinalResponse } from './observe.ts';
import { sample as sampleSchema, type HttpSample, type HttpSpec } from './spec.ts';

export function simulate(spec: HttpSpec, sample: HttpSample, context: ProbeContext): Observation {
  return observe(madeUpResponse(spec, sample, context), context.scope);
}

/** Also gives the scope the address and the certificate that a real request would have left there. */
export function madeUpResponse(spec: HttpSpec, sample: HttpSample, { scope, limits }: ProbeContext): FinalResponse {
  const body = Buffer.from(sample.json === undefined ? (sample.body ?? '') : JSON.stringify(sample.json));
  if (body.length > limits.response) throw tooLarge(limits.response);
  const onWire = requestHeaders(
    { 'Content-Type': sample.json === undefined ? undefined : 'application/json' },
    sample.headers,
  );
  const headers = Object.fromEntries(
    [...onWire].flatMap(([name, [, value]]) => (name === 'user-agent' ? [] : [[name, value]])),
  );

  const own = URL.canParse(spec.url) ? new URL(spec.url) : undefined;
  scope.ip = '127.0.0.1';
  if (sample.cert || own?.protocol !== 'http:') scope.cert = madeUpCertificate(sample.cert ?? {}, own?.hostname ?? '');
  const response = {
    status: sample.status ?? sampleSchema.properties.status.default,
    headers,
    chunks: [],
    bytes: body.length,
  };
  // A made-up body is text already, so the mark keeps a charset in the headers from being applied to it.
  return {
    response,
    body: Buffer.concat([Buffer.from('\uFEFF'), body]),
    url: sample.url ?? own?.href ?? spec.url,
    requests: 1,
  };
}
