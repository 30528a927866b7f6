import { runsProgram } from '../../config/effective.ts';
import type { Assignment, Handover, ShardUpdate } from '../../engine/owners.ts';
import { assignmentOf, type Roster } from '../../engine/roster.ts';
import { newExecution } from '../../engine/run.ts';
import { isOwned, storedStateOf, type Task } from '../../engine/task.ts';
import type { StoredPost, Takeover } from '../../store/cluster/charge.ts';
import { balance } from '../balance.ts';
import type { Duty, Order, Standing } from '../letters.ts';
import { isPresent, type Member } from './membership.ts';
import type { Orders } from './orders.ts';
import { ANYWHERE, ON_WORKER, Posts, type Post } from './posts.ts';

const FOR_PROGRAMS = ' exec';

/** Gives each task to a worker at each of its seats, and keeps that worker's copy current. */
export class Placement {
  readonly posts = new Posts();
  /** Those that their workers have been asked to let go of. */
  readonly releasing = new Set<Post>();
  /** Since the journal last wrote. */
  readonly takeovers: Takeover[] = [];
  /** Hears of each post that goes to another worker. `from` is null if it had none. */
  onMove: ((from: string | null, to: string) => void) | undefined;
  readonly #roster: Roster;
  readonly #members: ReadonlyMap<string, Member>;
  readonly #orders: Orders;
  #canaries: string[];
  #isResuming = true;

  constructor(roster: Roster, members: ReadonlyMap<string, Member>, orders: Orders, stored: StoredPost[]) {
    this.#roster = roster;
    this.#members = members;
    this.#orders = orders;
    this.#canaries = roster.settings.canaries ?? [];
    for (const post of stored) {
      const task = roster.task(post.task);
      if (task) task.execution = post.basis;
      this.posts.add({ ...post, pool: task ? poolOf(post.seat, task) : post.seat });
    }
    this.posts.takeChanged();
  }

  /** The first is the engine's start, of which workers that have their tasks already need not hear. */
  update({ start, stop }: ShardUpdate): void {
    const isResuming = this.#isResuming;
    this.#isResuming = false;
    for (const id of stop) for (const post of this.posts.of(id)) this.#abolish(post);
    for (const assignment of start) {
      const task = this.#roster.task(assignment.id);
      if (task) this.#seat(task, assignment, !isResuming);
    }
    const [before, canaries] = [this.#canaries, this.#roster.settings.canaries ?? []];
    this.#canaries = canaries;
    this.#reseat([...before, ...canaries].filter((id) => before.includes(id) !== canaries.includes(id)));
  }

  /** To one worker, or to each that has it. */
  trigger(ids: string[], worker?: string): void {
    for (const id of ids)
      for (const post of this.posts.of(id))
        if ((worker ?? post.worker) === post.worker) this.#order(post, { kind: 'trigger', ids: [id] });
  }

  tellStanding(task: Task): void {
    for (const post of this.posts.of(task.record.id))
      this.#order(post, { kind: 'standings', standings: [[post.task, standingOf(task)]] });
  }

  postsOn(worker: string): Post[] {
    return this.posts.all().filter((post) => post.worker === worker);
  }

  /** After its hello, which voids what it was told before. */
  remind(member: Member): void {
    const posts = this.postsOn(member.name);
    this.#orders.add(member, { kind: 'keep', ids: posts.map(({ task }) => task) });
    for (const post of posts) {
      this.#stay(post);
      this.#send('grant', post);
    }
  }

  /** Takes its tasks from a worker that is gone. Gives those. If it `mayRunOn`, its executions are remembered. */
  vacate(worker: string, mayRunOn: boolean): Task[] {
    const posts = this.postsOn(worker);
    for (const post of posts) {
      this.#stay(post);
      if (post.seat.startsWith(ON_WORKER)) this.posts.remove(post);
      else this.posts.change(post, { worker: null, takenFrom: mayRunOn ? worker : undefined });
    }
    return posts.flatMap(({ task }) => this.#roster.task(task) ?? []);
  }

  /** What has no worker moves at once. The rest of what must move does so as its worker lets go. */
  rebalance(): void {
    this.#reseat(this.#canaries);
    const byPool = new Map<string, Post[]>();
    for (const post of this.posts.all()) if (!byPool.get(post.pool)?.push(post)) byPool.set(post.pool, [post]);
    for (const [pool, posts] of byPool) {
      const workers = this.#workersFor(pool);
      if (workers.length === 0) continue;
      // What is being let go of will have no worker by the time that it matters.
      const placed = posts.map((post) => ({
        post,
        task: post.task,
        worker: this.releasing.has(post) ? null : post.worker,
      }));
      for (const [{ post }, to] of balance(placed, workers, (worker) => this.posts.countOf(worker))) {
        if (post.worker === null) this.#move(post, to);
        else this.#ask(post, to);
      }
    }
  }

  onReleased(worker: string, { id, since, nextSlot }: Handover & Pick<Duty, 'since'>): void {
    const post = this.posts.of(id).find((each) => each.worker === worker && each.since === since);
    if (!post) return;
    const workers = this.#workersFor(post.pool);
    const to = workers.find((name) => name === post.to) ?? this.#leastBusy(post.pool, workers);
    this.#stay(post);
    if (to === undefined) this.posts.change(post, { worker: null });
    else this.#move(post, to, { nextSlot });
  }

  onKept(worker: string, id: string): void {
    for (const post of this.posts.of(id)) if (post.worker === worker) this.#stay(post);
  }

  #seat(task: Task, assignment: Assignment, isChanged: boolean): void {
    const { id } = assignment;
    const seats = this.#seatsOf(task);
    for (const post of this.posts.of(id))
      if (!seats.includes(post.seat) || post.pool !== poolOf(post.seat, task)) this.#abolish(post);
    for (const seat of seats) {
      const fresh = { execution: newExecution(), basis: task.execution };
      const post =
        this.posts.of(id).find((each) => each.seat === seat) ??
        this.posts.add({ task: id, seat, pool: poolOf(seat, task), worker: null, since: 0, ...fresh });
      if (post.basis !== task.execution) this.posts.change(post, { ...fresh, former: post.former ?? post.execution });
      if (post.worker !== null) {
        if (isChanged) this.#send('change', post, assignment);
        continue;
      }
      const to = this.#leastBusy(post.pool, this.#workersFor(post.pool));
      if (to !== undefined) this.#grant(post, to, assignment);
    }
  }

  #reseat(ids: string[]): void {
    for (const task of ids.flatMap((id) => this.#roster.task(id) ?? []).filter(isOwned))
      this.#seat(task, assignmentOf(task, 'resumed'), false);
  }

  /** Each worker's network is its own, so each runs the canaries. */
  #seatsOf({ spec }: Task): string[] {
    if (!this.#roster.settings.canaries?.includes(spec.id)) return spec.locations ?? [ANYWHERE];
    return [...this.#members.values()].filter(isPresent).map(({ name }) => ON_WORKER + name);
  }

  /** Where no worker may run programs, one must still say so. */
  #workersFor(pool: string): string[] {
    const seat = pool.replace(FOR_PROGRAMS, '');
    const fitting = [...this.#members.values()].filter(
      ({ state, name, location }) => state === 'active' && [ANYWHERE, location, ON_WORKER + name].includes(seat),
    );
    const able = fitting.filter(({ allowsExec }) => allowsExec || pool === seat);
    return (able.length > 0 ? able : fitting).map(({ name }) => name);
  }

  #leastBusy(pool: string, workers: string[]): string | undefined {
    const { posts } = this;
    return workers.toSorted(
      (a, b) => posts.countOf(a, pool) - posts.countOf(b, pool) || posts.countOf(a) - posts.countOf(b),
    )[0];
  }

  #ask(post: Post, to: string): void {
    post.to = to;
    this.releasing.add(post);
    this.#order(post, { kind: 'release', ids: [post.task] });
  }

