import { closeAlert } from '../../alerts/decide.ts';
import { FRESH_STATE, type OpenAlert } from '../../alerts/state.ts';
import { targetOf, type Task } from '../../engine/task.ts';
import type { Core } from '../../runtime/core.ts';
import type { Handback } from '../letters.ts';

/** An alert that was sent under a key that is not its task's, and must still be resolved under that key. */
export interface Stranded {
  task: string;
  alert: OpenAlert;
  /** Only a later verdict says that it is over. */
  at: number;
}

type Given = Pick<Core, 'engine' | 'facts'> & {
  outbox: Pick<Core['outbox'], 'adopt'>;
  journal: Pick<Core['journal'], 'putFacts'>;
};

/** Takes back what workers decided while they alerted alone, so that each alert that went out gets its end. */
export class Handbacks {
  readonly #given: Given;
  #stranded: Stranded[];

  constructor(given: Given) {
    this.#given = given;
    this.#stranded = given.facts.strandedAlerts ?? [];
  }

  take({ since, tasks, unsent }: Handback): void {
    const { engine, outbox } = this.#given;
    const stranded: Stranded[] = [];
    for (const { id, basis, knownKey, verdictAt, state: stored } of tasks) {
      const task = engine.roster.task(id);
      if (!task) continue;
      const { life, lastSuccessAt, ...state } = stored;
      const ours = task.state.alert;
      const isNewest =
        task.execution === basis && (task.verdictAt ?? 0) < since && !task.life.pause && !task.life.drill;
      const [kept, lost] = isNewest ? [state.alert, ours?.key === knownKey ? undefined : ours] : [ours, state.alert];
      if (lost?.toldAs && lost.key !== kept?.key) stranded.push({ task: id, alert: lost, at: verdictAt });
      if (!isNewest) {
        // The worker has resolved it, and the task still fails from here, so its receivers must be told again.
        const isEnded = state.alert?.key !== knownKey && !state.alert?.toldAs;
        if (ours && ours.key === knownKey && isEnded && task.state.troubles > 0)
          engine.roster.save(task, { ...task.state, alert: { ...ours, told: [], ack: undefined } });
        continue;
      }
      const { errors, strikes, pause, firedAt, isOwedRun } = life;
      Object.assign(task.life, { errors, strikes, pause, firedAt, isOwedRun });
      task.verdictAt = verdictAt;
      task.lastSuccessAt = lastSuccessAt ?? task.lastSuccessAt;
      engine.roster.save(task, state);
    }
    if (stranded.length > 0) this.#keep([...this.#stranded, ...stranded]);
    outbox.adopt(unsent);
  }

  tick(): void {
    const open = this.#stranded.filter((stranded) => {
      const task = this.#given.engine.roster.task(stranded.task);
      return task !== undefined && !this.#end(task, stranded);
    });
    if (open.length < this.#stranded.length) this.#keep(open);
  }

  /** It ends when the task's own alert does. Gives whether it has. */
  #end(task: Task, { alert, at }: Stranded): boolean {
    const { roster } = this.#given.engine;
    const [target, { state, verdictAt = 0 }] = [targetOf(task), task];
    const gone = target === 'deleted' ? 'removed' : target === 'disabled' ? target : undefined;
    if (!gone && (state.alert || state.health !== 'up' || verdictAt < at)) return false;
    const ended = closeAlert({ ...FRESH_STATE, alert }, gone ?? 'recovered', roster.clock.now(), roster.subject(task));
    roster.enact(task, { ...ended, state });
    return true;
  }

  #keep(stranded: Stranded[]): void {
    this.#given.journal.putFacts({ strandedAlerts: (this.#stranded = stranded) });
  }
}
