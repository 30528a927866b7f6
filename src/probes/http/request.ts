import { basicAuth, parseUrl, routeTo } from '../../net/http-connection.ts';
import { requestHeaders, type HttpRequest } from '../../net/http-exchange.ts';
import { WEB_SCHEMES } from '../../net/options.ts';
import type { RunProbe } from '../probe.ts';
import { needsBody } from './body.ts';
import { follow, type Send } from './follow.ts';
import { FORM_TYPE, withOAuth2 } from './oauth2.ts';
import { observe } from './observe.ts';
import { schema, type HttpSpec } from './spec.ts';

export { simulate } from './simulate.ts';

const ANYTHING = '*/*';
const ACCEPTING = { Accept: ANYTHING, 'Accept-Encoding': 'gzip, br' };
/** Most tasks send just these, and share them. */
const PLAIN_HEADERS = requestHeaders(ACCEPTING);

export function prepare(spec: HttpSpec): RunProbe {
  const send = senderOf(spec);
  return (context) =>
    send({ requests: 0 }, needsBody(context.reads), context).then((final) => observe(final, context.scope));
}

export function senderOf(spec: HttpSpec, accept = ANYTHING): Send {
  const request = firstRequest(spec, accept);
  const maxRedirects = spec.maxRedirects ?? schema.properties.maxRedirects.default;
  if (spec.auth?.oauth2) return withOAuth2(spec.auth.oauth2, request, maxRedirects);
  return (session, keepBody, context) => follow(request, maxRedirects, session, keepBody, context);
}

function contentOf({ body, json, form }: HttpSpec): [body: string | undefined, type?: string] {
  if (json !== undefined) return [JSON.stringify(json), 'application/json'];
  return form ? [new URLSearchParams(form).toString(), FORM_TYPE] : [body];
}

function firstRequest(spec: HttpSpec, accept: string): HttpRequest {
  const url = parseUrl('url', spec.url, WEB_SCHEMES);
  const [body, type] = contentOf(spec);
  const { basic, bearer } = spec.auth ?? {};
  const isPlain = accept === ANYTHING && (type ?? basic ?? bearer ?? spec.headers) === undefined;
  const headers = isPlain
    ? PLAIN_HEADERS
    : requestHeaders(
        {
          ...ACCEPTING,
          Accept: accept,
          'Content-Type': type,
          Authorization: basic ? basicAuth(basic.username, basic.password) : bearer && `Bearer ${bearer}`,
        },
        spec.headers,
      );
  return {
    ...routeTo(url, spec, headers.get('host')?.[1]),
    method: spec.method?.toUpperCase() ?? (body === undefined ? 'GET' : 'POST'),
    headers,
    body,
  };
}
