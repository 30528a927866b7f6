import { owedTheEnd } from '../alerts/decide.ts';
import type { Alert, Resolution } from '../alerts/message.ts';
import type { OpenAlert } from '../alerts/state.ts';
import { describe, lasting } from '../alerts/wording.ts';
import { urgencyOf } from '../config/effective.ts';
import type { Standing } from '../engine/alerting/refresher.ts';
import { WORKER } from '../engine/owners.ts';
import { orderKeyOf, type Task } from '../engine/task.ts';
import { listed } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import type { Given } from './given.ts';
import { kindOf } from './kinds.ts';
import type { MonitorName } from './schema.ts';

/** One monitor of one task, of one of a cluster's workers, or with neither of the runtime as a whole. */
export interface Post {
  name: MonitorName;
  task?: Task | undefined;
  worker?: string | undefined;
}

export type Ending = Extract<Resolution, 'recovered' | 'removed' | 'expired' | 'disabled'>;

function runtimeOf({ worker }: Post) {
  return {
    id: `worker:${worker ?? WORKER}`,
    name: worker === undefined ? 'Watchbill' : `Watchbill's worker ${worker}`,
  };
}

/** The colon keeps it apart from every task's own. */
export function keyOf(post: Post): string {
  return `${post.task ? orderKeyOf(post.task) : runtimeOf(post).id}:${post.name}`;
}

/** Words the monitors' alerts, and hands them to the outbox. */
export class Announcer {
  readonly #given: Pick<Given, 'clock' | 'engine' | 'events' | 'outbox' | 'worker'>;

  constructor(given: Pick<Given, 'clock' | 'engine' | 'events' | 'outbox' | 'worker'>) {
    this.#given = given;
  }

  fire(post: Post, alert: OpenAlert, receivers: string[], known: string[]): void {
    this.#send(post, this.#firing(post, alert), receivers, known, undefined);
  }

  /** `routed` are those who would be told of it now. */
  end(post: Post, alert: OpenAlert, resolution: Ending, routed: string[]): void {
    const { clock, engine } = this.#given;
    const [now, described] = [clock.now(), this.#describe(post, alert)];
    const whileFiring = `while its ${post.name} monitor was firing`;
    const { ended, sumsUp } = kindOf(post.name, post.task !== undefined);
    const reason = {
      recovered: `${ended}, after ${lasting(now - alert.since)}${sumsUp ? `: ${alert.reason}` : ''}`,
      removed: `was removed from the ${post.task ? 'config' : 'cluster'} ${whileFiring}`,
      expired: `expired ${whileFiring}`,
      disabled: `had its ${post.name} monitor switched off while that was firing`,
    }[resolution];
    const summary = `${resolution === 'recovered' ? 'RESOLVED' : 'CLOSED'}: ${described.name} ${reason}`;
    const resolved: Alert = { ...described, status: 'resolved', summary, reason, resolution, resolvedAt: rfc3339(now) };
    const receivers = owedTheEnd(alert, routed, engine.roster.settingsForEndings);
    this.#send(post, resolved, receivers, receivers, alert.incidents);
  }

  noteHold(post: Post, { reason, held }: OpenAlert): void {
    const { name, task } = post;
    if (!held) return;
    const text = `the ${name} monitor of ${task?.record.id ?? runtimeOf(post).name} is held back, since ${held.why}: ${reason}`;
    this.#given.events.add({ kind: `alert.held.${held.by}`, task: task?.record.id, text }, 'debug');
  }

  standing(post: Post, alert: OpenAlert): Standing {
    return { alert, orderKey: keyOf(post), again: () => ({ ...this.#firing(post, alert), repeat: 'refresh' }) };
  }

  #firing(post: Post, alert: OpenAlert): Alert {
    const described = this.#describe(post, alert);
    const { firing } = kindOf(post.name, post.task !== undefined);
    const summary = `${alert.severity.toUpperCase()}: ${described.name} ${firing}: ${alert.reason}`;
    return { ...described, status: 'firing', summary };
  }

  #describe(post: Post, alert: OpenAlert) {
    const { name, task, worker = this.#given.worker } = post;
    const about = { task: task?.spec ?? runtimeOf(post), commit: this.#given.engine.roster.commit };
    return { ...describe(alert, about), monitor: name, ...(!task && { worker }) };
  }

  #send(post: Post, alert: Alert, receivers: string[], known: string[], incidents: OpenAlert['incidents']): void {
    const { events, outbox, engine } = this.#given;
    const [{ task }, orderKey, former] = [post, keyOf(post), { ...engine.roster.formerChannels, ...incidents }];
    const text = `${alert.summary} (for ${listed(receivers, 'and') || 'nobody'})`;
    if (!task) {
      events.add({ kind: `engine.${post.name}`, text }, alert.status === 'firing' ? 'error' : 'info');
      // It waits for no others: a storm would bury it, and a process that keeps crashing would never get to send it.
      return outbox.post(receivers, [orderKey], { kind: 'alert', text: alert.summary, alerts: [alert] }, former);
    }
    events.add({ kind: `alert.monitor.${alert.status}`, task: task.record.id, text }, 'info');
    for (const receiver of receivers) {
      const content = { alert, isNew: !known.includes(receiver) };
      outbox.gather(receiver, { orderKey, urgency: urgencyOf(task.spec), content }, former);
    }
  }
}
