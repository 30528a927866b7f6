import { decideOnRun, review } from '../../alerts/decide.ts';
import type { Alert } from '../../alerts/message.ts';
import type { Notices } from '../../alerts/notices.ts';
import type { Outbox } from '../../alerts/outbox.ts';
import { inMaintenance, outsideHours, silenced } from '../../alerts/quiet.ts';
import { partsOf } from '../../alerts/receivers.ts';
import { FRESH_STATE, type Hold } from '../../alerts/state.ts';
import type { Decision, Peer, Subject } from '../../alerts/subject.ts';
import { firingAlert } from '../../alerts/wording.ts';
import { pacingOf, urgencyOf } from '../../config/effective.ts';
import { plural, someOf } from '../../text/words.ts';
import { formatDuration, MINUTE, SECOND } from '../../time/duration.ts';
import type { Roster } from '../roster.ts';
import type { Run } from '../run.ts';
import { canBeAsked, isOwned, orderKeyOf, targetOf, type Task } from '../task.ts';
import { Refresher, type Standing } from './refresher.ts';
import { Silences, type SilenceOptions } from './silences.ts';

export interface AlerterOptions extends SilenceOptions {
  outbox: Pick<Outbox, 'post' | 'owesRefresh' | 'isStuck'>;
  notices: Pick<Notices, 'raise'>;
}

/** Children are run again at this pace once their parent is back, which also spares their target. */
const MOST_ASKED_A_TICK = 200;
/** A hold that keeps a page from everyone, and that people may have forgotten. */
const MUTES = new Set<Hold['by']>(['pause', 'maintenance', 'silence', 'parent', 'breaker']);

/** Gives the pure alert decisions what surrounds a task, and acts on them: after each run, and once a second. */
export class Alerter {
  readonly silences: Silences;
  readonly #roster: Roster;
  readonly #options: AlerterOptions;
  readonly #askedAt = new WeakMap<Task, number>();
  readonly #refresher: Refresher;
  #began: { at: number; steady: number } | undefined;
  #mayAsk = MOST_ASKED_A_TICK;
  #children: { version: number; byParent: Map<string, Task[]> } | undefined;

  constructor(roster: Roster, options: AlerterOptions) {
    this.#roster = roster;
    this.#options = options;
    this.#refresher = new Refresher(roster, options.outbox);
    this.silences = new Silences(options);
  }

  decideOnRun(task: Task, run: Run): Decision {
    const { state } = task;
    // Most runs are this one, and need no subject.
    if (run.outcome === 'ok' && state.health === 'up' && !state.alert) return { state };
    return decideOnRun(state, run, this.subject(task));
  }

