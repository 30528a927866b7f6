import { afterMoves, type ChannelMove } from '../alerts/channel-moves.ts';
import type { Resolution } from '../alerts/message.ts';
import { outsideHours } from '../alerts/quiet.ts';
import { monitorReceivers } from '../alerts/routing.ts';
import type { Hold } from '../alerts/state.ts';
import type { Settings } from '../config/settings-schema.ts';
import { Refresher, type Standing } from '../engine/alerting/refresher.ts';
import type { Follower } from '../engine/roster.ts';
import { isActive, type Task } from '../engine/task.ts';
import { printable } from '../text/words.ts';
import { Announcer, keyOf, type Ending, type Post } from './announcer.ts';
import { Causes } from './causes.ts';
import { afterFinding, review, type Situation } from './decide.ts';
import type { Given } from './given.ts';
import { kindOf } from './kinds.ts';
import { Rules, type Rule } from './rules.ts';
import { CLUSTER_MONITORS, MEMBER_MONITORS, TASK_MONITORS, WORKER_MONITORS, type MonitorName } from './schema.ts';
import type { MonitorState, MonitorStates } from './state.ts';

const RUNTIME_MONITORS = [...WORKER_MONITORS, ...CLUSTER_MONITORS];

/** Keeps the state of every monitor, and acts on the decisions about it. A message is stored with its change of state. */
export class Ledger implements Follower {
  readonly #given: Given;
  readonly #announcer: Announcer;
  readonly #refresher: Refresher;
  readonly #worker: MonitorStates;
  readonly #members: Map<string, MonitorStates>;
  #rules: Rules;
  #causes: Causes | undefined;
  /** The tasks that have any state, as of a version of the roster. */
  #stateful: { version: number; tasks: Set<Task> } | undefined;

  constructor(given: Given) {
    this.#given = given;
    this.#announcer = new Announcer(given);
    this.#refresher = new Refresher(given.engine.roster, given.outbox);
    this.#worker = { ...given.facts.monitors };
    this.#members = new Map(Object.entries(given.facts.workerMonitors ?? {}));
    this.#rules = new Rules(given.engine.roster.settings);
  }

