import type { FastifyInstance, FastifyRequest } from 'fastify';
import { isActive, targetOf } from '../engine/task.ts';
import { LOG_LEVELS, MOST_RUNS, PROFILE_SPAN, TRACE_SPAN, type Span } from '../telemetry/switches/limits.ts';
import type { Asker, Switches, SwitchName } from '../telemetry/switches/switches.ts';
import { rfc3339OrNull } from '../time/clock.ts';
import { formatDuration, parseDuration } from '../time/duration.ts';
import { actionSchema, actorOf, REASON, type ActionBody } from './actor.ts';
import { findTask, HttpError, stored, type Parts } from './parts.ts';
import { ENDING } from './selection.ts';

const NAMES: SwitchName[] = ['log-level', 'max-runs', 'trace', 'profile'];

function switchView({ values, settings }: Switches, name: SwitchName) {
  const { actor = null, since, until } = settings.get(name) ?? {};
  return { name, value: values[name], actor, since: rfc3339OrNull(since), until: rfc3339OrNull(until) };
}

export type SwitchView = ReturnType<typeof switchView>;

type Asking<Fields> = { Body: ActionBody & Fields };

export function switchRoutes(api: FastifyInstance, { telemetry: { switches }, engine, journal }: Parts): void {
  const taking = (summary: string, fields: object, ...required: string[]) => ({
    config: { role: 'admin' } as const,
    schema: { summary, ...actionSchema({ reason: REASON, ...fields }, required) },
  });
  const changed = (name: SwitchName): Promise<SwitchView> => {
    const view = switchView(switches, name);
    return stored(journal).then(() => view);
  };

  api.get('/v1/switches', { schema: { summary: 'List the switches' } }, () => ({
    items: NAMES.map((name) => switchView(switches, name)),
    next: null,
  }));

  api.post<Asking<{ value: string }>>(
    '/v1/switches/log-level',
    taking('Set the log level until a restart', { value: { enum: LOG_LEVELS } }, 'value'),
    (request) => {
      switches.setLogLevel(request.body.value, askerOf(request));
      return changed('log-level');
    },
  );

  const cap = { type: 'integer', minimum: 1, maximum: MOST_RUNS };
  const capped = taking('Set how many runs may be in flight until a restart', { value: cap }, 'value');
  api.post<Asking<{ value: number }>>('/v1/switches/max-runs', capped, (request) => {
    switches.setMostRuns(request.body.value, askerOf(request));
    return changed('max-runs');
  });

  const traced = taking('Trace a task in the log', { value: { type: 'string' }, for: ENDING.for }, 'value');
  api.post<Asking<{ value: string; for?: string }>>('/v1/switches/trace', traced, (request) => {
    const { value: id, for: length } = request.body;
    const task = findTask(engine.roster, id);
    if (!isActive(task)) throw new HttpError(409, `${id} is ${targetOf(task)}, so there is nothing to trace`);
    switches.trace(id, lengthOf(length, TRACE_SPAN), askerOf(request));
    return changed('trace');
  });

  api.post<Asking<object>>('/v1/switches/trace/end', taking('End the trace', {}), (request) => {
    switches.endTrace(askerOf(request));
    return changed('trace');
  });

  const profiled = taking('Record a CPU profile of each thread', { for: ENDING.for });
  api.post<Asking<{ for?: string }>>('/v1/switches/profile', profiled, async (request) => ({
    profiles: await switches.profile(lengthOf(request.body.for, PROFILE_SPAN), askerOf(request)),
  }));
}

function askerOf(request: FastifyRequest<{ Body: ActionBody }>): Asker {
  return { actor: actorOf(request), reason: request.body.reason };
}

function lengthOf(text: string | undefined, { usual, longest }: Span): number {
  const ms = text === undefined ? usual : parseDuration(text);
  if (ms > 0 && ms <= longest) return ms;
  throw new HttpError(400, `the time must be more than 0s, and at most ${formatDuration(longest)}`);
}
