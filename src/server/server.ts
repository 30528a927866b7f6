import type { FastifyInstance } from 'fastify';
import { actionRoutes } from './actions.ts';
import { baseServer, takeBodiesAsBytes } from './base.ts';
import { boardRoutes } from './board.ts';
import { clusterRoutes } from './cluster.ts';
import { dashboardRoutes } from './dashboard.ts';
import { drillRoutes } from './drills.ts';
import { editRoutes } from './edits.ts';
import { eventRoutes } from './events.ts';
import { explainRoute } from './explain.ts';
import { Gate } from './gate.ts';
import { gitHookRoute } from './git-hook.ts';
import { historyRoutes } from './history.ts';
import { jobRoutes } from './jobs.ts';
import { metricsRoute } from './metrics.ts';
import { monitorRoutes } from './monitors.ts';
import { openApiRoute } from './openapi.ts';
import { HttpError, type Parts } from './parts.ts';
import { PING_ROUTE, pingRoutes } from './pings.ts';
import { resultRoutes } from './results.ts';
import { revisionRoutes } from './revisions.ts';
import { isReading } from './route-terms.ts';
import { runRoutes } from './runs.ts';
import { sessionRoutes } from './session.ts';
import { silenceRoutes } from './silences.ts';
import { statusPageRoutes } from './status-page.ts';
import { statusRoutes } from './status.ts';
import { taskRoutes } from './tasks.ts';
import { telemetryRoutes } from './telemetry.ts';
import { tokenRoutes } from './tokens.ts';

export function createServer(parts: Parts): FastifyInstance {
  const server = baseServer(parts);
  server.setNotFoundHandler(noSuchRoute);

  const gate = new Gate(parts);
  server.decorateRequest('caller', null);
  server.addHook('onRequest', (request, reply, next) => {
    gate.admit(request, reply);
    next();
  });
  if (parts.confirm) confirmChanges(server, parts.confirm);
  openApiRoute(server, parts, gate.cookie.name);

  dashboardRoutes(server, parts);
  const config = { anyHost: true };
  server.get('/healthz', { config, schema: { summary: 'Say whether the scheduler and the watchdog tick' } }, () => {
    if (!parts.pool.isTicking) throw new HttpError(503, 'the scheduler is not ticking');
    if (!parts.engine.watchdog.isTicking) throw new HttpError(503, 'the watchdog is not ticking');
    return { status: 'ok' };
  });
  server.get('/readyz', { config, schema: { summary: 'Say whether a revision is applied' } }, () => {
    if (!parts.reconciler.status.applied) throw new HttpError(503, 'no revision has been applied');
    return { status: 'ok' };
  });

  void server.register((hooks, _, done) => {
    takeBodiesAsBytes(hooks);
    gitHookRoute(hooks, parts);
    pingRoutes(hooks, parts);
    done();
  });

  const routes = (api: FastifyInstance, _: unknown, done: () => void): void => {
    // An action with nothing to say may come with no body, whatever type it names.
    const parseJson = api.getDefaultJsonParser('error', 'error');
    api.addContentTypeParser<string>(
      'application/json',
      { parseAs: 'string' },
      (request, body, next) => void parseJson(request, body || '{}', next),
    );
    api.addHook('preValidation', (request, _reply, next) => {
      request.body ??= {};
      next();
    });
    api.setNotFoundHandler(noSuchRoute);
    sessionRoutes(api, parts, gate);
    tokenRoutes(api, parts);
    revisionRoutes(api, parts);
    eventRoutes(api, parts);
    statusRoutes(api, parts);
    taskRoutes(api, parts);
    boardRoutes(api, parts);
    runRoutes(api, parts);
    historyRoutes(api, parts);
    jobRoutes(api, parts);
    actionRoutes(api, parts);
    silenceRoutes(api, parts);
    drillRoutes(api, parts);
    editRoutes(api, parts);
    explainRoute(api, parts);
    telemetryRoutes(api, parts);
    monitorRoutes(api, parts);
    clusterRoutes(api, parts);
    resultRoutes(api, parts);
    done();
  };
  void server.register(routes, { prefix: '/api' });
  metricsRoute(server, parts);
  statusPageRoutes(server, parts);
  return server;
}

/** What a manager has not stored is lost to the next one, so it says that a change is made only once it has. */
function confirmChanges(server: FastifyInstance, confirm: () => Promise<boolean>): void {
  server.addHook('onSend', async ({ method, routeOptions }, { statusCode }, payload) => {
    const isChange = statusCode < 400 && (!isReading(method) || routeOptions.url === PING_ROUTE);
    if (isChange && !(await confirm()))
      throw new HttpError(503, 'the database has not confirmed the change: try again');
    return payload;
  });
}

function noSuchRoute(): never {
  throw new HttpError(404, 'there is no such route');
}
