import type { FastifyInstance, RouteOptions } from 'fastify';
import { isMap, type DataMap } from '../schema/data.ts';
import { VERSION } from '../version.ts';
import type { Parts } from './parts.ts';
import { DASHBOARD_HEADER } from './refusals.ts';
import { isReading, roleNeeded } from './route-terms.ts';

const PARAMETER = /:(\w+)/g;
const ERROR = { type: 'object', properties: { error: { type: 'string' } }, required: ['error'] };

/** Call it before any route is added. It only notes them, and makes the description when that is asked for. */
export function openApiRoute(server: FastifyInstance, parts: Parts, cookieName: string): void {
  const routes: RouteOptions[] = [];
  server.addHook('onRoute', (route) => void routes.push(route));
  server.get('/api/openapi.json', { schema: { summary: 'Describe the API, in OpenAPI 3.1' } }, () => ({
    openapi: '3.1.0',
    info: { title: 'Watchbill', version: VERSION },
    servers: [{ url: parts.publicUrl() }],
    paths: pathsOf(routes),
    components: {
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer', description: 'The admin token, or a named one' },
        session: { type: 'apiKey', in: 'cookie', name: cookieName, description: 'Set by POST /api/v1/session' },
        dashboard: { type: 'apiKey', in: 'header', name: DASHBOARD_HEADER, description: 'The word "dashboard"' },
      },
      schemas: { Error: ERROR },
      responses: {
        Error: {
          description: 'Why the request was refused, or failed',
          content: { 'application/json': { schema: { $ref: '#/components/schemas/Error' } } },
        },
      },
    },
  }));
}

/** An open route with no summary is a page or one of its files. */
function pathsOf(routes: RouteOptions[]): Record<string, DataMap> {
  const paths: Record<string, DataMap> = {};
  for (const route of routes) {
    for (const method of [route.method].flat()) {
      const isPage = !route.schema?.summary && roleNeeded(method, route.url, route.config) === 'anyone';
      if (method === 'HEAD' || isPage) continue;
      // OpenAPI has no optional parameter in a path.
      const urls = route.url.endsWith('?') ? [route.url.replace(/\/:\w+\?$/, ''), route.url.slice(0, -1)] : [route.url];
      for (const url of urls)
        (paths[url.replace(PARAMETER, '{$1}')] ??= {})[method.toLowerCase()] = operationOf(method, url, route);
    }
  }
  return paths;
}

function operationOf(method: string, url: string, { schema = {}, config }: RouteOptions) {
  const role = roleNeeded(method, url, config);
  const inPath = [...url.matchAll(PARAMETER)].map(([, name = '']) => ({
    name,
    in: 'path',
    required: true,
    schema: propertiesOf(schema.params)[name] ?? { type: 'string' },
  }));
  const inQuery = Object.entries(propertiesOf(schema.querystring)).map(([name, property]) => ({
    name,
    in: 'query',
    required: requiredOf(schema.querystring).includes(name),
    schema: property,
  }));
  const body = {
    required: requiredOf(schema.body).length > 0,
    content: { 'application/json': { schema: schema.body } },
  };
  const guarded = [{ token: [role] }, { session: [role], ...(!isReading(method) && { dashboard: [] }) }];
  const open = url.startsWith('/api/') && !isReading(method) ? [{ dashboard: [] }] : [];
  return {
    operationId: `${method.toLowerCase()} ${url.replace('/v1', '')}`.match(/\w+/g)?.join('-'),
    summary: schema.summary,
    description: role === 'anyone' ? 'Needs no role.' : `Needs the role ${role}.`,
    'x-role': role,
    security: role === 'anyone' ? open : guarded,
    parameters: [...inPath, ...inQuery],
    requestBody: schema.body === undefined ? undefined : body,
    responses: { '2XX': { description: 'It succeeded' }, default: { $ref: '#/components/responses/Error' } },
  };
}

function propertiesOf(schema: unknown): DataMap {
  return isMap(schema) && isMap(schema['properties']) ? schema['properties'] : {};
}

function requiredOf(schema: unknown): unknown[] {
  return isMap(schema) && Array.isArray(schema['required']) ? schema['required'] : [];
}
