/** The work behind the edit routes. It takes one call at a time, and makes every edit on the head. */
import { existsSync } from 'node:fs';
import { hasErrors } from '../config/finding.ts';
import type { LoadedConfig } from '../config/loader.ts';
import { SourceText } from '../config/source-text.ts';
import { importCommits, NO_EMAIL, type Person } from '../git-history/import-commit.ts';
import { lastValid } from '../git-history/last-valid.ts';
import { ROLLBACK_TRAILER } from '../git-history/rollback-target.ts';
import { gitAnswer } from '../source/git.ts';
import { objectOf } from '../source/revisions.ts';
import type { Snapshot, Tip } from '../source/source.ts';
import { messageOf } from '../text/errors.ts';
import { KiB } from '../text/size.ts';
import { shortCommit, someOf } from '../text/words.ts';
import type { EditPlan, EditRequest, Starter, SubmitRequest, TaskEdit, TaskSource } from './api.ts';
import { Checkout, fingerprintOf } from './checkout.ts';
import { draftOf } from './draft.ts';
import { diffOf, filesOf, patchOf } from './patch.ts';
import { EditRefusal } from './refusal.ts';
import { reviewOf } from './review.ts';
import { rollbackDraft, workbenchOf } from './roll-back.ts';
import { ownText } from './slot-text.ts';
import { plainText } from './splice.ts';
import { startersOf } from './starters.ts';
import { treeChanges } from './tree-changes.ts';

export interface Prepared extends Pick<EditPlan, 'base' | 'plan'> {
  subject: string;
  patch: string;
  /** It is on no branch yet. */
  commit: string | null;
  /** Why the repository would not take the commit. */
  writeError: string | null;
}

export interface Signature {
  author: Person;
  time: number;
  /** Whether to write the commit into the source's repository. */
  mayWrite: boolean;
}

const LONGEST_DIFF = 256 * KiB;
const MOST_SIBLINGS = 1000;
const WATCHBILL = { name: 'Watchbill', email: NO_EMAIL };

export class Editor {
  #head: Checkout | undefined;
  /** The base that an open page last named. */
  #base: Checkout | undefined;
  #running: { commit: string; config: LoadedConfig } | undefined;

