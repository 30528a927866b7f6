import type { Logger } from 'pino';
import type { Pending, Send } from '../../alerts/delivery.ts';
import { runsProgram } from '../../config/effective.ts';
import { specOf } from '../../config/revision.ts';
import { assembleEngine, type Assembly } from '../../engine/assemble.ts';
import { Events, type EngineEvent } from '../../engine/events.ts';
import type { Owners } from '../../engine/owners.ts';
import { isFailure, type Run } from '../../engine/run.ts';
import type { StoredTask } from '../../engine/task.ts';
import { plural } from '../../text/words.ts';
import type { Clock } from '../../time/clock.ts';
import { formatDuration, SECOND } from '../../time/duration.ts';
import type { Report } from '../letters.ts';
import type { HeldDuty } from './duties.ts';
import type { LoneWatch } from './lone-watch.ts';

export interface StandInOptions {
  clock: Clock;
  log: Logger;
  name: string;
  location: string;
  send: Send;
  pool: Owners;
  /** Writes the watch to disk. */
  keep(watch: LoneWatch): Promise<void>;
}

const LAST_MESSAGES_MS = SECOND;

/** The engine once more, over one worker's tasks and with no store. It alerts while no manager can hear from that worker. */
export class StandIn {
  readonly parts: ReturnType<typeof assembleEngine>;
  readonly #options: StandInOptions;
  readonly #watch: LoneWatch;
  readonly #duties: Map<string, HeldDuty>;
  readonly #unsent: Map<number, Pending>;
  readonly #programs: number;
  #runs: Run[] = [];
  #events: EngineEvent[] = [];
  #isChanged = true;
  #isOver = false;

