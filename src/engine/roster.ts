import type { Level } from 'pino';
import { afterMoves, channelMoves, type ChannelMove } from '../alerts/channel-moves.ts';
import { closeAlert } from '../alerts/decide.ts';
import type { Item } from '../alerts/delivery.ts';
import type { Resolution } from '../alerts/message.ts';
import type { Outbox } from '../alerts/outbox.ts';
import { engineReceivers, noticeReceiversFor } from '../alerts/routing.ts';
import { FRESH_STATE, type TaskState } from '../alerts/state.ts';
import type { Decision, Subject } from '../alerts/subject.ts';
import { alertPolicyOf, degradePolicyOf, urgencyOf } from '../config/effective.ts';
import { specOf, type Definition } from '../config/revision.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { Journal } from '../store/journal.ts';
import { listed, printable } from '../text/words.ts';
import type { Clock } from '../time/clock.ts';
import type { Events } from './events.ts';
import type { Assignment, Owners } from './owners.ts';
import { hasVerdict, isPass, newExecution } from './run.ts';
import { paceOf } from './shard/admission.ts';
import {
  idsOf,
  isDefined,
  isOwned,
  newLife,
  orderKeyOf,
  storedStateOf,
  targetOf,
  type StoredTask,
  type Task,
  type TaskRecord,
} from './task.ts';

export interface RosterOptions {
  clock: Clock;
  events: Pick<Events, 'add'>;
  journal: Pick<Journal, 'putTask' | 'putState' | 'removeTask' | 'endVerdict'>;
  outbox: Pick<Outbox, 'post' | 'gather' | 'isRefusing' | 'moveChannel'>;
  owners: Pick<Owners, 'update' | 'trigger'>;
}

/**
 * `now` gives an interval task a run at once. `resumed` accounts for the slots that passed with no owner. `steady` is
 * for a task that its owner has, and does neither.
 */
export type StartMode = 'now' | 'resumed' | 'steady';

/** Keeps alerts of its own, which must follow a revision in the same turn as the tasks' do. */
export interface Follower {
  onChannelMoves(moves: ChannelMove[], former: Settings): void;
  onClose(task: Task, resolution: Resolution): void;
}

/** Every task, deleted ones included, and the ways in which a change to one is stored, told and handed to its owner. */
export class Roster {
  settings: Settings = {};
  commit: string | null = null;
  /** While a revision is applied: the channels before it, which are owed the end of the alerts that it closes. */
  formerChannels: Settings['channels'];
  isStarted = false;
  /** Goes up whenever a task is defined, changed or removed. */
  version = 0;
  follower: Follower | undefined;
  readonly clock: Clock;
  readonly #options: RosterOptions;
  readonly #tasks = new Map<string, Task>();
  #sorted: Task[] | undefined;

  constructor(options: RosterOptions) {
    this.#options = options;
    this.clock = options.clock;
  }

  task(id: string): Task | undefined {
    return this.#tasks.get(id);
  }