  async starters(tip: Tip): Promise<Starter[]> {
    return startersOf(await this.#headAt(tip));
  }

  async source(tip: Tip, id: string): Promise<TaskSource> {
    const head = await this.#headAt(tip);
    const { task, slot, outline, members } = head.find(id);
    const [text, siblings] = [ownText(outline.text, slot), members.filter((each) => each !== id)];
    return {
      id,
      file: task.file,
      line: new SourceText(task.file, outline.text).placeOf(slot.start).line,
      base: head.commit ?? fingerprintOf(text),
      text,
      siblings: siblings.slice(0, MOST_SIBLINGS),
      siblingCount: siblings.length,
    };
  }

  async plan(tip: Tip, request: EditRequest, now: number): Promise<Omit<EditPlan, 'delivery'>> {
    const { head, target, review, changes } = await this.#work(tip, request, now, true);
    const whole = await diffOf(changes);
    const isDiffCut = whole.length > LONGEST_DIFF;
    const diff = isDiffCut ? whole.slice(0, whole.lastIndexOf('\n', LONGEST_DIFF) + 1) : whole;
    return { base: head.commit, target: target ?? null, ...review, diff, isDiffCut };
  }

  async prepare(tip: Tip, request: SubmitRequest, { author, time, mayWrite }: Signature): Promise<Prepared> {
    const { head, target, review, changes } = await this.#work(tip, request, time, false);
    if (review.refusal !== null) throw new EditRefusal(409, review.refusal);
    const words =
      plainText(request.message ?? '')
        .replace(/[^\P{Cc}\n\t]/gu, '')
        .trim() || review.message;
    const message = `${words}\n${target === undefined ? '' : `\n${ROLLBACK_TRAILER}: ${target}\n`}`;
    const about = { author, committer: await committerAt(tip), time, message };
    const prepared: Prepared = {
      base: head.commit,
      plan: review.plan,
      subject: words.split('\n', 1)[0] ?? '',
      patch: await patchOf(changes, about, head.commit),
      commit: null,
      writeError: null,
    };
    if (!mayWrite || tip.kind !== 'ref') return prepared;
    return importCommits(tip.repository, head.commit, [{ ...about, files: filesOf(changes, 'after') }]).then(
      (commit) => ({ ...prepared, commit }),
      (error: unknown) => ({ ...prepared, writeError: messageOf(error) }),
    );
  }

  async #work(tip: Tip, { base, edits }: EditRequest, now: number, isPreview: boolean) {
    const rollback = edits.find((edit) => edit.op === 'rollback');
    const others = edits.filter((edit) => edit.op !== 'rollback');
    if (rollback && edits.length > 1) throw new EditRefusal(400, 'a rollback cannot be sent with other edits');
    const head = await this.#headAt(tip);
    if (base && base !== head.commit) await this.#refuseOvertaken(head, base, rollback ? undefined : others);
    const draft = rollback
      ? await rollbackDraft(head, tip, rollback)
      : { ...(await draftOf(head, others, isPreview)), target: undefined };
    const review = reviewOf({ edits, draft, head: head.config, running: await this.#runningAt(head) }, now);
    return { head, target: draft.target, review, changes: await treeChanges(head, draft.changes) };
  }

  async #headAt(tip: Tip): Promise<Checkout> {
    return (this.#head = await Checkout.of(await snapshotOf(tip), this.#head));
  }

  /** No runtime applies an invalid head, so a plan starts from the revision that it keeps running. */
  async #runningAt(head: Checkout): Promise<LoadedConfig> {
    const { snapshot, config } = head;
    if (snapshot.kind !== 'commit' || !hasErrors(config.findings)) return config;
    if (this.#running?.commit !== snapshot.commit) {
      const valid = await lastValid(workbenchOf(head, snapshot), snapshot.commit);
      this.#running = { commit: snapshot.commit, config: valid?.config ?? config };
    }
    return this.#running.config;
  }

  /** With no edits it is about a rollback, which would undo any change. */
  async #refuseOvertaken(head: Checkout, base: string, edits: TaskEdit[] | undefined): Promise<void> {
    const { snapshot } = head;
    const ids = (edits ?? []).flatMap((edit) => ('ids' in edit ? edit.ids : edit.op === 'edit' ? [edit.id] : []));
    const overtaken = (what: string, since: string): EditRefusal =>
      new EditRefusal(409, `${what} changed ${since}, and this could undo that: look again, then redo the edit`);
    if (snapshot.kind !== 'commit') {
      if (ids.length === 0 || ids.some((id) => fingerprintOf(head.textOf(id)) === base)) return;
      throw overtaken(someOf(ids), 'on disk');
    }
    const commit = this.#base?.commit === base ? base : await objectOf(snapshot.repository, base, 'commit');
    if (commit === undefined) throw new EditRefusal(409, `git knows no base ${base}: look again, then redo the edit`);
    const old = (this.#base =
      this.#base?.commit === commit ? this.#base : await Checkout.of({ ...snapshot, commit }, head));
    const since = `after ${shortCommit(commit)}`;
    if (!edits && !old.hasFilesOf(head)) throw overtaken('the config', since);
    const changed = [...new Set(ids)].filter((id) => old.textOf(id) !== head.textOf(id));
    if (changed.length > 0) throw overtaken(someOf(changed), since);
  }
}

async function snapshotOf(tip: Tip): Promise<Snapshot> {
  if (tip.kind === 'directory') return tip;
  const { repository, prefix, ref } = tip;
  const commit = existsSync(repository) ? await objectOf(repository, ref, 'commit') : undefined;
  if (commit === undefined)
    throw new EditRefusal(409, 'the followed branch has no commit here yet, so there is nothing to edit');
  return { kind: 'commit', repository, prefix, commit };
}

/** The operator's own git identity, if one is set, since a forge may accept no other. */
async function committerAt(tip: Tip): Promise<Person> {
  const args = ['-c', 'user.useConfigOnly=true', 'var', 'GIT_COMMITTER_IDENT'];
  const identity = tip.kind === 'ref' ? await gitAnswer(tip.repository, args) : undefined;
  const [, name, email] = /^(.+) <(.*)>/.exec(identity ?? '') ?? [];
  return name && email ? { name, email } : WATCHBILL;
}