  #stay(post: Post): void {
    post.to = undefined;
    this.releasing.delete(post);
  }

  #move(post: Post, to: string, start?: Pick<Assignment, 'nextSlot'>): void {
    this.onMove?.(post.worker, to);
    this.#grant(post, to, start);
  }

  #grant(post: Post, worker: string, start?: Partial<Assignment>): void {
    const [{ task, former, takenFrom }, at] = [post, this.#roster.clock.now()];
    if (takenFrom !== undefined && takenFrom !== worker)
      for (const execution of former === undefined ? [post.execution] : [post.execution, former])
        this.takeovers.push({ task, execution, worker: takenFrom, successor: worker, at });
    this.posts.change(post, { worker, execution: newExecution(), since: at, takenFrom: undefined, former: undefined });
    this.#send('grant', post, start);
  }

  #abolish(post: Post): void {
    this.#order(post, { kind: 'stop', ids: [post.task] });
    this.#stay(post);
    this.posts.remove(post);
  }

  #send(kind: 'grant' | 'change', post: Post, start?: Partial<Assignment>): void {
    const task = this.#roster.task(post.task);
    if (!task) return;
    const [{ execution, basis, since }, { file, lineage, changedAt }] = [post, task.record];
    const assignment = { ...assignmentOf(task, 'resumed'), ...start, execution };
    this.#order(post, { kind, duties: [{ assignment, basis, since, file, lineage, changedAt, ...standingOf(task) }] });
  }

  #order({ worker }: Post, order: Order): void {
    const member = worker === null ? undefined : this.#members.get(worker);
    if (member) this.#orders.add(member, order);
  }
}

function poolOf(seat: string, { spec }: Task): string {
  return runsProgram(spec) ? seat + FOR_PROGRAMS : seat;
}

function standingOf(task: Task): Standing {
  return { state: storedStateOf(task), verdictAt: task.verdictAt ?? 0 };
}