  enact(task: Task, decision: Decision): void {
    const roster = this.#roster;
    roster.enact(task, decision);
    const { ids = [], since = 0 } = decision.ask ?? {};
    for (const asked of ids.flatMap((id) => roster.task(id) ?? [])) {
      if ((this.#askedAt.get(asked) ?? -Infinity) >= since || (asked === task && this.#mayAsk-- <= 0)) continue;
      this.#askedAt.set(asked, Math.max(since, roster.clock.now()));
      roster.trigger([asked]);
    }
  }

  tick(): void {
    this.#mayAsk = MOST_ASKED_A_TICK;
    this.silences.endExpired();
    const open = this.#roster.tasks().filter(({ state }) => state.alert ?? state.memory?.mute);
    const { clock } = this.#roster;
    const began = (this.#began ??= { at: clock.now() - SECOND, steady: clock.monotonic() });
    const isEarly = clock.monotonic() - began.steady < MINUTE;
    for (const task of open) {
      // What was down when the runtime stopped may be up by now, and its next run says so soon.
      const isOutdated = isEarly && isOwned(task) && task.spec.every !== undefined && (task.verdictAt ?? 0) < began.at;
      if (!isOutdated) this.enact(task, review(task.state, this.subject(task)));
    }
    this.#announceLongHolds(open.filter(({ life }) => !life.drill));
    this.#refresher.refresh(() => open.flatMap((task) => this.#standing(task)), began.at);
  }

  /** Gives whether there was an alert to acknowledge. */
  acknowledge(task: Task, actor: string, reason: string | undefined): boolean {
    const { alert } = task.state;
    if (!alert || alert.ack) return false;
    const roster = this.#roster;
    roster.save(task, { ...task.state, alert: { ...alert, ack: { at: roster.clock.now(), actor } } });
    roster.note(task, 'action.ack', `was acknowledged${reason ? `: ${reason}` : ''}`, 'info', actor);
    return true;
  }

  subject(task: Task): Subject {
    const subject = this.#roster.subject(task);
    const { spec, life } = task;
    const { settings, now } = subject;
    subject.quiet = () =>
      this.muted(task, now) ?? outsideHours(spec.alert?.activeHours ?? [], 'alert.activeHours', now);
    subject.isStuck = (receiver) =>
      this.#options.outbox.isStuck(partsOf(receiver, settings.channels).channel, orderKeyOf(task));
    subject.peer = (id) => peerOf(this.#roster.task(id), life.drill !== undefined);
    return subject;
  }

  /** A pause, a maintenance window or a silence, if one holds it now. */
  muted({ spec, life, record }: Task, now: number): Hold | undefined {
    return (
      (life.pause?.by === 'person' ? { by: 'pause', why: `${life.pause.actor} paused it` } : undefined) ??
      inMaintenance(spec, this.#roster.settings, now) ??
      silenced(spec, record.lineage, this.silences.all, now)
    );
  }

  /** What depends on a task that is down, and is not known to work in spite of that. */
  affectedBy(id: string): string[] {
    const root = this.#roster.task(id);
    const since = root?.state.alert?.since;
    if (!root || since === undefined) return [];
    const found = new Set([root]);
    for (const parent of found) {
      for (const child of this.#childrenOf(parent.record.id)) {
        const { state, verdictAt = 0, spec } = child;
        const isWell = state.health === 'up' && verdictAt >= since;
        if (!isWell && !state.alert?.toldAs && targetOf(child) === 'running' && urgencyOf(root.spec) <= urgencyOf(spec))
          found.add(child);
      }
    }
    return [...found].slice(1).map(({ record }) => record.id);
  }

  #childrenOf(id: string): Task[] {
    const { version } = this.#roster;
    if (this.#children?.version !== version) {
      const byParent = new Map<string, Task[]>();
      for (const task of this.#roster.tasks())
        for (const parent of task.spec.dependsOn ?? [])
          if (!byParent.get(parent)?.push(task)) byParent.set(parent, [task]);
      this.#children = { version, byParent };
    }
    return this.#children.byParent.get(id) ?? [];
  }

  /** Those that were held back together are told of together. */
  #announceLongHolds(open: Task[]): void {
    const roster = this.#roster;
    const [now, { holdLimit }] = [roster.clock.now(), pacingOf(roster.settings)];
    const muted = open.flatMap((task) => {
      const { held, severity, toldAs } = task.state.alert ?? {};
      return held && severity === 'critical' && toldAs !== severity && MUTES.has(held.by) && !held.isAnnounced
        ? { task, held }
        : [];
    });
    const oldest = muted.find(({ held }) => now - held.from >= holdLimit);
    if (!oldest) return;
    const named = muted.filter(({ held }) => now - held.from >= holdLimit * 0.9);
    for (const { task, held } of named) {
      held.isAnnounced = true;
      roster.save(task);
    }
    const ids = named.map(({ task }) => task.record.id);
    const text = `Watchbill has held back ${plural(ids.length, 'critical alert')} for ${formatDuration(holdLimit)}: ${someOf(ids, 20)}. For ${oldest.task.record.id}, ${oldest.held.why}`;
    this.#options.notices.raise('held', text, String(now));
  }

  #standing(task: Task): Standing[] {
    const { alert, health } = task.state;
    if (!alert?.toldAs) return [];
    const severity = alert.toldAs;
    const again = (): Alert => {
      const told = severity === 'warning' ? 'degraded' : health === 'unknown' ? health : 'down';
      const affects = told === 'down' ? this.affectedBy(task.record.id) : [];
      const refresh = firingAlert({ ...alert, severity }, told, 'refresh', this.subject(task));
      return affects.length > 0 ? { ...refresh, affects } : refresh;
    };
    return [{ alert, orderKey: orderKeyOf(task), again }];
  }
}

function peerOf(task: Task | undefined, seesDrills: boolean): Peer | undefined {
  if (!task) return undefined;
  const { spec, state, life, verdictAt = 0 } = task;
  return {
    task: spec,
    // A parent that is down for a drill excuses no real failure.
    state: life.drill && !seesDrills ? { ...FRESH_STATE, health: 'up' } : state,
    isWatched: targetOf(task) === 'running',
    verdictAt,
    canBeAsked: canBeAsked(task),
  };
}
