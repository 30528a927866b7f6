import { Language, type Variables } from '../assertions/language.ts';
import { kindsOf } from '../schema/kinds.ts';
import { dns } from './dns/index.ts';
import { exec } from './exec/index.ts';
import { grpc } from './grpc/index.ts';
import { heartbeat } from './heartbeat/index.ts';
import { host } from './host/index.ts';
import { http } from './http/index.ts';
import { metrics } from './metrics/index.ts';
import { ping } from './ping/index.ts';
import type { ProbeKind } from './probe.ts';
import { steps } from './steps/index.ts';
import { storedNumbers } from './stored.ts';
import { tcp } from './tcp/index.ts';
import { tls } from './tls/index.ts';
import { websocket } from './websocket/index.ts';

const registry = {
  http,
  steps,
  metrics,
  tcp,
  tls,
  dns,
  ping,
  grpc,
  websocket,
  host,
  exec,
  heartbeat,
};

export const probes = kindsOf<ProbeKind>()(registry);

const languages = new Map<ProbeKind, Language>();

export function languageOf(kind: ProbeKind): Language {
  let language = languages.get(kind);
  if (!language) languages.set(kind, (language = new Language(variablesOf(kind))));
  return language;
}

function variablesOf(kind: ProbeKind): Variables {
  const current: Variables = {
    ms: { type: 'double', description: 'How long the attempt took, in milliseconds.' },
    numbers: {
      type: 'map<string, double>',
      description: 'The numbers that are kept with the run: those under `record`, and any that the probe reports.',
      stored: storedNumbers,
    },
    ...kind.variables,
  };
  const fields = Object.fromEntries(['outcome', ...Object.keys(current)].map((name) => [name, '']));
  const description =
    'The run before: its `outcome` and any variable above, as in `json.count >= previous.json.count`. ' +
    'A condition that needs an earlier value is passed over while there is none, as after a restart.';
  return { ...current, previous: { type: 'map', description, fields } };
}
