import pLimit from 'p-limit';
import { findingText, type Finding } from '../../config/finding.ts';
import type { Revision } from '../../config/revision.ts';
import { authorOf, descendsFrom } from '../../source/revisions.ts';
import type { Signers } from '../../source/signers.ts';
import type { Snapshot, Source } from '../../source/source.ts';
import type { Journal } from '../../store/journal.ts';
import type { Pin, RevisionArchive } from '../../store/revisions.ts';
import { codeOf, UsageError } from '../../text/errors.ts';
import { shortCommit } from '../../text/words.ts';
import { waitAtMost, type Clock } from '../../time/clock.ts';
import { SECOND } from '../../time/duration.ts';
import type { Roster } from '../roster.ts';
import { isLive } from '../task.ts';
import type { AppliedRevisions } from './applied.ts';
import { applyRevision } from './apply.ts';
import type { LintCounts } from './compliance.ts';
import { judgeHead } from './gate.ts';
import type { RevisionReporter } from './reporter.ts';
import { TOO_LARGE_FOR_THE_HEAP, type Loader } from './threaded-loader.ts';

export interface ReconcilerOptions {
  clock: Clock;
  source: Pick<Source, 'find' | 'distrust'>;
  loader: Loader;
  roster: Roster;
  journal: Pick<Journal, 'putFacts' | 'flush'>;
  applied: AppliedRevisions;
  archive: Pick<RevisionArchive, 'find'>;
  reporter: RevisionReporter;
  signers: Signers | undefined;
  /** What an earlier process had been pinned to. */
  pinned: Pin | null;
}

export interface SyncStatus {
  /** Lags behind the engine until it is stored, so that whoever sees it can count on it after a crash. */
  applied: AppliedRevisions['current'];
  /** The head, when it was last seen. */
  desired: string | null;
  /** Why the head was rejected. */
  findings: Finding[];
  /** `id` is the commit, or the digest of files on disk. */
  held: { id: string; reason: string } | null;
  pinned: Pin | null;
  /** Of the applied revision. Null while its files are not at hand. */
  lint: LintCounts | null;
}

export interface Candidate {
  revision: Revision;
  commit: string | null;
  digest: string;
  author?: string | undefined;
}

const STORE_WAIT_MS = SECOND;

/** Keeps the engine on the newest revision that passes the gate, or on the pinned one. It alone writes the status. */
export class Reconciler {
  readonly status: SyncStatus;
  /** Each hears how many milliseconds a revision took to be read, applied and stored. */
  readonly onApplied: ((ms: number) => void)[] = [];
  readonly #options: ReconcilerOptions;
  /** No fetch happens in a turn, so that a pin never waits for the network. */
  readonly #inTurn = pLimit(1);
  #head: Snapshot | undefined;
  /** The commit or digest that was judged last, so that a poll does not judge it again. */
  #judged: string | undefined;
  #held: Candidate | undefined;
  #isStopped = false;

  constructor(options: ReconcilerOptions) {
    this.#options = options;
    const { applied, pinned } = options;
    this.status = { applied: applied.current, desired: null, findings: [], held: null, pinned, lint: null };
  }

  follow(head: Snapshot): Promise<void> {
    return this.#inTurn(() => this.#judge((this.#head = head)));
  }

  /** A person chose it, so neither the policy nor the removal hold applies. */
  pin(name: string, { reason, actor }: Pick<Pin, 'reason' | 'actor'>): Promise<void> {
    return this.#inTurn(async () => {
      const candidate = await this.#find(name);
      const pinned = { commit: candidate.commit, reason, actor, since: this.#options.clock.now() };
      this.#options.journal.putFacts({ pinned });
      this.#options.reporter.pinned(pinned);
      await this.#apply(candidate, performance.now());
      [this.status.pinned, this.status.held, this.#held, this.#judged] = [pinned, null, undefined, undefined];
      await this.#lint();
    });
  }

  unpin(actor: string): Promise<void> {
    return this.#inTurn(async () => {
      const { clock, journal, reporter } = this.#options;
      if (!this.status.pinned) return;
      journal.putFacts({ pinned: null });
      reporter.unpinned(actor);
      [this.status.pinned, this.#judged] = [null, undefined];
      await waitAtMost(clock, STORE_WAIT_MS, journal.flush());
      if (this.#head) await this.#judge(this.#head);
    });
  }

  /** With `expected`, only if that is the revision which is held: the head may have moved since a person looked. */
  approve(expected: string | undefined, actor: string): Promise<void> {
    return this.#inTurn(async () => {
      const { held, pinned } = this.status;
      if (!held || !this.#held)
        throw new UsageError(`no revision is held${pinned ? ': the runtime is pinned until "watchbill unpin"' : ''}`);
      if (expected !== undefined && !held.id.startsWith(expected))
        throw new UsageError(`the revision that is held is ${shortCommit(held.id)}, not ${expected}`);
      this.#options.reporter.approved(held.id, actor);
      await this.#apply(this.#held, performance.now());
      [this.status.held, this.#held] = [null, undefined];
      await this.#lint();
    });
  }

