/** What every server of the runtime has: its limits, its headers, its errors and its path prefix. */
import fastify, {
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifySchemaValidationError,
} from 'fastify';
import type { Site } from '../access/site.ts';
import { endpointText, type Endpoint } from '../net/tcp.ts';
import { codeOf, messageOf, UsageError } from '../text/errors.ts';
import { formatSize, MiB } from '../text/size.ts';
import { listed } from '../text/words.ts';
import { lazyValidators } from './lazy-validators.ts';
import type { Parts } from './parts.ts';

const LARGEST_REQUEST = MiB;

/** A route may set its own in their place. */
const SECURITY_HEADERS = Object.entries({
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  // With no-referrer, a browser may send the origin of the dashboard's own requests as null.
  'referrer-policy': 'same-origin',
});

export function baseServer(parts: Pick<Parts, 'site' | 'proxy' | 'log'>): FastifyInstance {
  const { site, proxy } = parts;
  const server: FastifyInstance = fastify({
    bodyLimit: LARGEST_REQUEST,
    forceCloseConnections: true,
    requestTimeout: 30_000,
    routerOptions: { maxParamLength: 1000 },
    trustProxy: proxy.isInUse && ((address) => proxy.isAt(address)),
    rewriteUrl: ({ method = 'GET', url = '/' }) => routedUrl(server, site, method, url),
    frameworkErrors: (error, _, reply) =>
      void secured(reply)
        .code(error.statusCode ?? 400)
        .send({ error: error.message }),
    schemaErrorFormatter: ([first], part) => new Error(`${part}${first?.instancePath} ${first && faultOf(first)}`),
  });
  server.setValidatorCompiler(lazyValidators());
  server.setErrorHandler<FastifyError>((error, _, reply) => {
    const status = error instanceof UsageError ? 409 : (error.statusCode ?? 500);
    if (status === 500) parts.log.error({ err: error }, 'a request failed');
    if (status === 401) reply.header('www-authenticate', 'Bearer');
    const message = status === 413 ? `the request is over the limit of ${formatSize(LARGEST_REQUEST)}` : error.message;
    return reply.code(status).send({ error: message });
  });
  server.addHook('onRequest', (_, reply, next) => {
    secured(reply);
    next();
  });
  return server;
}

/** A signature is over the bytes as sent, and a job's output may come under any type. */
export function takeBodiesAsBytes(server: FastifyInstance): void {
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, next) => next(null, body));
}

/** Gives the URL at which this machine reaches it. */
export async function listen(server: FastifyInstance, endpoint: Endpoint): Promise<string> {
  try {
    await server.listen(endpoint);
  } catch (error) {
    const reason = codeOf(error) === 'EADDRINUSE' ? 'the port is in use; pass another with --listen' : messageOf(error);
    throw new UsageError(`cannot listen on ${endpointText(endpoint)}: ${reason}`);
  }
  const host = { '0.0.0.0': '127.0.0.1', '::': '::1' }[endpoint.host] ?? endpoint.host;
  const [address] = server.addresses();
  return `http://${endpointText({ host, port: typeof address === 'object' ? address.port : endpoint.port })}`;
}

function faultOf({ params, message }: FastifySchemaValidationError): string | undefined {
  const { additionalProperty: key, allowedValues: values } = params;
  if (typeof key === 'string') return `has the unknown key ${key}`;
  return Array.isArray(values) ? `must be ${listed(values.map(String), 'or')}` : message;
}

/** On the raw response, so that a route that takes it over to stream keeps them. */
function secured(reply: FastifyReply): FastifyReply {
  for (const [name, value] of SECURITY_HEADERS) reply.raw.setHeader(name, value);
  return reply;
}

/** A proxy may or may not strip the prefix. What is a route as it stands is left, since the prefix may be `/api`. */
function routedUrl(server: FastifyInstance, site: Site, method: string, url: string): string {
  const stripped = site.withoutPrefix(url);
  if (stripped === undefined) return url;
  const found = server.findRoute({ method, url });
  return found && !('*' in found.params) ? url : stripped;
}