  /** `areRunning` is false after a restart, when its threads have yet to be given the tasks. */
  constructor(options: StandInOptions, watch: LoneWatch, areRunning: boolean) {
    const { clock, log, pool } = options;
    const duties = watch.duties.filter(({ assignment }) => !runsProgram(specOf(assignment)));
    this.#options = options;
    this.#watch = watch;
    this.#duties = new Map(duties.map((duty) => [duty.assignment.id, duty]));
    this.#unsent = new Map(watch.unsent.map((pending) => [pending.sequence, pending]));
    // Its lease may still run, but nobody would hear of their failures.
    const programs = watch.duties.map(({ assignment }) => assignment.id).filter((id) => !this.#duties.has(id));
    pool.update({ commit: watch.brief.commit, start: [], stop: programs });
    this.#programs = programs.length;
    const journal = this.#journal();
    let isQuiet = areRunning;
    const owners: Owners = {
      update: (update) => isQuiet || this.#isOver || pool.update(update),
      trigger: (ids) => pool.trigger(ids),
      activity: (ids) => pool.activity(ids),
      holdings: () => pool.holdings(),
      get load() {
        return pool.load;
      },
    };
    // What it has not sent by its end is the manager's to send.
    const send: Send = (...message) => (this.#isOver ? new Promise(() => undefined) : options.send(...message));
    const { commit, settings, silences } = watch.brief;
    this.parts = assembleEngine(
      { clock, log, journal, send, owners, events: new Events(clock, log, journal) },
      {
        commit,
        settings,
        tasks: duties.map(storedTaskOf),
        deliveries: watch.unsent,
        facts: { silences: [...silences], ...watch.facts },
      },
    );
    const { engine } = this.parts;
    for (const task of engine.roster.tasks()) {
      const { assignment, verdictAt } = this.#duties.get(task.record.id) ?? {};
      Object.assign(task, { execution: assignment?.execution, verdictAt });
    }
    engine.start({ areOwnersNew: !areRunning });
    isQuiet = false;
  }

  /** `unsent` are runs that had yet to be posted. The manager may not have seen the last before those, either. */
  begin(reason: string, unsent: Run[]): void {
    const { name } = this.#options;
    const programs = this.#programs > 0 ? ` It has stopped ${plural(this.#programs, 'exec task')}.` : '';
    this.parts.notices.raise(
      'database',
      `Watchbill's worker ${name} ${reason}. It goes on checking its ${plural(this.#duties.size, 'task')} and alerts by itself, so some messages may come twice.${programs} Heartbeats are judged only where a manager is`,
    );
    const waiting = new Set(unsent.map(({ task }) => task));
    const posted = [...this.#duties].flatMap(([id, { lastRun, verdictAt }]) =>
      lastRun && lastRun.startedAt > verdictAt && !waiting.has(id) ? lastRun : [],
    );
    const { length } = this.#runs;
    for (const run of posted) this.parts.engine.recorder.record(this.#labelled(run));
    this.#runs.length = length;
    this.onRuns(unsent);
  }

  onRuns(runs: Run[]): void {
    this.parts.engine.onRuns(runs.map((run) => this.#labelled(run)));
  }

  /** What has happened since the call before, as history for the manager. */
  takePast(): Report | undefined {
    const [runs, events] = [this.#runs.splice(0), this.#events.splice(0)];
    return runs.length + events.length > 0 ? { kind: 'past', runs, events } : undefined;
  }

  async keep(): Promise<void> {
    if (!this.#isChanged || this.#isOver) return;
    this.#isChanged = false;
    await this.#options.keep(this.#snapshot());
  }

  /** `isBack` says that a manager hears from it again. Gives what it leaves. */
  async end(isBack: boolean): Promise<LoneWatch> {
    const [{ clock, name }, { engine, notices, outbox }] = [this.#options, this.parts];
    const away = formatDuration(Math.max(0, clock.now() - this.#watch.since), 1);
    if (isBack)
      notices.raise(
        'database',
        `Watchbill's worker ${name} is back in its cluster after ${away}, and uploads what it has kept`,
        'back',
      );
    engine.watchdog.stop();
    await outbox.close(LAST_MESSAGES_MS);
    engine.canaries.settle(true);
    this.#isOver = true;
    return this.#snapshot();
  }

  /** It cannot ask the other locations, and a false page is better than none. */
  #labelled(run: Run): Run {
    if (!isFailure(run.outcome) || (this.parts.engine.roster.task(run.task)?.spec.locations?.length ?? 0) < 2)
      return run;
    return {
      ...run,
      reason: `${run.reason} (seen from ${this.#options.location}, which cannot ask the other locations)`,
    };
  }

  #snapshot(): LoneWatch {
    const unsent = [...this.#unsent.values()].toSorted((a, b) => a.sequence - b.sequence);
    for (const [id, duty] of this.#duties) duty.verdictAt = this.parts.engine.roster.task(id)?.verdictAt ?? 0;
    return { ...this.#watch, unsent };
  }

  #journal(): Assembly['journal'] & ConstructorParameters<typeof Events>[2] {
    const watch = this.#watch;
    const change = (make: () => unknown): void => {
      make();
      this.#isChanged = true;
    };
    return {
      addRun: (run) => void this.#runs.push(run),
      addEvent: (event) => void this.#events.push(event),
      putState: (id, state) =>
        change(() => {
          const duty = this.#duties.get(id);
          if (!duty) return;
          if (!Object.hasOwn(watch.changed, id)) watch.changed[id] = { knownKey: duty.state.alert?.key };
          duty.state = state;
        }),
      putFacts: (facts) => change(() => Object.assign(watch.facts, facts)),
      addDelivery: (pending) => change(() => this.#unsent.set(pending.sequence, pending)),
      removeDelivery: (sequence) => change(() => this.#unsent.delete(sequence)),
      flush: () => this.keep(),
      // Definitions and spans of time are the manager's to keep.
      putTask() {},
      removeTask() {},
      endVerdict() {},
    };
  }
}

function storedTaskOf({ assignment: { id, json }, file, lineage, changedAt, state, lastRun }: HeldDuty): StoredTask {
  return { record: { id, json, file, lineage, changedAt, deletedAt: null }, state, lastRun };
}
