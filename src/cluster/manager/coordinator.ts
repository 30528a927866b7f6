import type { Core } from '../../runtime/core.ts';
import { own } from '../../schema/data.ts';
import type { WorkerRow } from '../../store/cluster/leases.ts';
import { plural } from '../../text/words.ts';
import { DAY, formatDuration } from '../../time/duration.ts';
import type { Letter, Report } from '../letters.ts';
import { isPresent, type CrewFacts, type Member, type Rebalance } from './membership.ts';
import type { Orders } from './orders.ts';
import type { Placement } from './placement.ts';

export type Phase = 'PreparingRebalance' | 'AwaitingSync' | 'Stable';

export interface CoordinatorEvents {
  /** It has a new address, and knows nothing yet. */
  onSession(member: Member, former: string | undefined): void;
  onLost(member: Member, reason: string): void;
  onForgotten(member: Member): void;
}

type Given = Pick<Core, 'clock' | 'engine' | 'facts'> & {
  events: Pick<Core['events'], 'add'>;
  journal: Pick<Core['journal'], 'putFacts'>;
};

const MOST_REBALANCES = 100;
const MOST_REASONS = 20;
const FORGET_AFTER_MS = DAY;

/**
 * Follows workers as they come and go, and takes the cluster through a rebalance each time: the plan, the wait for
 * workers to let go of what must move, and the wait for each to say that it runs what it was given.
 */
export class Coordinator {
  phase: Phase;
  readonly #given: Given;
  readonly #members: Map<string, Member>;
  readonly #placement: Placement;
  readonly #orders: Orders;
  readonly #events: CoordinatorEvents;
  readonly #facts: Omit<CrewFacts, 'members'>;
  readonly #unsynced = new Set<string>();
  #needsPlan: boolean;

  constructor(
    given: Given,
    members: Map<string, Member>,
    placement: Placement,
    orders: Orders,
    events: CoordinatorEvents,
  ) {
    this.#given = given;
    this.#members = members;
    this.#placement = placement;
    this.#orders = orders;
    this.#events = events;
    this.#facts = given.facts.crew ?? { generation: 0, generations: {}, rebalances: [] };
    this.#needsPlan = this.current !== undefined;
    this.phase = this.#needsPlan ? 'PreparingRebalance' : 'Stable';
    placement.onMove = (from, to) => {
      if (!this.current) return;
      this.current.moved++;
      for (const name of [from ?? to, to]) this.#touch(members.get(name));
    };
  }

  get facts(): Readonly<Omit<CrewFacts, 'members'>> {
    return this.#facts;
  }

  /** The rebalance that is under way. */
  get current(): Rebalance | undefined {
    const [newest] = this.#facts.rebalances;
    return newest?.ms === undefined ? newest : undefined;
  }

  /** The member that wrote it, unless that process is no longer one. */
  senderOf({ worker, process }: Letter): Member | undefined {
    const member = this.#members.get(worker);
    return member?.process === process && isPresent(member) ? member : undefined;
  }