  /** By id. */
  tasks(): readonly Task[] {
    return (this.#sorted ??= [...this.#tasks.values()].toSorted((a, b) => (a.record.id < b.record.id ? -1 : 1)));
  }

  /** By default, the tasks of the applied revision. */
  definitions(isWanted = isDefined): Definition[] {
    return this.tasks()
      .filter(isWanted)
      .map(({ record }) => record);
  }

  /** Takes up where an earlier process left off. Nothing runs until {@link start}. */
  restore(settings: Settings, commit: string | null, stored: StoredTask[]): void {
    [this.settings, this.commit] = [settings, commit];
    for (const { record, state: storedState, lastRun } of stored) {
      const task = this.enrol(record);
      const { lastSuccessAt, life, ...state } = storedState ?? { ...task.state, life: task.life, lastSuccessAt: null };
      const lastPass = lastRun && isPass(lastRun.outcome) ? lastRun.startedAt : lastSuccessAt;
      // It gets two slots to run in, and is announced if it does not.
      if (state.health === 'stale') state.health = 'unknown';
      Object.assign(task, { state, life, lastRun, lastSuccessAt: lastPass });
      if (lastRun && hasVerdict(lastRun.outcome)) task.verdictAt = lastRun.startedAt;
    }
  }

  /** A task at the start of its life. It is not stored yet. */
  enrol(record: TaskRecord): Task {
    const now = this.clock.now();
    const task: Task = {
      record,
      spec: specOf(record),
      execution: newExecution(),
      state: FRESH_STATE,
      life: newLife(now),
      lastRun: undefined,
      lastSuccessAt: null,
      progressAt: now,
      checkAt: 0,
      fault: undefined,
      restarts: 0,
      retryAt: 0,
    };
    this.#tasks.set(record.id, task);
    this.#sorted = undefined;
    this.version++;
    return task;
  }

  forget(id: string): void {
    this.#tasks.delete(id);
    this.#sorted = undefined;
    this.version++;
    this.#options.journal.removeTask(id);
  }

  start(): void {
    this.isStarted = true;
    for (const task of this.#tasks.values()) task.progressAt = this.clock.now();
    this.assign(this.tasks().filter(isOwned), 'resumed');
  }

  /** Brings owners into line with the target state of these tasks. `others` are ids that they must drop. */
  assign(tasks: readonly Task[], mode: StartMode, others: string[] = []): void {
    this.#endVerdicts(tasks);
    if (!this.isStarted) return;
    for (const task of tasks) task.fault = undefined;
    this.#options.owners.update({
      commit: this.commit,
      start: tasks.filter(isOwned).map((task) => assignmentOf(task, mode)),
      stop: [...others, ...tasks.filter((task) => !isOwned(task)).map(({ record }) => record.id)],
    });
  }

  trigger(tasks: readonly Task[]): void {
    if (tasks.length > 0) this.#options.owners.trigger(tasks.map(({ record }) => record.id));
  }

  /** From now on its slots are its own. */
  beginSchedule(task: Task): void {
    task.life.scheduledSince = task.progressAt = this.clock.now();
    task.checkAt = 0;
  }

  setRecord(task: Task, changes: Partial<TaskRecord>): void {
    this.version++;
    this.#options.journal.putTask((task.record = { ...task.record, ...changes }));
  }

  /** Stores its state and its life. */
  save(task: Task, state: TaskState = task.state): void {
    task.state = state;
    this.#options.journal.putState(task.record.id, storedStateOf(task));
  }

  /** The task alone. The alerter adds what surrounds it. */
  subject({ spec, life: { change, drill }, lastSuccessAt }: Task): Subject {
    const isFollowedByPass = change !== undefined && (lastSuccessAt ?? 0) >= Date.parse(change.at);
    const { settings, commit, clock } = this;
    const suspect = change && !drill ? { ...change, isFollowedByPass } : undefined;
    return { task: spec, settings, commit, now: clock.now(), change: suspect, drill: drill?.id };
  }

  enact(task: Task, { state, dispatches = [], notice, isGoodNews }: Decision): void {
    const [before, held] = [task.state.alert, state.alert?.held];
    if (state !== task.state) this.save(task, state);
    if (held && held.by !== before?.held?.by)
      this.note(task, `alert.held.${held.by}`, `is held back: ${held.why}`, 'debug');
    if (before && !before.toldAs && !state.alert)
      this.note(
        task,
        'alert.ended',
        `needs no message: its alert ended while held back (${before.held?.why})`,
        'debug',
      );
    for (const { alert, receivers, newcomers, formerChannels } of dispatches) {
      const text = `${alert.summary} (for ${listed(receivers, 'and') || 'nobody'})`;
      this.#options.events.add({ kind: `alert.${alert.repeat ?? alert.status}`, task: task.record.id, text }, 'debug');
      for (const receiver of receivers)
        this.#gather(task, receiver, { alert, isNew: newcomers.includes(receiver) }, formerChannels);
    }
    if (notice === undefined) return;
    this.note(task, 'alert.flapping', notice, 'info');
    this.tellOwner(task, notice, isGoodNews);
  }

