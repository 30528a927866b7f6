import { isMap, valueAt, type DataMap } from '../schema/data.ts';
import type { Path } from '../schema/problem.ts';
import { probesOf, servicesOf } from './credentials.ts';
import type { Objection, Rule } from './rule.ts';

interface Connection {
  spec: DataMap;
  path: Path;
  urlField: string;
}

/** Makes a rule that judges the connections of every probe, channel, sink and bucket alike. */
export function forEachConnection(judge: (connection: Connection) => Objection[]): Pick<Rule, 'task' | 'config'> {
  return {
    task: (task) => probesOf(task.spec).flatMap(({ spec, path }) => connectionsOf(spec, path).flatMap(judge)),
    config: ({ settings }) =>
      servicesOf(settings.settings).flatMap(({ spec, path }) => connectionsOf(spec, path).flatMap(judge)),
  };
}

/** The connections that a probe or a service makes: its own or one for each step, and any to a token endpoint. */
function connectionsOf(spec: unknown, path: Path): Connection[] {
  if (Array.isArray(spec)) return spec.flatMap((step: unknown, i) => connectionsOf(step, [...path, i]));
  if (!isMap(spec)) return [];
  const oauth2 = valueAt(spec, ['auth', 'oauth2']);
  const own = { spec, path, urlField: path[0] === 'archive' ? 'endpoint' : 'url' };
  return isMap(oauth2) ? [own, { spec: oauth2, path: [...path, 'auth', 'oauth2'], urlField: 'tokenUrl' }] : [own];
}