  /** Resolves once the revision in hand has been applied and linted. */
  settled(): Promise<void> {
    return this.#inTurn(() => undefined);
  }

  stop(): void {
    this.#isStopped = true;
  }

  async #judge(head: Snapshot): Promise<void> {
    const { source, loader, roster, applied, signers, reporter } = this.#options;
    const commit = head.kind === 'commit' ? head.commit : null;
    // The list of signers may have changed since a head was refused.
    const isSettled = (id: string | null): boolean =>
      id === this.#judged && !(signers && this.status.findings.length > 0);
    if (isSettled(commit)) return this.#lint();
    const began = performance.now();
    const loaded = await loader.call.load(head).catch(async (error: unknown) => {
      // It is rejected like any bad revision, since each further try would end the same way.
      if (codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY') return TOO_LARGE_FOR_THE_HEAP;
      this.status.desired = commit;
      if (!this.#isStopped) await source.distrust?.();
      throw error;
    });
    const id = commit ?? loaded.digest;
    if (isSettled(id)) return this.#lint();
    const verdict = await judgeHead(head, loaded, { applied, signers, running: roster.definitions(isLive) });
    // The first revision changes nothing that ran before.
    const author = head.kind === 'commit' && applied.current ? await authorOf(head) : undefined;
    if (this.#isStopped || (id === this.#judged && verdict.kind === 'rejected')) return;

    const before = applied.current;
    const candidate = verdict.kind === 'rejected' ? undefined : { ...verdict, commit, digest: loaded.digest, author };
    const held = verdict.kind === 'held' && !this.status.pinned ? { id, reason: verdict.reason } : null;
    if (verdict.kind === 'accepted') reporter.accepted();
    if (verdict.kind === 'rejected') reporter.rejected({ id, commit }, verdict.findings, before);
    else if (this.status.pinned) reporter.passedOver(commit, this.status.pinned);
    else if (held) reporter.held({ id, commit }, held.reason, before);
    else if (candidate) await this.#apply(candidate, began);
    [this.#judged, this.#held] = [id, held ? candidate : undefined];
    Object.assign(this.status, { desired: commit, held, findings: 'findings' in verdict ? verdict.findings : [] });

    if (head.kind === 'commit' && before?.commit && applied.current !== before)
      if (!(await descendsFrom(head, before.commit))) reporter.rewritten(before.commit, head.commit);
    await this.#lint(true);
  }

  async #apply({ revision, commit, digest, author }: Candidate, began: number): Promise<void> {
    const { clock, roster, journal, applied, reporter } = this.#options;
    if (this.#isStopped) throw new UsageError('the runtime is stopping');
    const before = roster.definitions();
    const diff = applyRevision(roster, revision, commit, author);
    applied.add(revision, { commit, digest, appliedAt: clock.now() }, before);
    await waitAtMost(clock, STORE_WAIT_MS, journal.flush());
    this.status.applied = applied.current;
    const ms = Math.round(performance.now() - began);
    reporter.applied(commit, revision, diff, ms);
    for (const hear of this.onApplied) hear(ms);
  }

  /** From git, or failing that as it was stored: a force-push and a `git gc` may have taken it. */
  async #find(name: string): Promise<Candidate & { commit: string }> {
    const { source, loader, archive, signers, journal, clock } = this.#options;
    if (!source.find) throw new UsageError('a runtime that follows files on disk has no revisions to pin');
    const snapshot = await source.find(name);
    await waitAtMost(clock, STORE_WAIT_MS, journal.flush());
    const stored = (): ReturnType<typeof archive.find> => archive.find(snapshot?.commit ?? name);
    if (!snapshot) {
      const found = await stored();
      if (found) return found;
      throw new UsageError(`the runtime knows no revision ${name}: it is not on the branch, and was never applied`);
    }
    const { revision, digest, findings } = await loader.call.load(snapshot);
    const fault = (await signers?.judge(snapshot, undefined))?.reason ?? (findings[0] && findingText(findings[0]));
    const found = revision && fault === undefined ? { revision, digest, commit: snapshot.commit } : await stored();
    if (found) return found;
    throw new UsageError(`${shortCommit(snapshot.commit)} cannot be pinned: ${fault}`);
  }

  /** After a restart on a head that is not applied, the applied revision's files have to be read first. */
  async #lint(mayLoad = false): Promise<void> {
    const { source, loader, applied } = this.#options;
    const { digest = '', commit } = applied.current ?? {};
    let counts = await loader.call.lint(digest);
    const snapshot = !counts && mayLoad && commit ? await source.find?.(commit) : undefined;
    if (snapshot) counts = await loader.call.load(snapshot).then(() => loader.call.lint(digest));
    this.status.lint = counts ?? null;
  }
}