  /** For a revision that takes the last channel away. `former` are the settings before it. */
  sayFarewell(former: Settings, text: string): void {
    const message = { kind: 'notice' as const, text, alerts: [] };
    this.#options.outbox.post(engineReceivers(former), ['engine channels'], message, former.channels);
  }

  /** Carries open alerts and storms over to the channels of new settings. `former` are the settings before them. */
  followChannels(former: Settings): void {
    const { outbox } = this.#options;
    // A commit to a channel that refuses is taken to mend it, and its backlog then tells of the alerts.
    const moves = channelMoves(former, this.settings).filter(
      (move) => !(move.isRepointed && outbox.isRefusing(move.from)),
    );
    if (moves.length === 0) return;
    for (const { from, to } of moves) outbox.moveChannel(from, to);
    for (const task of this.#tasks.values()) {
      const { alert } = task.state;
      if (alert) this.save(task, { ...task.state, alert: afterMoves(alert, moves, former) });
    }
    this.follower?.onChannelMoves(moves, former);
  }

  close(task: Task, resolution: Resolution): void {
    const settings = this.settingsForEndings;
    this.enact(task, closeAlert(task.state, resolution, this.clock.now(), { ...this.subject(task), settings }));
    this.follower?.onClose(task, resolution);
  }

  /** With the channels that the revision being applied takes away. */
  get settingsForEndings(): Settings {
    return { ...this.settings, channels: { ...this.formerChannels, ...this.settings.channels } };
  }

  /** `words` follow the task's id. */
  note({ record: { id } }: Task, kind: string, words: string, level: Level, actor?: string): void {
    this.#options.events.add({ kind, task: id, text: `${id} ${words}`, actor }, level);
  }

  /** Tells whoever its alerts would reach. `words` follow the task's name. */
  tellOwner(task: Task, words: string, isGoodNews = false): void {
    const { spec } = task;
    const notice = printable(`${spec.name ?? spec.id} ${words}`);
    if (alertPolicyOf(spec).enabled)
      for (const receiver of noticeReceiversFor(spec, this.settings, isGoodNews))
        this.#gather(task, receiver, { notice });
  }

  /** Time in which a task is not checked is unknown. A renamed one is checked on. */
  #endVerdicts(tasks: readonly Task[]): void {
    const now = this.clock.now();
    for (const task of tasks)
      if (task.lastRun && !task.heir && targetOf(task) !== 'running')
        for (const id of idsOf(task)) this.#options.journal.endVerdict(id, now);
  }

  #gather(task: Task, receiver: string, content: Item['content'], former?: Settings['channels']): void {
    const about = { orderKey: orderKeyOf(task), urgency: urgencyOf(task.spec), content };
    this.#options.outbox.gather(receiver, about, { ...this.formerChannels, ...former });
  }
}

export function assignmentOf({ record, spec, execution, state, life, lastRun }: Task, mode: StartMode): Assignment {
  const hasCurrentRun =
    lastRun && lastRun.attempts > 0 && lastRun.outcome !== 'cancelled' && lastRun.startedAt >= record.changedAt;
  const lastOwnSlot = spec.cron === undefined ? (lastRun?.scheduledAt ?? 0) : 0;
  return {
    id: record.id,
    json: record.json,
    execution,
    isPaused: life.pause !== undefined,
    failures: life.drill ? 0 : state.isOnFallback ? degradePolicyOf(spec).fallbackAfter : state.failures,
    drill: life.drill,
    pace: hasCurrentRun ? paceOf(lastRun.outcome, lastRun.ms) : 'unproven',
    runNow: mode === 'now' || (mode === 'resumed' && !hasCurrentRun),
    lastSlot: life.firedAt,
    since: mode === 'resumed' ? Math.max(life.scheduledSince, lastOwnSlot) : undefined,
  };
}
