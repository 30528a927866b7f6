/** The main thread's side of editing: it queues work for the edit thread, and publishes and audits what comes back. */
import pLimit from 'p-limit';
import type { Events } from '../engine/events.ts';
import type { Poller } from '../engine/revisions/poller.ts';
import { NO_EMAIL, type Person } from '../git-history/import-commit.ts';
import type { Source } from '../source/source.ts';
import { messageOf } from '../text/errors.ts';
import { shortCommit, shorten } from '../text/words.ts';
import { OnDemandThread } from '../threads/on-demand.ts';
import { waitAtMost, type Clock } from '../time/clock.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import type { EditPlan, EditRequest, EditResult, Starter, SubmitRequest, TaskSource } from './api.ts';
import type { Answer, EditApi } from './edit-thread.ts';
import { EditRefusal } from './refusal.ts';

export interface EditingOptions {
  clock: Clock;
  events: Events;
  source: Source;
  poller: Pick<Poller, 'sync'>;
  allowPush: boolean;
}

const IDLE_MS = 5 * MINUTE;
const MOST_WAITING = 16;
const MOST_SUBMISSIONS = 4;
/** A remote that does not answer must not stand in the way of a patch. */
const SYNC_MS = 5 * SECOND;
const BRANCH_PREFIX = 'watchbill-edit/';

export class Editing {
  readonly #options: EditingOptions;
  readonly #thread = new OnDemandThread<EditApi>('edit/edit-thread', { name: 'edit', idleMs: IDLE_MS });
  readonly #inTurn = pLimit(1);
  #submissions = 0;

  constructor(options: EditingOptions) {
    this.#options = options;
  }

  starters(): Promise<Starter[]> {
    return this.#ask((call) => call.starters(this.#options.source.tip));
  }

  source(id: string): Promise<TaskSource> {
    return this.#ask((call) => call.source(this.#options.source.tip, id));
  }

  /** `isAbandoned` is asked when its turn comes, since the user may have typed on by then. */
  async plan(request: EditRequest, isAbandoned: () => boolean): Promise<EditPlan> {
    const { source, clock } = this.#options;
    const plan = await this.#ask((call) => {
      if (isAbandoned()) throw new EditRefusal(400, 'the request was given up');
      return call.plan(source.tip, request, clock.now());
    });
    return { ...plan, delivery: this.#mayPublish ? 'branch' : 'patch' };
  }

  async submit(request: SubmitRequest, actor: string): Promise<EditResult> {
    if (this.#submissions >= MOST_SUBMISSIONS) throw tooBusy();
    this.#submissions++;
    try {
      return await this.#submit(request, actor);
    } finally {
      this.#submissions--;
    }
  }

  stop(): Promise<void> {
    return this.#thread.stop();
  }

  get #mayPublish(): boolean {
    return this.#options.allowPush && this.#options.source.publish !== undefined;
  }

  async #submit(request: SubmitRequest, actor: string): Promise<EditResult> {
    const { clock, events, source, poller } = this.#options;
    await waitAtMost(clock, SYNC_MS, poller.sync());
    const signature = { author: personOf(actor), time: clock.now(), mayWrite: this.#mayPublish };
    const { base, plan, patch, subject, commit, writeError } = await this.#ask((call) =>
      call.prepare(source.tip, request, signature),
    );
    const slug =
      subject
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join('-')
        .slice(0, 50)
        .replace(/-$/, '') ?? 'edit';
    const unpublished = { branch: null, commit: null, remote: null, pullRequestUrl: null, pushError: writeError };
    let result: EditResult = { base, delivery: 'patch', plan, patch, patchName: `${slug}.patch`, ...unpublished };
    if (commit !== null && source.publish) {
      const branch = `${BRANCH_PREFIX}${slug}-${shortCommit(commit)}`;
      try {
        result = { ...result, delivery: 'branch', branch, commit, ...(await source.publish(commit, branch)) };
      } catch (error) {
        result.pushError = messageOf(error);
      }
    }
    const how = result.branch === null ? 'as a patch' : `on the branch ${result.branch}`;
    const why = result.pushError === null ? '' : `, since no branch could be made: ${result.pushError}`;
    const kind = request.edits[0]?.op === 'rollback' ? 'action.rollback' : 'action.edit';
    events.add({ kind, text: `proposed "${shorten(subject, 200)}" ${how}${why}`, actor }, why ? 'warn' : 'info');
    return result;
  }

  async #ask<T>(work: (call: OnDemandThread<EditApi>['call']) => Promise<Answer<T>>): Promise<T> {
    if (this.#inTurn.pendingCount >= MOST_WAITING) throw tooBusy();
    const answer = await this.#inTurn(() => work(this.#thread.call));
    if ('refusal' in answer) throw new EditRefusal(answer.refusal.statusCode, answer.refusal.message);
    return answer.value;
  }
}

function tooBusy(): EditRefusal {
  return new EditRefusal(429, 'too many edits are waiting: try again in a moment');
}

/** A repository, which may be public, does not get the caller's address. Nor an email that nothing vouches for. */
function personOf(actor: string): Person {
  const name = actor.replace(/ at \S+$/, '');
  return { name, email: /^([^\s@]+@[^\s@]+) \[/.exec(name)?.[1] ?? NO_EMAIL };
}