  onHello(letter: Letter, { session, location, allowsExec, succeeds }: Extract<Report, { kind: 'hello' }>): void {
    const { worker: name, process } = letter;
    const before = this.#members.get(name);
    if (before && before.process === succeeds && isPresent(before)) {
      if (before.state === 'active' && before.location === location && before.allowsExec === allowsExec)
        before.process = process;
      else this.onBye(before);
    }
    const known = this.senderOf(letter);
    if (before && !known && isPresent(before)) this.#lose(before, 'its process ended without stopping');
    const member = known ?? {
      name,
      process,
      location,
      allowsExec,
      session,
      state: 'active',
      since: this.#given.clock.now(),
    };
    this.#events.onSession(member, before?.session);
    member.session = session;
    this.#members.set(name, member);
    this.#placement.remind(member);
    if (!known) this.#begin(member, 'joined', 'info');
    else if (this.current) [this.#needsPlan, this.phase] = [true, 'PreparingRebalance'];
    this.#save();
  }

  onLeaving(member: Member): void {
    if (member.state === 'leaving') return;
    this.#set(member, 'leaving');
    this.#begin(member, 'is leaving', 'info');
  }

  onBye(member: Member): void {
    this.#set(member, 'left');
    this.#unsynced.delete(member.name);
    const hadTasks = this.#placement.vacate(member.name, false).length > 0;
    if (hadTasks) this.#begin(member, 'left', 'info');
    else this.#note(member, 'left', 'info');
  }

  onSynced({ name }: Member, generation: number): void {
    if (generation === this.#facts.generation) this.#unsynced.delete(name);
  }

  /** `members` are as they were before the rows were read, and every letter up to then has been. */
  judge(members: Member[], rows: ReadonlyMap<string, WorkerRow>): void {
    for (const { name, session } of members) {
      const [member, row] = [this.#members.get(name), rows.get(name)];
      if (member?.session !== session) continue;
      if (!isPresent(member)) {
        if (this.#given.clock.now() - member.since > FORGET_AFTER_MS) this.forget(member);
      } else if (row?.process !== member.process) this.#lose(member, 'its process ended without stopping');
      else if (row.leaseLeft < 0) this.#lose(member, 'its lease ran out');
    }
  }

  /** For one that has left, or is lost. */
  forget(member: Member): void {
    this.#members.delete(member.name);
    this.#events.onForgotten(member);
    this.#save();
  }

  /** Call it once the letters in hand have been read, so that what came together is planned for together. */
  advance(): void {
    const { current } = this;
    if (!current) return;
    if (this.#needsPlan) this.#placement.rebalance();
    this.#needsPlan = false;
    if (this.phase === 'PreparingRebalance' && this.#placement.releasing.size === 0) {
      this.phase = 'AwaitingSync';
      this.#unsynced.clear();
      for (const member of this.#members.values()) {
        if (member.state !== 'active') continue;
        this.#unsynced.add(member.name);
        this.#orders.add(member, { kind: 'sync', generation: current.generation });
      }
    }
    if (this.phase === 'AwaitingSync' && this.#unsynced.size === 0) {
      [this.phase, current.ms] = ['Stable', Math.max(0, this.#given.clock.now() - current.startedAt)];
      const text = `generation ${current.generation} is stable: ${plural(current.moved, 'task')} moved in ${formatDuration(current.ms)}`;
      this.#given.events.add({ kind: 'cluster.rebalanced', text }, 'info');
    }
    this.#save();
  }

  /** The workers that the rebalance waits for. */
  awaited(): string[] {
    if (this.phase === 'AwaitingSync') return [...this.#unsynced];
    return [...new Set(Array.from(this.#placement.releasing, ({ worker }) => worker ?? ''))];
  }

  #lose(member: Member, reason: string): void {
    this.#orders.add(member, { kind: 'dismiss' });
    this.#set(member, 'lost');
    const tasks = this.#placement.vacate(member.name, true);
    // Where others vote too, they report the slot.
    this.#given.engine.recorder.recordCutOff(
      tasks.filter(({ record }) => this.#placement.posts.of(record.id).length === 1),
    );
    this.#begin(member, 'was lost', 'warn');
    this.#events.onLost(member, `${reason}, and it had ${plural(tasks.length, 'task')}`);
  }

  #set(member: Member, state: Member['state']): void {
    [member.state, member.since] = [state, this.#given.clock.now()];
    this.#save();
  }

  /** One that is under way goes on under the new generation. */
  #begin(member: Member, words: string, level: 'info' | 'warn'): void {
    const facts = this.#facts;
    const rebalance = this.current ?? {
      generation: 0,
      reasons: [],
      groups: [],
      startedAt: this.#given.clock.now(),
      moved: 0,
    };
    if (!this.current) facts.rebalances = [rebalance, ...facts.rebalances].slice(0, MOST_REBALANCES);
    rebalance.generation = ++facts.generation;
    rebalance.reasons = [...rebalance.reasons, `${member.name} ${words}`].slice(-MOST_REASONS);
    rebalance.groups = rebalance.groups.filter((group) => group !== member.location);
    this.#touch(member);
    [this.#needsPlan, this.phase] = [true, 'PreparingRebalance'];
    this.#note(member, words, level);
  }

  #touch(member: Member | undefined): void {
    const [{ current }, { generations }] = [this, this.#facts];
    if (!member || !current || current.groups.includes(member.location)) return;
    current.groups.push(member.location);
    generations[member.location] = (own(generations, member.location) ?? 0) + 1;
  }

  #note({ name, location }: Member, words: string, level: 'info' | 'warn'): void {
    const kind = `cluster.${words.split(' ').at(-1)}`;
    this.#given.events.add({ kind, text: `the worker ${name} of the group ${location} ${words}` }, level);
  }

  #save(): void {
    this.#given.journal.putFacts({ crew: { ...this.#facts, members: [...this.#members.values()] } });
  }
}
