import type { Roster } from '../../engine/roster.ts';
import type { Task } from '../../engine/task.ts';
import { reportBug } from '../../monitors/exceptions.ts';
import type { Monitors } from '../../monitors/monitors.ts';
import type { Core } from '../../runtime/core.ts';
import type { ChargeBatch, StoredPost } from '../../store/cluster/charge.ts';
import type { WorkerRow } from '../../store/cluster/leases.ts';
import type { Batch } from '../../store/store.ts';
import type { Brief, Letter, Order, Report } from '../letters.ts';
import type { WorkerStatus } from '../status.ts';
import { Coordinator } from './coordinator.ts';
import { Handbacks } from './handbacks.ts';
import { Intake } from './intake.ts';
import { isPresent, type Member } from './membership.ts';
import { Orders } from './orders.ts';
import { Placement } from './placement.ts';
import { ClusterWatch } from './watch.ts';

/** What the elected node does for the cluster. It reads letters and leases, and says what to write. It does no I/O itself. */
export class Manager {
  readonly roster: Roster;
  /** Oldest first. */
  readonly members: Map<string, Member>;
  readonly placement: Placement;
  readonly coordinator: Coordinator;
  readonly intake: Intake;
  readonly watch: ClusterWatch;
  rows: ReadonlyMap<string, WorkerRow> = new Map();
  readonly #core: Core;
  readonly #monitors: Monitors;
  readonly #orders: Orders;
  readonly #handbacks: Handbacks;
  /** What each member's last brief was made of. */
  readonly #briefed = new WeakMap<Member, unknown[]>();
  readonly #gone: string[] = [];
  readonly #forgotten: string[] = [];

  /** `onOrder` hears that there is something to write soon. */
  constructor(core: Core, monitors: Monitors, posts: StoredPost[], onOrder: () => void) {
    this.#core = core;
    this.#monitors = monitors;
    this.roster = core.engine.roster;
    this.members = new Map(core.facts.crew?.members.map((member) => [member.name, member]));
    this.#orders = new Orders(onOrder);
    this.placement = new Placement(this.roster, this.members, this.#orders, posts);
    this.intake = new Intake(core, this.placement);
    this.watch = new ClusterWatch(core, monitors);
    this.#handbacks = new Handbacks(core);
    this.coordinator = new Coordinator(core, this.members, this.placement, this.#orders, {
      onSession: (member, former) => {
        this.#briefed.delete(member);
        if (former !== undefined) this.#gone.push(former);
      },
      onLost: (member, reason) => {
        this.intake.onGone(member.name);
        this.watch.onLost(member, reason);
      },
      onForgotten: ({ name, session }) => {
        monitors.ledger.forgetWorker(name);
        this.#gone.push(session);
        this.#forgotten.push(name);
      },
    });
  }

  statuses(): WorkerStatus[] {
    return this.#present().flatMap(({ name }) => this.rows.get(name)?.status ?? []);
  }

  /** Also while a worker has missed renewals, and will soon be lost or back. */
  areTasksMoving(leaseMs: number): boolean {
    const isSilent = ({ name }: Member): boolean => (this.rows.get(name)?.leaseLeft ?? leaseMs) < leaseMs / 2;
    return this.coordinator.phase !== 'Stable' || this.#present().some(isSilent);
  }

  tellAll(order: Order): void {
    for (const member of this.#present()) this.#orders.add(member, order);
  }

  read(letter: Letter): void {
    for (const report of letter.reports) {
      const member = this.coordinator.senderOf(letter);
      if (!this.#hearAnyone(report, letter) && member) this.#hearMember(report, member);
    }
  }

  /** About once a second. */
  tick(): void {
    this.intake.tick();
    this.#handbacks.tick();
    this.watch.seeWorkers([...this.members.values()], this.rows);
    this.watch.seePosts(this.placement.posts);
    this.watch.seeRebalance(this.coordinator);
  }

  /** All that belongs in the transaction of this batch. Call it in the turn in which the journal gives that up. */
  take({ states }: Pick<Batch, 'states'>): Omit<ChargeBatch, 'read' | 'isAfterMail'> {
    for (const task of this.#tasks([...states.keys()])) this.placement.tellStanding(task);
    return {
      ...this.#orders.take(this.#briefs()),
      gone: this.#gone.splice(0),
      forgotten: this.#forgotten.splice(0),
      posts: this.placement.posts.takeChanged(),
      takeovers: this.placement.takeovers.splice(0),
      strays: this.intake.takeStrays(),
      undecided: this.intake.undecided,
    };
  }

  /** These count even from a process that has been given up for lost. Gives whether it was one of them. */
  #hearAnyone(report: Report, letter: Letter): boolean {
    const { engine, events } = this.#core;
    if (report.kind === 'runs') this.intake.onRuns(letter.worker, report.runs);
    else if (report.kind === 'hello') this.coordinator.onHello(letter, report);
    else if (report.kind === 'handback') this.#handbacks.take(report);
    else if (report.kind === 'bug') reportBug(this.#monitors.ledger, report.stack);
    else if (report.kind === 'past') {
      this.intake.onPast(letter.worker, report.runs);
      for (const { at, kind, task, text } of report.events)
        events.add({ at, kind, task: task ?? undefined, text: `${text} (on ${letter.worker}, alone)` }, 'debug');
    } else if (report.kind === 'ping') {
      const task = engine.heartbeats.find(report.key);
      const overtaken = task && engine.heartbeats.receiveLate(task, report.signal, report.at);
      if (overtaken) engine.recorder.keep(overtaken);
    } else return false;
    return true;
  }

  #hearMember(report: Report, member: Member): void {
    const [{ engine }, { placement, coordinator }, { name }] = [this.#core, this, member];
    const holds = (id: string): boolean => placement.posts.of(id).some(({ worker }) => worker === name);
    if (report.kind === 'claims')
      // Each location claims the same slot.
      void engine.recorder.claim(
        report.claims.filter(({ id, at }) => holds(id) && at !== this.roster.task(id)?.life.firedAt),
      );
    else if (report.kind === 'released') for (const task of report.tasks) placement.onReleased(name, task);
    else if (report.kind === 'kept') for (const id of report.ids) placement.onKept(name, id);
    else if (report.kind === 'synced') coordinator.onSynced(member, report.generation);
    else if (report.kind === 'leaving') coordinator.onLeaving(member);
    else if (report.kind === 'loss') {
      const lost = new Set(report.ids.filter(holds));
      if (lost.size > 0) engine.onLoss((id) => lost.has(id), `on ${name}, ${report.reason}`);
    } else if (report.kind === 'bye') {
      this.intake.onGone(name);
      coordinator.onBye(member);
    }
  }

  #briefs(): [Member, Order][] {
    const { roster, alerter, heartbeats } = this.#core.engine;
    const [{ commit, settings, version }, silences] = [roster, alerter.silences.all];
    const isApplied = this.#core.reconciler.status.applied !== undefined;
    const marks = [isApplied, commit, settings, version, silences];
    const behind = this.#present().filter((member) => marks.some((mark, i) => mark !== this.#briefed.get(member)?.[i]));
    if (behind.length === 0) return [];
    const brief: Brief = { isApplied, commit, settings, silences, pingKeys: heartbeats.keys() };
    for (const member of behind) this.#briefed.set(member, marks);
    return behind.map((member) => [member, { kind: 'brief', brief }]);
  }

  #present(): Member[] {
    return [...this.members.values()].filter(isPresent);
  }

  #tasks(ids: string[]): Task[] {
    return ids.flatMap((id) => this.roster.task(id) ?? []);
  }
}
