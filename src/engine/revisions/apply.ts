/** What a revision does to the tasks. */
import { FRESH_STATE, restartCounts } from '../../alerts/state.ts';
import { diffTasks, touchesProbe, type FieldChange, type TaskDiff } from '../../config/diff.ts';
import { alertPolicyOf, isEnabled } from '../../config/effective.ts';
import { specOf, type Definition, type Revision } from '../../config/revision.ts';
import { shortCommit, someOf } from '../../text/words.ts';
import { rfc3339 } from '../../time/clock.ts';
import { giveSeed } from '../heartbeats/keys.ts';
import { liftPause, retire, settleExpiry } from '../lifecycle.ts';
import type { Roster } from '../roster.ts';
import { newExecution } from '../run.ts';
import { isDefined, type Task } from '../task.ts';
import { Leavers } from './leavers.ts';

const SCHEDULING = /^(every|cron|timezone|enabled)$/;

/** All in one turn, so that it is stored together. With `author`, the commit is remembered as a cause of its changes. */
export function applyRevision(roster: Roster, revision: Revision, commit: string | null, author?: string): TaskDiff {
  const diff = diffTasks(roster.definitions(), revision.tasks);
  const former = roster.settings;
  [roster.settings, roster.commit, roster.formerChannels] = [revision.settings, commit, former.channels];
  roster.followChannels(former);
  const changes = new Map(diff.changed.map(({ id, fields }) => [id, fields]));
  const removed = diff.removed.flatMap((id) => roster.task(id) ?? []);
  const leaving = new Leavers(removed);
  const touched: Task[] = [];
  for (const definition of revision.tasks) {
    const current = roster.task(definition.id);
    const fields = changes.get(definition.id);
    if (!current || !isDefined(current)) touched.push(add(roster, definition, leaving));
    else if (fields) {
      roster.note(
        current,
        'config.changed',
        `was changed${inCommit(roster)}: ${someOf(fields.map(({ path }) => path))}`,
        'debug',
      );
      touched.push(change(roster, current, definition, fields));
    } else if (current.record.json !== definition.json || current.record.file !== definition.file)
      define(roster, current, definition);
  }
  releaseIds(roster, new Set(diff.added));
  for (const task of touched) {
    const at = rfc3339(task.record.changedAt);
    task.life.change = commit === null || author === undefined ? undefined : { commit, author, at };
    roster.save(task);
  }
  for (const task of removed) {
    roster.note(task, 'state.deleted', `was removed${inCommit(roster)}`, 'debug');
    retire(roster, task, 'removed');
  }
  if (Object.keys(revision.settings.channels ?? {}).length === 0) {
    const text = `Watchbill has no channel left${inCommit(roster)}, so its alerts reach nobody from now on`;
    roster.sayFarewell(former, text);
  }
  roster.formerChannels = undefined;
  roster.assign([...removed, ...touched], 'now');
  return diff;
}

/** An id that is in use again takes its history back, or another task would count its new runs as its own. */
function releaseIds(roster: Roster, ids: Set<string>): void {
  if (ids.size === 0) return;
  for (const task of roster.tasks()) {
    const { lineage } = task.record;
    if (lineage.some((id) => ids.has(id))) roster.setRecord(task, { lineage: lineage.filter((id) => !ids.has(id)) });
  }
}

function inCommit({ commit }: Roster): string {
  return commit === null ? '' : ` in ${shortCommit(commit)}`;
}

function add(roster: Roster, definition: Definition, leaving: Leavers<Task>): Task {
  const { id } = definition;
  const earlier = roster.task(id);
  const task = roster.enrol({ ...definition, lineage: earlier?.record.lineage ?? [], changedAt: 0, deletedAt: null });
  const predecessor = leaving.takePredecessorOf(task.spec);
  const past = predecessor ?? earlier;
  if (past)
    [task.lastRun, task.lastSuccessAt, task.life.firedAt] = [past.lastRun, past.lastSuccessAt, past.life.firedAt];
  task.life.pingSeed = earlier?.life.pingSeed;
  const words = predecessor ? `renamed from ${predecessor.record.id}` : earlier ? 'restored' : 'added';
  roster.note(task, 'config.added', `was ${words}${inCommit(roster)}`, 'debug');
  if (!predecessor) return change(roster, task, definition, []);

  const [changed] = diffTasks([{ ...predecessor.record, id }], [definition]).changed;
  [task.state, task.life] = [predecessor.state, { ...predecessor.life, unreported: undefined }];
  task.life.firstId ??= predecessor.record.id;
  predecessor.heir = { id, from: predecessor.execution, to: task.execution };
  [predecessor.state, predecessor.life.pingSeed] = [FRESH_STATE, undefined];
  task.record.deletedAt = predecessor.record.deletedAt;
  task.record.lineage = [...task.record.lineage, predecessor.record.id, ...predecessor.record.lineage];
  return change(roster, task, definition, changed?.fields ?? []);
}

function change(roster: Roster, task: Task, definition: Definition, fields: FieldChange[]): Task {
  const [wasEnabled, wasHeartbeat] = [isEnabled(task.spec), Boolean(task.spec.heartbeat)];
  task.record = { ...task.record, changedAt: roster.clock.now() };
  define(roster, task, definition);
  const [isRunning, isNewProbe] = [isEnabled(task.spec), touchesProbe(fields)];
  if (isRunning !== wasEnabled)
    roster.note(
      task,
      `state.${isRunning ? 'enabled' : 'disabled'}`,
      `was ${isRunning ? 'enabled' : 'disabled'}`,
      'debug',
    );
  giveSeed(roster, task);
  if (wasHeartbeat !== Boolean(task.spec.heartbeat) || fields.some(({ path }) => SCHEDULING.test(path)))
    roster.beginSchedule(task);
  if (isNewProbe || !isRunning) [task.execution, task.life.errors, task.life.strikes] = [newExecution(), 0, 0];
  if (task.life.pause?.by === 'errors') liftPause(roster, task, 'a commit changed it');
  if (!isRunning || !alertPolicyOf(task.spec).enabled) roster.close(task, 'disabled');
  [task.restarts, task.checkAt] = [0, 0];
  roster.save(task, !isRunning ? FRESH_STATE : isNewProbe ? restartCounts(task.state) : task.state);
  settleExpiry(roster, task);
  return task;
}

function define(roster: Roster, task: Task, definition: Definition): void {
  task.spec = specOf(definition);
  const inherited = (task.spec.previousIds ?? []).flatMap((id) => [id, ...(roster.task(id)?.record.lineage ?? [])]);
  const lineage = [...new Set([...task.record.lineage, ...inherited])].filter((id) => id !== definition.id);
  roster.setRecord(task, { ...definition, lineage });
}
