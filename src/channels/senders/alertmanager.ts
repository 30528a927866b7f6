import { LRUCache } from 'lru-cache';
import type { Alert, Message } from '../../alerts/message.ts';
import { rfc3339 } from '../../time/clock.ts';
import { MINUTE } from '../../time/duration.ts';
import type { SendContext } from '../channel.ts';
import { refusalBy, request, urlOf } from '../http.ts';
import type { AlertmanagerSpec } from '../kinds/incidents.ts';
import { latestOf, webLink } from '../reading.ts';
import { utf8Bytes, type Format } from '../text/format.ts';
import { headlineOf, messageAbout, writerFor, type Writer } from '../text/writer.ts';

const SUMMARY: Format = { limit: 1024, measure: utf8Bytes };
const DESCRIPTION: Format = { limit: 4096, measure: utf8Bytes };

/** Several refreshes may be lost before it takes a firing alert for resolved. */
const FIRES_FOR_MS = 5 * MINUTE;
/** Longer than its default `group_interval`, or a notice could end before anyone is told. */
const NOTICE_FOR_MS = 15 * MINUTE;
/** Keeps a request under the 1 MB that a proxy in front often allows. */
const ALERTS_PER_REQUEST = 100;
const OWN_LABELS = ['alertname', 'task', 'severity', 'drill'];

type Labels = Record<string, string>;

interface Posted {
  labels: Labels;
  annotations: Record<string, string | undefined>;
  startsAt: string;
  endsAt: string;
  generatorURL?: string | undefined;
}

/**
 * The labels that each firing alert was last sent with, so that it can be ended under them when they change. After a
 * restart they expire instead. Ending labels that never fired is no way out: Alertmanager announces that too.
 */
const lastLabels = new LRUCache<string, Labels>({ maxSize: 200_000, sizeCalculation: () => 1 });

export async function send(spec: AlertmanagerSpec, message: Message, context: SendContext): Promise<void> {
  const url = urlOf(spec.url, '/api/v2/alerts');
  const write = writerFor(spec.template, context);
  const post = async (alerts: Posted[]): Promise<void> => {
    const answer = await request({ ...spec, url, body: JSON.stringify(alerts), reads: 'refusals' }, context);
    if (!answer.isOk) throw refusalBy('Alertmanager', answer, { words: [answer.json['message']] });
  };
  if (message.kind === 'notice') await post([noticeOf(message, write)]);

  const place = JSON.stringify([url, spec.headers]);
  const alerts = latestOf(message.alerts);
  for (let start = 0; start < alerts.length; start += ALERTS_PER_REQUEST) {
    const batch = alerts.slice(start, start + ALERTS_PER_REQUEST).map((alert) => {
      const memo = place + alert.key;
      return { alert, memo, before: lastLabels.get(memo), posted: postedOf(alert, message, write) };
    });
    // By labels, so that of two outages of one task only the later is sent.
    const byLabels = new Map<string, Posted>();
    for (const { before, posted } of batch) {
      const endsAt = rfc3339(Math.max(Date.now(), Date.parse(posted.startsAt)));
      if (before) byLabels.set(JSON.stringify(before), { ...posted, labels: before, endsAt });
      byLabels.set(JSON.stringify(posted.labels), posted);
    }
    await post([...byLabels.values()]);
    for (const { alert, memo, posted } of batch) {
      if (alert.status === 'firing') lastLabels.set(memo, posted.labels);
      else lastLabels.delete(memo);
    }
  }
}

function noticeOf(message: Message, write: Writer): Posted {
  return {
    labels: {
      alertname: 'WatchbillNotice',
      severity: 'warning',
      id: message.id,
      ...(message.drill && { drill: 'true' }),
    },
    annotations: { summary: headlineOf(message, SUMMARY), description: write(message, DESCRIPTION) },
    startsAt: rfc3339(Date.now()),
    endsAt: rfc3339(Date.now() + NOTICE_FOR_MS),
  };
}

function postedOf(alert: Alert, message: Message, write: Writer): Posted {
  const about = messageAbout(alert, message);
  const { task, monitor, severity, status, since, resolvedAt } = alert;
  const now = Date.now();
  const endsAt = status === 'firing' ? now + FIRES_FOR_MS : Math.min(resolvedAt ? Date.parse(resolvedAt) : now, now);
  return {
    // A monitor's alert must not take the place of its task's own, nor of another monitor's.
    labels: {
      alertname: monitor === undefined ? task : `${task}:${monitor}`,
      task,
      severity,
      ...(about.drill && { drill: 'true' }),
      ...tagLabels(alert.tags),
    },
    annotations: {
      summary: headlineOf(about, SUMMARY),
      description: write(about, DESCRIPTION),
      runbook_url: alert.runbook,
      owner: alert.owner,
      resolution: alert.resolution,
    },
    // It refuses an alert that ends before it starts, as one would after the clock is set back.
    startsAt: rfc3339(Math.min(Date.parse(since), endsAt, now)),
    endsAt: rfc3339(endsAt),
    generatorURL: webLink(alert.link),
  };
}

function tagLabels(tags: Labels = {}): Labels {
  const labels: Labels = {};
  for (const [tag, value] of Object.entries(tags).toSorted(([a], [b]) => (a < b ? -1 : 1))) {
    let name = tag.replace(/\W/gu, '_');
    if (/^(\d|__|$)/.test(name) || OWN_LABELS.includes(name)) name = `tag_${name}`;
    while (Object.hasOwn(labels, name)) name += '_';
    labels[name] = value;
  }
  return labels;
}
