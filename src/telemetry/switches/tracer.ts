import type { Logger } from 'pino';
import { alertStanding } from '../../alerts/wording.ts';
import type { SlotStep } from '../../engine/owners.ts';
import { runView, type Run, type RunView } from '../../engine/run.ts';
import type { Core } from '../../runtime/core.ts';
import { printable } from '../../text/words.ts';
import { rfc3339, type CancelTimer } from '../../time/clock.ts';
import { SECOND } from '../../time/duration.ts';

const STEP_WORDS: Record<SlotStep, string> = {
  due: 'is due',
  queued: 'is queued behind an earlier run',
  waiting: 'waits for a place under the cap on runs in flight',
  started: 'starts',
};

/** Logs all that happens to one task. It reads only runs and alerts, in which secrets are hidden already. */
export class Tracer {
  readonly #core: Core;
  readonly #log: Logger;
  #id: string | null = null;
  #standing = '';
  #stopWatching: CancelTimer | undefined;

  constructor(core: Core) {
    this.#core = core;
    this.#log = core.log.child({});
    // Set here, it is the child's own. As an option, one that equals the parent's would follow that when it changes.
    this.#log.level = 'info';
    core.pool.onTrace.push((id, at, step) => {
      if (id === this.#id) this.#say('slot', `slot ${rfc3339(at)} ${STEP_WORDS[step]}`, { step });
    });
    core.engine.recorder.observers.push((run) => {
      if (run.task === this.#id) this.#onRun(run);
    });
  }

  /** Null ends the trace. */
  follow(id: string | null): void {
    this.#stopWatching?.();
    [this.#id, this.#standing] = [id, ''];
    this.#core.pool.tune({ traced: id });
    if (id !== null) this.#watchAlert();
  }

  #onRun(run: Run): void {
    const view = runView(run);
    const { id, outcome, attempts, retried = [], timing } = view;
    for (const [i, attempt] of (attempts > 0 ? [...retried, view] : []).entries()) {
      const text = `attempt ${i + 1} of ${attempts}: ${attempt.outcome} in ${attempt.ms}ms${because(attempt.reason)}`;
      this.#say('attempt', text, { run: id });
    }
    if (timing) this.#say('phases', `phases of the last attempt: ${phasesOf(view)}`, { run: id, timing });
    const late = attempts > 0 ? `, and began ${run.startedAt - run.scheduledAt}ms after it` : '';
    this.#say('outcome', `the run for ${view.scheduledAt} is ${outcome}${late}${because(run.reason)}`, {
      run: id,
      outcome,
    });
    this.#standing = '';
    this.#sayStanding();
  }

  /** An alert also moves between runs, as when a silence ends. */
  #watchAlert(): void {
    this.#sayStanding();
    this.#stopWatching = this.#core.clock.after(SECOND, () => this.#watchAlert());
  }

  #sayStanding(): void {
    const { roster, alerter } = this.#core.engine;
    const task = roster.task(this.#id ?? '');
    if (!task) return;
    const standing = `health is ${task.state.health}; alert: ${alertStanding(task.state, alerter.subject(task)).join('; ')}`;
    if (standing !== this.#standing) this.#say('alert', (this.#standing = standing));
  }

  #say(trace: string, words: string, fields?: object): void {
    this.#log.info({ trace, task: this.#id, ...fields }, printable(`trace ${this.#id}: ${words}`));
  }
}

function because(reason: string | null | undefined): string {
  return reason ? `: ${reason}` : '';
}

function phasesOf({ timing, ip, status, phase }: RunView): string {
  const times = Object.entries(timing ?? {}).map(([name, ms]) => `${name} ${ms}ms`);
  return [...times, ip && `address ${ip}`, status && `status ${status}`, phase && `failed in ${phase}`]
    .filter(Boolean)
    .join(', ');
}
