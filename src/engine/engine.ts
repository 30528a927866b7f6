import type { Logger } from 'pino';
import type { Notices } from '../alerts/notices.ts';
import type { Journal } from '../store/journal.ts';
import { Alerter, type AlerterOptions } from './alerting/alerter.ts';
import { Drills, type DrillOptions } from './drills/drills.ts';
import { Heartbeats } from './heartbeats/heartbeats.ts';
import type { Owners } from './owners.ts';
import { Recorder } from './recorder.ts';
import { Roster, type RosterOptions } from './roster.ts';
import type { Run } from './run.ts';
import { isOwned } from './task.ts';
import { Canaries } from './watch/canaries.ts';
import { Watchdog, type WatchdogOptions } from './watch/watchdog.ts';

export interface EngineOptions extends RosterOptions, Pick<WatchdogOptions, 'isOutOfDescriptors'> {
  log: Logger;
  journal: RosterOptions['journal'] & Pick<Journal, 'addRun' | 'putFacts' | 'flush'>;
  outbox: RosterOptions['outbox'] & AlerterOptions['outbox'] & DrillOptions['outbox'];
  owners: Owners;
  notices: Pick<Notices, 'raise' | 'clear' | 'keyOf'>;
}

/** The parts that manage tasks, and the way that a run takes through them. */
export class Engine {
  readonly roster: Roster;
  readonly alerter: Alerter;
  readonly drills: Drills;
  readonly recorder: Recorder;
  readonly canaries: Canaries;
  readonly heartbeats: Heartbeats;
  readonly watchdog: Watchdog;

  constructor(options: EngineOptions) {
    this.roster = new Roster(options);
    this.alerter = new Alerter(this.roster, options);
    this.drills = new Drills(this.roster, this.alerter, options);
    this.recorder = new Recorder(this.roster, this.alerter, this.drills, options.journal);
    this.canaries = new Canaries(this.roster, options.notices, (run) => this.recorder.record(run));
    this.heartbeats = new Heartbeats(this.roster, (run) => this.recorder.record(run));
    this.watchdog = new Watchdog({
      ...options,
      roster: this.roster,
      canaries: this.canaries,
      heartbeats: this.heartbeats,
      alerter: this.alerter,
      drills: this.drills,
    });
  }

  /** In a cluster, owners outlive the engine that came before this one. */
  start({ areOwnersNew = true } = {}): void {
    if (areOwnersNew) this.recorder.recordCutOff(this.roster.tasks().filter(isOwned));
    this.heartbeats.excuse();
    this.roster.start();
  }

  onRuns(runs: Run[]): void {
    this.watchdog.see(runs);
    this.canaries.admit(runs);
  }

  /** An owner is gone, with the tasks that `owned` accepts. */
  onLoss(owned: (id: string) => boolean, reason: string): void {
    const tasks = this.roster.tasks().filter((task) => isOwned(task) && owned(task.record.id));
    this.recorder.recordCutOff(tasks);
    this.watchdog.onLoss(tasks, reason);
  }
}