  get rules(): Rules {
    const { settings } = this.#given.engine.roster;
    if (this.#rules.settings !== settings) [this.#rules, this.#causes] = [new Rules(settings), undefined];
    return this.#rules;
  }

  get causes(): Causes {
    const { rules } = this;
    return (this.#causes ??= new Causes(this.#given.engine, rules, this.#worker));
  }

  /** Undefined where the monitor is off. */
  ruleInForce(name: MonitorName, task?: Task): Rule | undefined {
    const rule = this.rules.of(name, task?.spec);
    return rule.enabled && (!task || (isActive(task) && task.spec.alert?.enabled !== false)) ? rule : undefined;
  }

  /** Of the runtime as a whole. */
  get worker(): string {
    return this.#given.worker;
  }

  stateOf(post: Post): MonitorState | undefined {
    return this.#statesOf(post)?.[post.name];
  }

  receiversOf({ name, task }: Post): string[] {
    const { severity } = kindOf(name, task !== undefined);
    return monitorReceivers(this.rules.of(name, task?.spec).notify, task?.spec, severity, this.rules.settings);
  }

  /** Those that have any state. The worker's come first, since they can stand for the tasks'. */
  *posts(): Generator<[Post, MonitorState]> {
    for (const [worker, states] of this.#members)
      for (const name of MEMBER_MONITORS) if (states[name]) yield [{ name, worker }, states[name]];
    for (const task of [undefined, ...this.#statefulTasks()])
      for (const name of task ? TASK_MONITORS : RUNTIME_MONITORS) {
        const state = this.stateOf({ name, task });
        if (state) yield [{ name, task }, state];
      }
  }

  /** A monitor has just seen something wrong. */
  report(post: Post, reason: string, more?: Pick<MonitorState, 'jobs' | 'hasNews' | 'awayMs'>): void {
    const rule = this.ruleInForce(post.name, post.task);
    if (!rule) return;
    const [before, situation] = [this.stateOf(post) ?? {}, this.#situation(post, rule)];
    this.#review(post, { ...afterFinding(before, keyOf(post), printable(reason), situation), ...more }, situation);
  }

  /** It has just seen that all is well. */
  clear(post: Post): void {
    const state = this.stateOf(post);
    if (state?.alert && state.wellSince === undefined)
      this.#put(post, { ...state, wellSince: this.#given.clock.now() });
  }

  /** It has just seen a value that is too near the threshold for an alert to end. */
  prolong(post: Post): void {
    const state = this.stateOf(post);
    if (!state?.alert?.toldAs) this.clear(post);
    else if (state.wellSince !== undefined) this.#put(post, { ...state, wellSince: undefined });
  }

  /** Adds to the reason of an alert that has yet to be sent. */
  amend(post: Post, words: string): void {
    const state = this.stateOf(post);
    if (state?.alert)
      this.#put(
        post,
        { ...state, alert: { ...state.alert, reason: `${state.alert.reason}. ${printable(words)}` } },
        true,
      );
  }

  /** Call it before the findings of each tick. */
  forgetCauses(): void {
    this.#causes = undefined;
  }

  tick(startedAt: number): void {
    const standing: Standing[] = [];
    for (const [post, state] of this.posts()) {
      const rule = this.ruleInForce(post.name, post.task);
      if (rule) this.#review(post, state, this.#situation(post, rule));
      else this.#drop(post, 'disabled');
      const alert = this.stateOf(post)?.alert;
      if (alert?.toldAs) standing.push(this.#announcer.standing(post, alert));
    }
    this.#refresher.refresh(() => standing, startedAt);
  }

  onChannelMoves(moves: ChannelMove[], former: Settings): void {
    for (const [post, state] of this.posts())
      if (state.alert) this.#put(post, { ...state, alert: afterMoves(state.alert, moves, former) });
  }

  onClose(task: Task, resolution: Resolution): void {
    if (resolution === 'removed' || resolution === 'expired' || resolution === 'disabled')
      for (const name of TASK_MONITORS) this.#drop({ name, task }, resolution);
  }

  /** It has been taken out of the cluster. */
  forgetWorker(worker: string): void {
    for (const name of MEMBER_MONITORS) this.#drop({ name, worker }, 'removed');
  }

  #statesOf({ task, worker }: Post): MonitorStates | undefined {
    return task ? task.state.memory?.monitors : worker === undefined ? this.#worker : this.#members.get(worker);
  }

  #review(post: Post, state: MonitorState, situation: Situation): void {
    const heldBy = this.stateOf(post)?.alert?.held?.by;
    const { state: next, tell, isOver } = review(state, situation);
    this.#put(post, next);
    if (isOver && state.alert?.toldAs) this.#announcer.end(post, state.alert, 'recovered', situation.receivers());
    if (!next?.alert) return;
    if (tell) this.#announcer.fire(post, next.alert, tell, state.alert?.told ?? []);
    else if (next.alert.held?.by !== heldBy) this.#announcer.noteHold(post, next.alert);
  }

  #drop(post: Post, resolution: Ending): void {
    const alert = this.stateOf(post)?.alert;
    this.#put(post, undefined);
    if (alert?.toldAs) this.#announcer.end(post, alert, resolution, this.receiversOf(post));
  }

  #situation(post: Post, rule: Rule): Situation {
    const [{ name, task }, now] = [post, this.#given.clock.now()];
    return {
      kind: kindOf(name, task !== undefined),
      rule,
      settings: this.rules.settings,
      now,
      receivers: () => this.receiversOf(post),
      cover: () => this.causes.coverFor(name, task),
      quiet: () => this.#quiet(post, rule, now),
    };
  }

  #quiet({ name, task }: Post, { activeHours }: Rule, now: number): Hold | undefined {
    if (task?.life.drill) return { by: 'drill', why: `it is in the drill ${task.life.drill.id}` };
    return (
      (task && this.#given.engine.alerter.muted(task, now)) ??
      (activeHours.length > 0
        ? outsideHours(activeHours, `monitors.${name}.activeHours`, now)
        : outsideHours(task?.spec.alert?.activeHours ?? [], 'alert.activeHours', now))
    );
  }

  #put(post: Post, state: MonitorState | undefined, mustStore = false): void {
    const [{ name, task, worker }, before] = [post, this.stateOf(post)];
    if (state === before) return;
    const states = this.#statesOf(post) ?? {};
    if (state) states[name] = state;
    else delete states[name];
    if (!mustStore && isAlike(before, state)) return;
    const { journal, engine } = this.#given;
    if (worker !== undefined) {
      if (Object.keys(states).length > 0) this.#members.set(worker, states);
      else this.#members.delete(worker);
      return journal.putFacts({ workerMonitors: Object.fromEntries(this.#members) });
    }
    if (!task) {
      this.#causes = undefined;
      return journal.putFacts({ monitors: this.#worker });
    }
    const monitors = Object.keys(states).length > 0 ? states : undefined;
    engine.roster.save(task, { ...task.state, memory: { ...task.state.memory, monitors } });
    this.#stateful?.tasks[monitors ? 'add' : 'delete'](task);
  }

  #statefulTasks(): Set<Task> {
    const { roster } = this.#given.engine;
    if (this.#stateful?.version !== roster.version) {
      const tasks = new Set(roster.tasks().filter(({ state }) => state.memory?.monitors));
      this.#stateful = { version: roster.version, tasks };
    }
    return this.#stateful.tasks;
  }
}

/** A reason changes with every run of a task that is late, and is not worth a write of its own. */
function isAlike(a: MonitorState | undefined, b: MonitorState | undefined): boolean {
  return (
    a?.alert !== undefined &&
    a.alert.told === b?.alert?.told &&
    a.alert.held === b.alert.held &&
    a.wellSince === b.wellSince &&
    a.count === b.count &&
    a.jobs === b.jobs
  );
}
